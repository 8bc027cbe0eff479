//! Runs a test as it is declared, and gives it the outcome that CTest would.

use std::time::{Duration, Instant};

use model::capture::Capture;
use model::outcome::Outcome;
use model::termination::Termination;
use runner::batch::{Channel, Decoder, Event, Protocol, Sink, TestEnd};
use runner::framework::{Adapter, Feed, Placement};
use runner::process::Invocation;

use super::arguments::seconds;
use super::declared::Properties;
use super::regex::Search;

#[derive(Default)]
pub(super) struct Whole {
    pub properties: Properties,
    /// Its program has cases, and its arguments select none of them. A pass
    /// would show nothing.
    pub selects_no_case: bool,
}

/// A plain executable is judged as a CTest test that has only a `SKIP_RETURN_CODE`.
pub(crate) fn by_exit_status(skip_status: i32) -> Box<dyn Adapter> {
    let mut whole = Whole::default();
    whole.properties.skip_return_code = Some(skip_status);
    Box::new(whole)
}

impl Adapter for Whole {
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

    fn decoder(&self, tests: &[&str]) -> Box<dyn Decoder + '_> {
        let properties = &self.properties;
        let after_match = properties.timeout_after_match.as_ref();
        Box::new(Judge {
            whole: self,
            test: tests[0].to_owned(),
            output: Capture::default(),
            is_in_a_line: false,
            required: Search::new(&properties.pass_regular_expression),
            forbidden: Search::new(&properties.fail_regular_expression),
            skipping: Search::new(&properties.skip_regular_expression),
            new_limit: Search::new(after_match.map_or(&[], |after| &after.regex)),
            began: Instant::now(),
            matched: None,
        })
    }
}

struct Judge<'w> {
    whole: &'w Whole,
    test: String,
    output: Capture,
    /// The last text had no newline.
    is_in_a_line: bool,
    required: Search,
    forbidden: Search,
    skipping: Search,
    /// For `TIMEOUT_AFTER_MATCH`.
    new_limit: Search,
    began: Instant,
    /// When `new_limit` was found.
    matched: Option<Instant>,
}

impl Decoder for Judge<'_> {
    fn begin(&mut self, sink: &mut dyn Sink) {
        sink.event(Event::Start(self.test.as_str().into()));
    }

    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        self.output.push(text);
        sink.output(text);
        // CTest ends each line with a bare newline.
        let line = text.strip_suffix('\n');
        self.search(line.map_or(text, |line| line.strip_suffix('\r').unwrap_or(line)));
        self.is_in_a_line = line.is_none();
        if line.is_some() {
            self.search("\n");
        }
        if self.matched.is_none() && self.new_limit.matches() {
            self.matched = Some(Instant::now());
        }
    }

    fn finish(&mut self, termination: Termination, sink: &mut dyn Sink) {
        // The batch charges a death to the test, whatever its properties say.
        let Termination::Status(status) = termination else {
            return;
        };
        if self.is_in_a_line {
            self.search("\n");
        }
        let (outcome, message) = self.judge(status);
        sink.event(Event::End(TestEnd::new(&self.test, outcome, message)));
        sink.event(Event::ExitExplained);
    }
}

impl Judge<'_> {
    fn search(&mut self, text: &str) {
        self.required.feed(text);
        self.forbidden.feed(text);
        self.skipping.feed(text);
        self.new_limit.feed(text);
    }

    fn judge(&mut self, status: i32) -> (Outcome, String) {
        let properties = &self.whole.properties;
        let output = self.output.take();
        let output = output.trim();
        if let Some(limit) = self.limit_exceeded() {
            return (Outcome::Timeout, Termination::TimedOut(limit).to_string());
        }
        if properties.skip_return_code == Some(status) || self.skipping.matches() {
            let last_line = output.lines().next_back().unwrap_or_default();
            return (Outcome::Skip, last_line.to_owned());
        }
        let failure = match (self.failure(status), properties.will_fail) {
            (None, false) if self.whole.selects_no_case => {
                return (Outcome::Skip, "its arguments select no case".into());
            }
            (None, false) | (Some(_), true) => return (Outcome::Pass, String::new()),
            (None, true) => "it succeeded, though it has WILL_FAIL".into(),
            (Some(failure), false) => failure,
        };
        match output {
            "" => (Outcome::Fail, failure),
            // Its output is all that tells one failure from another.
            _ => (Outcome::Fail, format!("{failure}: {output}")),
        }
    }

    /// Why it did not succeed. A required expression replaces the exit status.
    fn failure(&mut self, status: i32) -> Option<String> {
        let properties = &self.whole.properties;
        let (required, forbidden) = (
            &properties.pass_regular_expression,
            &properties.fail_regular_expression,
        );
        if self.forbidden.matches() {
            let expressions = forbidden.join(";");
            Some(format!("FAIL_REGULAR_EXPRESSION `{expressions}` matches"))
        } else if required.is_empty() {
            (status != 0).then(|| Termination::Status(status).to_string())
        } else {
            let expressions = required.join(";");
            let why = format!("PASS_REGULAR_EXPRESSION `{expressions}` does not match");
            (!self.required.matches()).then_some(why)
        }
    }

    /// Under `TIMEOUT_AFTER_MATCH` the runner allows the sum of two limits.
    /// This gives the one that the test has overrun, if any.
    fn limit_exceeded(&self) -> Option<Duration> {
        let properties = &self.whole.properties;
        let after = seconds(properties.timeout_after_match.as_ref()?.timeout);
        let before = properties.timeout.and_then(seconds);
        let now = Instant::now();
        let matched = self.matched.unwrap_or(now);
        let first = before.filter(|limit| matched - self.began > *limit);
        first.or(after.filter(|limit| now - matched > *limit))
    }
}
