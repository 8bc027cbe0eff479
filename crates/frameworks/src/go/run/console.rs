//! Turns what a test program prints under `-test.v=test2json` into events.
//!
//! Go begins each of its own lines with a control character. We let one test
//! run at a time, and pause it while a subtest or a parallel test has its turn.
//! So output, the guard's facts, and a death each have one owner.

use std::time::Duration;

use model::ending::Ending;
use model::outcome::Outcome;
use runner::batch::{Event, Protocol, Sink, TestEnd};
use runner::framework::Decoder;

use crate::go::output;
use crate::go::tree::{self, OpenTests};

const MARK: char = '\x16';

pub(super) const PROTOCOL: Protocol = Protocol {
    failure_status: Some(1),
    ..output::PROTOCOL
};

/// One of Go's own lines.
enum Line<'a> {
    Run(&'a str),
    Pause(&'a str),
    /// This test's code goes on. With no name, no test's does.
    Continue(&'a str),
    Ended(&'a str, Outcome, Option<Duration>),
    Finished,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        // Go has replaced every space in a name.
        let mut words = text.split_whitespace();
        let (first, second) = (words.next()?, words.next());
        let name = words.next().unwrap_or_default();
        let seconds = words
            .next()
            .and_then(|time| time.strip_prefix('(')?.strip_suffix("s)"));
        let duration =
            seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
        Some(match (first, second) {
            ("===", Some("RUN")) => Self::Run(name),
            ("===", Some("PAUSE")) => Self::Pause(name),
            ("===", Some("CONT" | "NAME")) => Self::Continue(name),
            ("---", Some("PASS:")) => Self::Ended(name, Outcome::Pass, duration),
            ("---", Some("FAIL:")) => Self::Ended(name, Outcome::Fail, duration),
            ("---", Some("SKIP:")) => Self::Ended(name, Outcome::Skip, duration),
            ("PASS" | "FAIL", None) => Self::Finished,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct Console {
    open: OpenTests,
    /// The one test that is running.
    current: Option<String>,
    /// A test that has just failed, then those of its parents that have. A
    /// panic looks the same, until Go moves on or the process dies.
    just_failed: Vec<(String, Option<Duration>)>,
    /// The first line since Go's last that tells of a death.
    last_words: Option<String>,
}

impl Decoder for Console {
    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        let marked = text.rsplit_once(MARK);
        match marked.and_then(|(before, rest)| Some((before, Line::parse(rest)?))) {
            Some((before, line)) => {
                self.print(before, sink);
                self.last_words = None;
                self.follow(line, sink);
            }
            None => self.print(text, sink),
        }
    }

    fn finish(&mut self, ending: Ending, sink: &mut dyn Sink) {
        // Go's runtime turns a panic or a signal into an exit status.
        if let (Ending::Status(_), Some(test), Some(words)) =
            (ending, &self.current, &self.last_words)
        {
            sink.event(Event::End(TestEnd::new(test, Outcome::Crash, words)));
            sink.event(Event::EndingExplained);
        }
    }
}

impl Console {
    fn print(&mut self, text: &str, sink: &mut dyn Sink) {
        if let Some(test) = &self.current {
            self.open.output(test, text);
        }
        if self.last_words.is_none() && output::tells_of_death(text) {
            self.last_words = Some(text.trim_end().to_owned());
        }
        sink.output(text);
    }

    fn follow(&mut self, line: Line, sink: &mut dyn Sink) {
        if let Line::Ended(name, Outcome::Fail, duration) = line
            && let Some((last, _)) = self.just_failed.last()
            && self.open.parent(last) == Some(name)
        {
            return self.just_failed.push((name.to_owned(), duration));
        }
        for (name, duration) in std::mem::take(&mut self.just_failed) {
            self.end(&name, Outcome::Fail, duration, sink);
        }
        match line {
            Line::Run(name) => self.start(name, sink),
            Line::Pause(name) => self.switch_to(self.open.parent(name), sink),
            Line::Continue(name) => self.switch_to(Some(name), sink),
            Line::Ended(name, ..) if !self.open.is_open(name) => {}
            Line::Ended(name, Outcome::Fail, duration) => {
                self.switch_to(Some(name), sink);
                self.just_failed.push((name.to_owned(), duration));
            }
            Line::Ended(name, outcome, duration) => self.end(name, outcome, duration, sink),
            // A test may start this program again, and pass its output on.
            Line::Finished if self.current.is_some() => {}
            Line::Finished => _ = sink.event(Event::Finished),
        }
    }

    fn start(&mut self, name: &str, sink: &mut dyn Sink) {
        self.switch_to(None, sink);
        sink.event(match tree::above(name).last() {
            Some(top) => Event::StartSubtest(name.into(), top.into()),
            None => Event::Start(name.into()),
        });
        self.open.start(name);
        self.current = Some(name.to_owned());
    }

    fn switch_to(&mut self, next: Option<&str>, sink: &mut dyn Sink) {
        let next = next.filter(|name| self.open.is_open(name));
        if self.current.as_deref() == next {
            return;
        }
        if let Some(test) = self.current.take() {
            sink.event(Event::Pause(test.into()));
        }
        if let Some(test) = next {
            sink.event(Event::Resume(test.into()));
            self.current = Some(test.to_owned());
        }
    }

    fn end(
        &mut self,
        name: &str,
        outcome: Outcome,
        duration: Option<Duration>,
        sink: &mut dyn Sink,
    ) {
        self.switch_to(Some(name), sink);
        sink.event(Event::End(TestEnd {
            duration,
            inherited: self.open.end(name, outcome),
            ..TestEnd::new(name, outcome, "")
        }));
        self.current = None;
        self.switch_to(self.open.parent(name), sink);
    }
}
