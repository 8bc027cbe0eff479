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

const SUITE: &str = "doc_tests";

/// `command` runs the user's selection of them. `None` if there is none.
pub(super) fn list(
    command: Invocation,
    rerun: Vec<String>,
    lister: &Lister,
) -> Result<Option<ListedProgram>> {
    let listed = command.clone().with_args(["--list"]).output();
    let listed = listed.map_err(|why| Error::in_file(&command.program, why))?;
    if !listed.status.success() && !listed.stderr.contains("no library targets found") {
        let said = model::text::quoted(&listed.stderr);
        return Err(Error::Build(format!(
            "the doc tests cannot be listed:\n{said}"
        )));
    }
    let mut names: Vec<&str> = listed
        .stdout
        .lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .collect();
    names.sort_unstable();
    names.dedup();
    let mut tests: Vec<Test> = names.into_iter().map(test_named).collect();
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
    let mut listed = ListedProgram::new(program, Box::new(Rustdoc), tests);
    listed.is_selected_by_us = true;
    listed.schedule.locks.push(SUITE.into());
    Ok(Some(listed).filter(|listed| !listed.tests.is_empty()))
}

/// `src/lib.rs - one (line 3)` is also `src/lib.rs - one`, which outlasts an edit above it.
fn test_named(name: &str) -> Test {
    let mut test = Test::new(name);
    test.name
        .add_alias(name.rsplit_once(" (line ").map_or(name, |(item, _)| item));
    test
}

struct Rustdoc;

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
        Box::new(Results {
            wanted: tests.iter().map(|test| (*test).to_owned()).collect(),
            ..Results::default()
        })
    }
}

/// A failure's text comes after all results, so nothing is told before the end.
#[derive(Default)]
struct Results {
    wanted: Vec<String>,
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
        for name in &self.wanted {
            let outcome = self.outcomes.get(name).copied().unwrap_or(Outcome::Missing);
            let text = self.texts.get(name).map_or("", |text| text.trim());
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
