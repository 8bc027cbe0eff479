//! A plain executable: one test, named by its file and judged by its exit status.

use model::capture::Capture;
use model::ending::Ending;
use model::error::Result;
use model::outcome::Outcome;
use runner::batch::{Channel, Event, Protocol, Sink, TestEnd};
use runner::framework::{
    Adapter, Decoder, Feed, ListedProgram, Lister, Placement, Program, ProgramKind, Test,
};
use runner::process::Invocation;

/// As in Automake and Meson.
const SKIP_STATUS: i32 = 77;

pub struct Executable;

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
