//! What a process tells of its tests, in terms that all frameworks share.

use std::borrow::Cow;
use std::time::Duration;

use model::outcome::Outcome;
use model::termination::Termination;

use super::usage::Counts;

/// Something that the framework says.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    /// The run has this many tests.
    Announced(usize),
    /// Shared fixtures are being set up for the tests whose names begin so.
    SettingUp(Cow<'a, str>),
    Start(Cow<'a, str>),
    /// A test that no listing shows begins, inside these parents, of which the last
    /// is a planned test. Whoever knows its limits plans it first.
    StartSubtest(Cow<'a, str>, Vec<String>),
    /// The test waits while another runs. Meanwhile its time stands still, and
    /// it is charged with nothing.
    Pause(Cow<'a, str>),
    Resume(Cow<'a, str>),
    End(TestEnd<'a>),
    /// A failure that belongs to no test.
    Error(String),
    /// The suite cannot be run as it is, so the run stops.
    Fatal(String),
    /// It has run all that it was given.
    Finished,
    /// It can run no more tests, and is about to exit.
    Spent,
    /// The framework's own report explains how its process ended, so that is
    /// no further failure.
    ExitExplained,
    /// A forked process that ran the tests has ended. Another goes on with
    /// those that had not begun.
    Replaced(Termination),
    /// A line of the framework's that only shows that it is alive.
    Progress,
}

/// How the framework says that a test ended.
#[derive(Clone, Debug)]
pub struct TestEnd<'a> {
    pub name: Cow<'a, str>,
    pub outcome: Outcome,
    /// Where it is empty, a failure's text is looked for in the output.
    pub message: String,
    /// The framework's own measure of the test's time.
    pub duration: Option<Duration>,
    /// It failed only through its subtests.
    pub inherited: bool,
    /// The error that the framework found on the device once the test had ended.
    pub device_error: Option<i32>,
    /// The messages of other failures, such as its teardown's. An entry must
    /// accept each.
    pub further_failures: Vec<String>,
}

impl<'a> TestEnd<'a> {
    pub fn new(
        name: impl Into<Cow<'a, str>>,
        outcome: Outcome,
        message: impl Into<String>,
    ) -> Self {
        Self {
            name: name.into(),
            outcome,
            message: message.into(),
            duration: None,
            inherited: false,
            device_error: None,
            further_failures: Vec::new(),
        }
    }
}

/// Something that the guard says. Unlike output, no test can imitate it.
#[derive(Clone, Debug)]
pub enum Fact<'a> {
    Attached,
    /// It is loaded, but cannot count, for this reason.
    Unusable(&'a str),
    /// Some calls may reach the driver unseen, for this reason.
    Blind(&'a str),
    /// The simulator lacks this call.
    NotSimulated(&'a str),
    /// It has ended a process that began a withheld test.
    Tripped(&'a str),
    Usage {
        pid: u32,
        counts: Counts,
    },
    /// It refused this request.
    Refused(&'a str),
    /// The driver itself had no memory for a request.
    OutOfMemory,
    /// The test made this call in a region that forbids it.
    Violation(&'a str),
    /// The context has this sticky error, or the card this fault.
    Fault(i32),
    /// The card was still working when the guard stopped waiting for it.
    Busy,
    /// That work has ended with no fault.
    Idle,
}

/// Where a decoder puts what it finds in a process's output.
pub trait Sink {
    /// Takes text that is no event. It goes to the test that is running.
    fn output(&mut self, text: &str);

    /// Takes a remark that is shown whatever the verdict.
    fn note(&mut self, _text: String) {}

    /// Takes an event. False means that it cannot be the framework's, so a
    /// test must have printed it.
    fn event(&mut self, event: Event) -> bool;

    /// Takes a line that ends in an event, after `before`, which a test
    /// printed with no newline. An imitation is kept as output.
    fn line(&mut self, line: &str, before: &str, event: Event) -> bool {
        self.output(before);
        let is_real = self.event(event);
        if !is_real {
            self.output(&line[before.len()..]);
        }
        is_real
    }
}

/// Turns the output of one process into events, live or from a log.
pub trait Decoder {
    /// The process has started.
    fn begin(&mut self, _sink: &mut dyn Sink) {}

    /// Takes a line with its newline, or a part of a very long one.
    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        sink.output(text);
    }

    /// Takes a frame that is not the guard's.
    fn frame(&mut self, _kind: &str, _text: &str, _sink: &mut dyn Sink) {}

    /// The process has ended, and all of its output has been given.
    fn finish(&mut self, _termination: Termination, _sink: &mut dyn Sink) {}
}
