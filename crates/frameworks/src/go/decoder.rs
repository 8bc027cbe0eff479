//! Turns what a test program prints under `-test.v=test2json` into events. `go test -json`
//! wraps the same lines, so a log is followed in the same way.
//!
//! Go begins each of its own lines with a control character. We let one test
//! run at a time, and pause it while a subtest or a parallel test has its turn.
//! So output, the guard's facts, and a death each have one owner.

use std::time::Duration;

use model::outcome::Outcome;
use model::termination::Termination;
use runner::batch::{Decoder, Event, Sink, TestEnd};

use super::output;
use super::tree::{self, OpenTests};

const MARK: char = '\x16';

/// One of Go's own lines.
pub(super) enum Line<'a> {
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
pub(super) struct GoDecoder {
    open: OpenTests,
    /// The one test that is running.
    current: Option<String>,
    /// A test that has just failed, then those of its parents that have. A
    /// panic looks the same, until Go moves on or the process dies.
    just_failed: Vec<(String, Option<Duration>)>,
    /// The first line since Go's last that tells of a death.
    death_message: Option<String>,
}

impl Decoder for GoDecoder {
    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        let marked = text.rsplit_once(MARK);
        match marked.and_then(|(before, rest)| Some((before, Line::parse(rest)?))) {
            Some((before, line)) => {
                self.print(before, sink);
                self.follow(line, sink);
            }
            None => self.print(text, sink),
        }
    }

    fn finish(&mut self, termination: Termination, sink: &mut dyn Sink) {
        // Go's runtime turns a panic or a signal into an exit status.
        if let (Termination::Status(_), Some(test), Some(message)) =
            (termination, &self.current, &self.death_message)
        {
            sink.event(Event::End(TestEnd::new(test, Outcome::Crash, message)));
            sink.event(Event::ExitExplained);
        }
    }
}

impl GoDecoder {
    pub(super) fn is_open(&self, test: &str) -> bool {
        self.open.is_open(test)
    }

    /// Takes output whose owner a log names. Tests that were not ours to start may run at once.
    pub(super) fn print_of(&mut self, test: &str, text: &str, sink: &mut dyn Sink) {
        if self.is_open(test) {
            self.switch_to(Some(test), sink);
            self.print(text, sink);
        } else {
            self.note_death(text);
        }
    }

    /// The log ends. If the process `has_died`, that is charged to the tests that
    /// were running. False if nothing else shows that it died.
    pub(super) fn end_log(&mut self, has_died: bool, sink: &mut dyn Sink) -> bool {
        let death = self.death_message.take().filter(|_| has_died);
        let begins = |start| death.as_ref().is_some_and(|line| line.starts_with(start));
        let is_timeout = begins("panic: test timed out");
        let is_panic = !is_timeout && begins("panic");
        let message = death
            .as_deref()
            .unwrap_or("the process ended in the middle of the test");
        let running = match self.just_failed.first() {
            Some((test, _)) if is_panic => vec![test.clone()],
            _ => {
                self.end_failed(sink);
                self.open.running()
            }
        };
        // Nothing says which of several parallel tests has crashed.
        if has_died && (is_timeout || running.len() == 1) {
            let outcome = if is_timeout {
                Outcome::Timeout
            } else {
                Outcome::Crash
            };
            for test in &running {
                self.end(TestEnd::new(test, outcome, message), sink);
            }
            for parent in running.iter().flat_map(|test| tree::above(test)) {
                if self.open.is_open(parent) {
                    self.end(TestEnd::new(parent, Outcome::Fail, ""), sink);
                }
            }
        }
        has_died && (death.is_some() || !running.is_empty())
    }

    /// A benchmark has no closing line. In a package that passed, it has passed.
    pub(super) fn end_benchmarks(&mut self, sink: &mut dyn Sink) {
        while let Some(name) = self
            .open
            .running()
            .into_iter()
            .find(|name| name.starts_with("Benchmark"))
        {
            self.end(TestEnd::new(name, Outcome::Pass, ""), sink);
        }
    }

    fn print(&mut self, text: &str, sink: &mut dyn Sink) {
        if let Some(test) = &self.current {
            self.open.output(test, text);
        }
        self.note_death(text);
        sink.output(text);
    }

    fn note_death(&mut self, text: &str) {
        if self.death_message.is_none() && output::tells_of_death(text) {
            self.death_message = Some(text.trim_end().to_owned());
        }
    }

    pub(super) fn follow(&mut self, line: Line, sink: &mut dyn Sink) {
        // In a log, a panic is printed before the failure of its test is known.
        if !matches!(line, Line::Ended(_, Outcome::Fail, _)) {
            self.death_message = None;
        }
        if let Line::Ended(name, Outcome::Fail, duration) = line
            && let Some((last, _)) = self.just_failed.last()
            && self.open.parent(last) == Some(name)
        {
            return self.just_failed.push((name.to_owned(), duration));
        }
        self.end_failed(sink);
        match line {
            Line::Run(name) => self.start(name, sink),
            Line::Pause(name) => {
                self.open.set_paused(name, true);
                self.switch_to(self.open.parent(name), sink);
            }
            Line::Continue(name) => {
                self.open.set_paused(name, false);
                self.switch_to(Some(name), sink);
            }
            Line::Ended(name, ..) if !self.open.is_open(name) => {}
            Line::Ended(name, Outcome::Fail, duration) => {
                self.switch_to(Some(name), sink);
                self.just_failed.push((name.to_owned(), duration));
            }
            Line::Ended(name, outcome, duration) => self.end(timed(name, outcome, duration), sink),
            // A test may start this program again, and pass its output on.
            Line::Finished if self.current.is_some() => {}
            Line::Finished => _ = sink.event(Event::Finished),
        }
    }

    fn start(&mut self, name: &str, sink: &mut dyn Sink) {
        self.switch_to(None, sink);
        let parents = tree::above(name).filter(|parent| self.open.is_open(parent));
        let parents: Vec<String> = parents.map(String::from).collect();
        sink.event(if parents.is_empty() {
            Event::Start(name.into())
        } else {
            Event::StartSubtest(name.into(), parents)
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

    fn end_failed(&mut self, sink: &mut dyn Sink) {
        for (name, duration) in std::mem::take(&mut self.just_failed) {
            self.end(timed(&name, Outcome::Fail, duration), sink);
        }
    }

    fn end(&mut self, end: TestEnd, sink: &mut dyn Sink) {
        let name = end.name.clone();
        self.switch_to(Some(&name), sink);
        let inherited = self.open.end(&name, end.outcome);
        sink.event(Event::End(TestEnd { inherited, ..end }));
        self.current = None;
        self.switch_to(self.open.parent(&name), sink);
    }
}

fn timed(name: &str, outcome: Outcome, duration: Option<Duration>) -> TestEnd<'_> {
    TestEnd {
        duration,
        ..TestEnd::new(name, outcome, "")
    }
}
