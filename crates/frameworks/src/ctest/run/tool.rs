//! Turns the user's `ctest` command into an expansion.

use std::path::Path;

use model::error::Result;
use runner::framework::{Expansion, Listing, Preferences, Recogniser, Tool, UserCommand};

use super::arguments::Jobs;
use super::left_out::RestOfProject;
use super::project::Project;
use super::{dashboard, programs, regex};

pub struct Ctest;

impl Tool for Ctest {
    fn recognises(&self, words: &[String]) -> bool {
        // Some distributions call it ctest3.
        let name = Path::new(&words[0]).file_name().unwrap_or_default();
        name == "ctest" || name == "ctest3"
    }

    fn expand(&self, command: &UserCommand, recogniser: Recogniser) -> Result<Expansion> {
        let project = Project::read(command)?;
        Ok(Expansion {
            suites: vec![project.suite.clone()],
            preferences: preferences(&project, command),
            notes: notes(&project),
            probe_like: project.base.clone(),
            list: Box::new(move |lister| {
                let programs = programs::of(&project, &recogniser, lister)?;
                let rest = RestOfProject {
                    project,
                    recogniser,
                };
                Ok(Listing::of(programs).leaving_out(rest))
            }),
        })
    }
}

fn preferences(project: &Project, command: &UserCommand) -> Preferences {
    let arguments = &project.arguments;
    let jobs = arguments.jobs.map(|Jobs(jobs)| jobs);
    Preferences {
        filters: project.filters.clone(),
        threads: jobs,
        slots: jobs.map(|jobs| u32::try_from(jobs).unwrap_or(u32::MAX)),
        most_failures: arguments.stops_on_failure.then_some(1),
        repeat: arguments.repeat,
        junit: arguments
            .junit
            .as_ref()
            .map(|path| project.tree.folder.join(path)),
        log: arguments.log.clone(),
        own_results: arguments
            .is_for_dashboard
            .then(|| (project.tree.folder.clone(), dashboard::write as _)),
        echo: arguments.is_verbose,
        dry_run: arguments.only_shows,
        ..Preferences::new(command.style)
    }
}

fn notes(project: &Project) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(spec) = project.spec.as_ref().filter(|spec| spec.has_cards()) {
        let path = spec.path.display();
        notes.push(format!(
            "cards come from the pool; {path} only says how many slots each has"
        ));
    }
    for test in &project.selected {
        let properties = &test.properties;
        let expressions = [
            &properties.pass_regular_expression,
            &properties.fail_regular_expression,
            &properties.skip_regular_expression,
        ];
        for expression in expressions.into_iter().flatten() {
            if !regex::is_valid(expression) {
                let name = &test.name;
                notes.push(format!(
                    "{name}: `{expression}` is no regular expression, so it never matches"
                ));
            }
        }
    }
    notes
}
