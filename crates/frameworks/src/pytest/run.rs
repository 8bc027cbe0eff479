//! Expands a pytest command into its one program, and lists that.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use model::capture::Capture;
use model::error::{Error, Result};
use model::names::SuiteId;
use model::outcome::{Attempt, Outcome};
use runner::framework::{
    Expansion, Feed, ListedProgram, Lister, Listing, Preferences, Program, Recogniser, Test, Tool,
    UserCommand,
};
use runner::process::Invocation;

use super::adapter::Workers;
use super::collect::{Collection, collect};
use super::command::PytestCommand;
use super::left_out::RestOfProject;
use super::names::{Names, Paths, SUITE};
use super::plugin::{self, Plugin};
use super::protocol::{Collected, Uncollected};
use crate::launchers::Launcher;

pub struct Pytest;

impl Tool for Pytest {
    fn recognises(&self, words: &[String]) -> bool {
        PytestCommand::parse(words).is_some_and(|command| command.is_evident())
    }

    fn works_through_a_script(&self) -> bool {
        true
    }

    fn expand(&self, command: &UserCommand, _: Recogniser) -> Result<Expansion> {
        let pytest = PytestCommand::parse(command.words)
            .unwrap_or_else(|| PytestCommand::of_script(command.words));
        let invocation = invocation_of(&pytest, command)?;
        let (rerun, preferences) = (command.rerun.clone(), Preferences::new(command.style));
        Ok(Expansion {
            // Only pytest knows its root folder, so this is a guess until it has listed.
            suites: vec![SuiteId::new(SUITE)],
            preferences,
            notes: Vec::new(),
            probe_like: invocation.clone(),
            list: Box::new(move |lister| list(lister, &pytest, invocation, &rerun)),
        })
    }
}

fn invocation_of(pytest: &PytestCommand, command: &UserCommand) -> Result<Invocation> {
    let mut launched = command.launched();
    let own_launcher = pytest.launcher.iter().map(OsString::from);
    launched.launcher.extend(own_launcher);
    let program = Path::new(&pytest.program[0]);
    // A launcher may have a PATH of its own.
    if launched.launcher.is_empty() && launched.resolve(program).is_none() {
        let why = "there is no such program; activate its virtual environment, or give its path";
        return Err(Error::in_file(program, why));
    }
    let invocation = Invocation {
        program: program.into(),
        ..launched
    };
    Ok(invocation
        .with_args(&pytest.program[1..])
        .with_args(plugin::ARGUMENTS)
        .with_args(&pytest.arguments))
}

fn list(
    lister: &Lister,
    pytest: &PytestCommand,
    invocation: Invocation,
    rerun: &[String],
) -> Result<Listing> {
    let mut plugin = Plugin::install(lister.environment, &invocation)?;
    // `torchrun -m pytest` takes the place of Python, and starts ranks of its own.
    let has_own_ranks = Launcher::named(&pytest.program[0]) == Some(Launcher::Ranks);
    plugin.settings.is_launched |= has_own_ranks;
    plugin.settings.may_fork &= !has_own_ranks;
    let Collection {
        mut collected,
        process,
        deaths,
    } = collect(lister.environment, &invocation, &mut plugin, |settings| {
        settings.is_first = true;
    })?;
    let names = Names::new(lister, &collected.root);

    let fatal: Vec<_> = plugin.settings.fatal_modules.iter().zip(deaths).collect();
    let modules = collected.uncollected.iter();
    let mut tests: Vec<Test> = modules
        .map(|module| as_test(module, &names, &fatal))
        .collect();
    let uncollected = tests.iter().map(|module| module.name.clone()).collect();
    let modules = tests.len();
    tests.extend(collected_tests(&collected, &names));
    let selected = tests[modules..].iter().filter(|test| test.selected);
    let rest = RestOfProject {
        invocation: invocation.clone(),
        plugin: plugin.clone(),
        names: names.clone(),
        uncollected,
        selected: selected.map(|test| test.name.clone()).collect(),
    };

    collected.header.extend(
        plugin
            .hash_seed
            .map(|seed| format!("PYTHONHASHSEED={seed}")),
    );
    // A node id as an argument would not replace the packages or a script's own paths.
    let keeps_arguments = collected.names_packages
        || collected
            .paths
            .iter()
            .any(|path| !pytest.arguments.contains(path));
    let paths = if keeps_arguments {
        &[][..]
    } else {
        &collected.paths
    };
    let program = Program {
        suite: names.suite(),
        invocation,
        rerun: [rerun, &pytest.without_paths(paths)].concat(),
    };
    // A filter that deselected nothing has kept tests from being collected.
    let is_partly_listed = !collected.filters.is_empty() && tests.iter().all(|test| test.selected);
    let mut listed = ListedProgram::new(program, Box::new(Workers::new(plugin, &collected)), tests);
    listed.is_partly_listed = is_partly_listed;
    listed.schedule.has_own_ranks = has_own_ranks;
    if keeps_arguments {
        listed.is_selected_by_us = true;
        listed.tool_selection = Some(Box::new(|_| Vec::new()));
    }
    if listed.feed() == Feed::Input {
        listed.kept.set(Some(process));
    }
    let listing = Listing::of(vec![listed]).leaving_out(rest);
    Ok(listing.amending(move |preferences| amend(preferences, collected)))
}

fn collected_tests(collected: &Collected, names: &Names) -> impl Iterator<Item = Test> {
    let paths = collected.files.iter().map(|file| names.paths_of(file));
    let paths: Vec<Paths> = paths.collect();
    collected.tests.iter().map(move |item| Test {
        name: paths[item.file].test_name(&item.name),
        selected: item.selected,
        group: item.group,
        time_limit: item.time_limit.map(limit_behind),
        ..Test::new("")
    })
}

/// Our limit for a test that has its own. That one ends it first, and says where it hung.
fn limit_behind(seconds: f64) -> Duration {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    Duration::from_secs_f64(if seconds > 0.0 {
        (seconds + 10.0).min(YEAR)
    } else {
        YEAR
    })
}

/// A module that gave no tests stands for them. `fatal` has those whose import
/// killed pytest.
fn as_test(module: &Uncollected, names: &Names, fatal: &[(&String, Attempt)]) -> Test {
    let mut test = Test {
        name: names.paths_of(&module.file).test_name(&module.name),
        ..Test::new("")
    };
    if let Some((_, death)) = fatal.iter().find(|(name, _)| **name == module.name) {
        test.result = Some(Box::new(death.clone()));
    } else if module.outcome == Outcome::Skip {
        test.ignored = Some(module.message.clone());
    } else {
        test.result = Some(Box::new(Attempt {
            output: Capture::ends_of(module.output.clone()),
            ..Attempt::new(module.outcome, Capture::ends_of(module.message.clone()))
        }));
    }
    test
}

/// Adds what pytest's options ask for. Our own flags come first.
fn amend(preferences: &mut Preferences, collected: Collected) {
    let wishes = collected.preferences;
    // A selection in `addopts` is no filter: every run has it.
    let leaves_out = collected.tests.iter().any(|test| !test.selected);
    preferences.is_full |= leaves_out && collected.filters.is_empty();
    preferences.filters.extend(collected.filters);
    preferences.slots = preferences.slots.or(wishes.workers);
    preferences.most_failures = preferences.most_failures.or(wishes.most_failures);
    preferences.junit = wishes.junit;
    preferences.header = collected.header;
    preferences.echo |= wishes.echo;
    preferences.dry_run |= wishes.dry_run;
}
