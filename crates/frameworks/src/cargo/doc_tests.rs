//! Doc tests, which Cargo runs through rustdoc.
//!
//! rustdoc splits a filter at its spaces, so none selects one test exactly. Each
//! process therefore runs all that the user selected, and only those that it was
//! given are judged.

use std::collections::HashMap;

use model::error::{Error, Result};
use model::names::SuiteId;
use model::outcome::Outcome;
use model::termination::Termination;
use runner::batch::{Channel, Decoder, Event, Protocol, Sink, TestEnd};
use runner::framework::{Adapter, Feed, ListedProgram, Lister, Placement, Program, Test};
use runner::process::Invocation;

use crate::libtest::doc_tests::{Numbering, SUITE};

/// `command` runs the user's selection of them, and `unfiltered` all. `None` if none is selected.
pub(super) fn list(
    command: Invocation,
    unfiltered: &Invocation,
    rerun: Vec<String>,
    lister: &Lister,
) -> Result<Option<ListedProgram>> {
    let selected = printed_names(&command)?;
    // A filter must not change a test's number, or a skip of it would miss.
    let numbering = if selected.is_empty() || command.args == unfiltered.args {
        Numbering::of(&selected)
    } else {
        Numbering::of(&printed_names(unfiltered)?)
    };
    let (mut tests, mut adapter) = (Vec::new(), Rustdoc::default());
    for printed in selected {
        let mut test = Test::new(&printed);
        test.name = numbering.name(&printed).unwrap_or(test.name);
        adapter.printed.insert(test.name.name.clone(), printed);
        tests.push(test);
    }
    let suite = SuiteId::new(SUITE);
    if tests
        .iter()
        .any(|test| lister.withholds(&suite, &test.name))
    {
        for test in &mut tests {
            test.ignored =
                Some("a doc test is withheld, and rustdoc cannot leave out just one".into());
        }
    }
    let program = Program {
        suite,
        invocation: command,
        rerun,
    };
    let mut listed = ListedProgram::new(program, Box::new(adapter), tests);
    listed.is_selected_by_us = true;
    listed.schedule.locks.push(SUITE.into());
    Ok(Some(listed).filter(|listed| !listed.tests.is_empty()))
}

fn printed_names(command: &Invocation) -> Result<Vec<String>> {
    let listed = command.clone().with_args(["--list"]).output();
    let listed = listed.map_err(|why| Error::in_file(&command.program, why))?;
    if !listed.status.success() && !listed.stderr.contains("no library targets found") {
        let said = model::text::quoted(&listed.stderr);
        return Err(Error::Build(format!(
            "the doc tests cannot be listed:\n{said}"
        )));
    }
    let mut names: Vec<String> = listed
        .stdout
        .lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .map(String::from)
        .collect();
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

#[derive(Default)]
struct Rustdoc {
    /// rustdoc's name for each test, by ours.
    printed: HashMap<String, String>,
}

impl Adapter for Rustdoc {
    fn protocol(&self) -> Protocol {
        Protocol {
            channel: Channel::Private,
            failure_status: Some(101),
            ..Protocol::PLAIN
        }
    }

    fn feed(&self, _: bool) -> Feed {
        Feed::Arguments(usize::MAX)
    }

    fn select(&self, invocation: &mut Invocation, _: &[&str], _: Placement) {
        invocation.set("RUST_TEST_THREADS", "1");
        invocation.unset("RUST_TEST_NOCAPTURE");
    }

    fn decoder(&self, tests: &[&str]) -> Box<dyn Decoder + '_> {
        let with_printed = |test: &&str| ((*test).to_owned(), self.printed[*test].clone());
        Box::new(Results {
            wanted: tests.iter().map(with_printed).collect(),
            ..Results::default()
        })
    }
}

/// A failure's text comes after all results, so nothing is told before the end.
#[derive(Default)]
struct Results {
    /// Our name and rustdoc's.
    wanted: Vec<(String, String)>,
    outcomes: HashMap<String, Outcome>,
    texts: HashMap<String, String>,
    /// The test whose text is being read.
    section: Option<String>,
}

/// Without ` - compile fail` or the like, which the listing does not have.
fn listed_name(name: &str) -> String {
    name.rfind(')').map_or(name, |end| &name[..=end]).to_owned()
}

impl Decoder for Results {
    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        let line = text.trim_end();
        let result = line
            .strip_prefix("test ")
            .and_then(|rest| rest.rsplit_once(" ... "));
        if let Some(name) = line
            .strip_prefix("---- ")
            .and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.section = Some(listed_name(name));
        } else if line == "failures:" || line == "successes:" {
            self.section = None;
        } else if let Some(name) = &self.section {
            self.texts.entry(name.clone()).or_default().push_str(text);
        } else if let Some((name, word)) = result {
            let outcome = match word {
                "ok" => Outcome::Pass,
                _ if word.starts_with("ignored") => Outcome::Skip,
                _ => Outcome::Fail,
            };
            let worst = self.outcomes.entry(listed_name(name)).or_insert(outcome);
            if outcome == Outcome::Fail {
                *worst = outcome;
            }
            sink.event(Event::Progress);
        } else {
            sink.output(text);
        }
    }

    fn finish(&mut self, termination: Termination, sink: &mut dyn Sink) {
        for (name, printed) in &self.wanted {
            let outcome = self
                .outcomes
                .get(printed)
                .copied()
                .unwrap_or(Outcome::Missing);
            let text = self.texts.get(printed).map_or("", |text| text.trim());
            sink.event(Event::Start(name.into()));
            sink.event(Event::End(TestEnd::new(name, outcome, text)));
        }
        sink.event(Event::Finished);
        let has_failure = self
            .outcomes
            .values()
            .any(|outcome| *outcome == Outcome::Fail);
        if has_failure && matches!(termination, Termination::Status(_)) {
            sink.event(Event::ExitExplained);
        }
    }
}
