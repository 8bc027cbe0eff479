//! Starts an executable, and takes the way that it ends for its result.

use crate::batch::{Channel, Event, Protocol, Sink, TestEnd};
use crate::capture::Capture;
use crate::error::Result;
use crate::frameworks::running::{
    Adapter, Decoder, Feed, ListedProgram, Lister, Placement, Program, ProgramKind, Test,
};
use crate::outcome::Outcome;
use crate::process::{Ending, Invocation};

/// As in Automake and Meson.
const SKIP_STATUS: i32 = 77;

pub(crate) struct Executable;

impl ProgramKind for Executable {
    fn signs(&self) -> &[&str] {
        &[]
    }

    fn takes_arguments(&self) -> bool {
        false
    }

    fn list(&self, program: Program, _: &Lister) -> Result<ListedProgram> {
        let tests = vec![Test::new(&program.suite.name)];
        Ok(ListedProgram::new(program, Box::new(Self), tests))
    }
}

impl Adapter for Executable {
    fn protocol(&self) -> Protocol {
        Protocol {
            channel: Channel::Private,
            ..Protocol::PLAIN
        }
    }

    fn feed(&self, _: bool) -> Feed {
        Feed::Itself
    }

    fn select(&self, _: &mut Invocation, _: &[&str], _: Placement) {}

    fn decoder(&self, tests: &[&str]) -> Box<dyn Decoder> {
        Box::new(ByExitStatus {
            test: tests[0].to_owned(),
            output: Capture::default(),
        })
    }

    fn rerun_arguments(&self, _: &str) -> Vec<String> {
        Vec::new()
    }
}

struct ByExitStatus {
    test: String,
    output: Capture,
}

impl Decoder for ByExitStatus {
    fn begin(&mut self, sink: &mut dyn Sink) {
        sink.event(Event::Start(self.test.as_str().into()));
    }

    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        self.output.push(text);
        sink.output(text);
    }

    fn finish(&mut self, ending: Ending, sink: &mut dyn Sink) {
        let output = self.output.take();
        let output = output.trim();
        let (outcome, message) = match ending {
            Ending::SUCCESS => (Outcome::Pass, String::new()),
            Ending::Status(SKIP_STATUS) => {
                let last_line = output.lines().next_back().unwrap_or_default();
                (Outcome::Skip, last_line.to_owned())
            }
            Ending::Status(_) if output.is_empty() => (Outcome::Fail, ending.to_string()),
            // Its output is all that tells one failure from another.
            Ending::Status(_) => (Outcome::Fail, format!("{ending}: {output}")),
            // The batch charges a death to the test that was running.
            _ => return,
        };
        sink.event(Event::End(TestEnd::new(&self.test, outcome, message)));
        sink.event(Event::EndingExplained);
    }
}
