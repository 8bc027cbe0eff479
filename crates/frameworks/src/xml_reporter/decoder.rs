//! Turns the tags of one process into events.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use model::outcome::Outcome;
use model::termination::Termination;
use runner::batch::{Decoder, Event, Protocol, Sink, TestEnd};

use super::details::{self, Details};
use super::scanner::{Piece, Scanner, Tag};

pub const PROTOCOL: Protocol = Protocol {
    failure_status: Some(1),
    failure_text: |_, output| details::reasons(output),
    ..Protocol::PLAIN
};

pub const END_MARKERS: &[&str] = &["</TestCase>"];

/// What differs between the two reporters.
pub struct Dialect {
    /// Whether this tag gives the result of a case.
    pub is_result: fn(Tag) -> bool,
    pub read_result: fn(start: Tag, result: Tag, has_thrown: bool) -> CaseResult,
    /// Whether the framework exits with this status after such a run.
    pub explains_status: fn(i32, Totals) -> bool,
}

/// How the framework says that one case ended.
#[derive(Clone, Copy)]
pub struct CaseResult {
    pub outcome: Outcome,
    pub seconds: Option<f64>,
    /// Why it failed, if no assertion or exception says so.
    pub cause: &'static str,
}

/// The counts of one process.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub cases: usize,
    pub failed_cases: usize,
    pub skipped_cases: usize,
    pub failed_assertions: usize,
}

pub(super) struct XmlDecoder<'a> {
    scanner: Scanner,
    run: Run<'a>,
}

/// The state of the reporter, as far as its tags show it.
struct Run<'a> {
    dialect: &'static Dialect,
    /// How many cases have a name, where that is more than one.
    namesakes: &'a HashMap<String, usize>,
    details: Details,
    /// The test that began last.
    test: Option<OpenTest>,
    totals: Totals,
    is_finished: bool,
    /// doctest's `TEST_SUITE`.
    suite: Option<String>,
    /// What the open case has printed, if it has namesakes.
    printed: Rc<RefCell<String>>,
}

/// A test is all the cases of one name, on every rank.
struct OpenTest {
    name: String,
    start_tag: String,
    cases_per_rank: usize,
    starts: usize,
    ends: usize,
    /// Results whose case has yet to write its closing tag.
    results: VecDeque<CaseResult>,
    /// The result of the namesakes that have ended, taken together.
    so_far: Option<CaseResult>,
    /// How many fatal signals await the result that follows each. That is not
    /// the test's: either the process dies of it, or it was a forked child's.
    caught_signals: usize,
    /// An exception has left the case.
    has_thrown: bool,
    has_reason: bool,
    /// The failure of each namesake that has ended, behind the words that tell it from the others.
    failures: Vec<String>,
}

impl<'a> XmlDecoder<'a> {
    pub(super) fn new(dialect: &'static Dialect, namesakes: &'a HashMap<String, usize>) -> Self {
        Self {
            scanner: Scanner::default(),
            run: Run {
                dialect,
                namesakes,
                details: Details::default(),
                test: None,
                totals: Totals::default(),
                is_finished: false,
                suite: None,
                printed: Rc::default(),
            },
        }
    }
}

impl Decoder for XmlDecoder<'_> {
    fn text(&mut self, line: &str, sink: &mut dyn Sink) {
        let run = &mut self.run;
        let printed = (!run.namesakes.is_empty()).then(|| Rc::clone(&run.printed));
        let sink = &mut Copying { sink, printed };
        self.scanner.feed(line, &mut |piece| match piece {
            Piece::Tag(tag) => run.tag(tag, sink),
            Piece::Text(text) if run.details.is_open() => run.details.text(text, sink),
            Piece::Text(text) if text.len() == line.len() => sink.output(text),
            // Beside a tag, blank space is the reporter's own.
            Piece::Text(text) if text.trim().is_empty() => {}
            Piece::Text(text) => sink.output(&format!("{}\n", text.trim_end())),
        });
    }

    fn finish(&mut self, termination: Termination, sink: &mut dyn Sink) {
        sink.output(&self.scanner.take_rest());
        let run = &self.run;
        if let Termination::Status(status) = termination
            && run.is_finished
            && (run.dialect.explains_status)(status, run.totals)
        {
            sink.event(Event::ExitExplained);
        }
    }
}

impl Run<'_> {
    fn tag(&mut self, tag: Tag, sink: &mut dyn Sink) {
        let is_in_a_case = self.test.as_ref().is_some_and(OpenTest::is_in_a_case);
        match tag.name {
            // doctest names the cases that it leaves out in this way.
            "TestCase" if tag.begins() && tag.ends() => {}
            "TestCase" if tag.begins() => self.start(tag, sink),
            "TestCase" => self.end(sink),
            "TestSuite" if tag.begins() => self.suite = tag.attribute("name"),
            "Catch" | "Catch2TestRun" | "doctest" if tag.ends() && !is_in_a_case => {
                self.is_finished = sink.event(Event::Finished);
            }
            "OverallResults" if !is_in_a_case => {
                let failures = tag.number("failures").unwrap_or(0);
                self.totals.failed_assertions = self.totals.failed_assertions.max(failures);
            }
            _ if tag.begins() && (self.dialect.is_result)(tag) => self.result(tag),
            _ => self.detail(tag, sink),
        }
    }

    fn start(&mut self, tag: Tag, sink: &mut dyn Sink) {
        let name = tag.attribute("name").unwrap_or_default();
        let same = self.test.as_mut().filter(|test| test.name == name);
        let is_namesake = same
            .as_ref()
            .is_some_and(|test| !test.starts.is_multiple_of(test.cases_per_rank));
        if !is_namesake && !sink.event(Event::Start(name.as_str().into())) {
            return sink.output(tag.text);
        }
        self.details = Details::default();
        self.printed.take();
        match same {
            Some(test) => {
                test.starts += 1;
                test.start_tag = tag.text.to_owned();
            }
            None => {
                let cases_per_rank = self.namesakes.get(&name).copied().unwrap_or(1);
                self.test = Some(OpenTest::new(name, tag, cases_per_rank));
            }
        }
    }

    fn detail(&mut self, tag: Tag, sink: &mut dyn Sink) {
        let is_outermost = !self.details.is_open();
        self.details.tag(tag, sink);
        if let Some(test) = self.test.as_mut().filter(|_| tag.begins()) {
            let is_fatal = tag.name == "FatalErrorCondition" || tag.is_true("crash");
            test.caught_signals += usize::from(is_fatal);
            test.has_thrown |= tag.name == "Exception" && is_outermost && !is_fatal;
            test.has_reason |= self.details.is_a_reason();
        }
    }

    fn result(&mut self, tag: Tag) {
        self.details = Details::default();
        let Some(test) = &mut self.test else { return };
        if test.caught_signals > 0 {
            test.caught_signals -= 1;
        } else {
            let start = Tag {
                name: "TestCase",
                text: &test.start_tag,
            };
            let result =
                (self.dialect.read_result)(start, tag, std::mem::take(&mut test.has_thrown));
            test.results.push_back(result);
        }
    }

    fn end(&mut self, sink: &mut dyn Sink) {
        self.details = Details::default();
        let Some(test) = &mut self.test else { return };
        let Some(result) = test.results.pop_front() else {
            return;
        };
        self.totals.cases += 1;
        self.totals.failed_cases += usize::from(result.outcome == Outcome::Fail);
        self.totals.skipped_cases += usize::from(result.outcome == Outcome::Skip);
        test.ends += 1;
        if test.cases_per_rank > 1 && result.outcome == Outcome::Fail {
            let start = Tag {
                name: "TestCase",
                text: &test.start_tag,
            };
            let group = self.suite.clone().or(start.attribute("tags"));
            let index = (test.ends - 1) % test.cases_per_rank + 1;
            let label = group.unwrap_or_else(|| format!("case_{index}"));
            let reasons = details::reasons(&self.printed.take());
            test.failures.push(format!(
                "in {label}: {}",
                reasons.as_deref().unwrap_or(result.cause)
            ));
        }

        let result = test.so_far.take().map_or(result, |other| other.and(result));
        if !test.ends.is_multiple_of(test.cases_per_rank) {
            test.so_far = Some(result);
            return;
        }
        // The batch finds the reasons in the output.
        let needs_cause = result.outcome == Outcome::Fail && !test.has_reason;
        let mut failures = std::mem::take(&mut test.failures).into_iter();
        let message = failures
            .next()
            .unwrap_or(if needs_cause { result.cause } else { "" }.into());
        let seconds = result.seconds.map(Duration::try_from_secs_f64);
        sink.event(Event::End(TestEnd {
            duration: seconds.and_then(Result::ok),
            further_failures: failures.collect(),
            ..TestEnd::new(&test.name, result.outcome, message)
        }));
    }
}

/// Keeps a copy of the output that goes through it.
struct Copying<'s> {
    sink: &'s mut dyn Sink,
    printed: Option<Rc<RefCell<String>>>,
}

impl Sink for Copying<'_> {
    fn output(&mut self, text: &str) {
        if let Some(printed) = self
            .printed
            .as_ref()
            .filter(|_| details::reasons(text).is_some())
        {
            printed.borrow_mut().push_str(text);
        }
        self.sink.output(text);
    }

    fn event(&mut self, event: Event) -> bool {
        self.sink.event(event)
    }
}

impl OpenTest {
    fn new(name: String, start: Tag, cases_per_rank: usize) -> Self {
        Self {
            name,
            start_tag: start.text.to_owned(),
            cases_per_rank,
            starts: 1,
            ends: 0,
            results: VecDeque::new(),
            so_far: None,
            caught_signals: 0,
            has_thrown: false,
            has_reason: false,
            failures: Vec::new(),
        }
    }

    fn is_in_a_case(&self) -> bool {
        self.starts > self.ends
    }
}

impl CaseResult {
    /// The result of two cases of one name: a failure, else a pass, else a skip.
    fn and(self, other: Self) -> Self {
        let decides = self.outcome == Outcome::Fail || other.outcome == Outcome::Skip;
        Self {
            seconds: self.seconds.zip(other.seconds).map(|(a, b)| a + b),
            ..if decides { self } else { other }
        }
    }
}
