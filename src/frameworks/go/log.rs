//! Reads the output of `go test -json`.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::batch::{Channel, Concurrency, Event, Protocol, Sink, TestEnd};
use crate::capture::Capture;
use crate::frameworks::reading::{Gathered, LineReader, LoggedProcess};
use crate::outcome::{Attempt, Outcome};
use crate::text::clip;

const PROTOCOL: Protocol = Protocol {
    concurrency: Concurrency::Overlapping,
    channel: Channel::Private,
    ..Protocol::PLAIN
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Line<'a> {
    action: &'a str,
    #[serde(borrow)]
    package: Cow<'a, str>,
    #[serde(borrow)]
    test: Cow<'a, str>,
    output: String,
}

impl Line<'_> {
    fn outcome(&self) -> Option<Outcome> {
        match self.action {
            "pass" => Some(Outcome::Pass),
            "fail" => Some(Outcome::Fail),
            "skip" => Some(Outcome::Skip),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// Those that have not ended.
    packages: IndexMap<String, Package>,
}

struct Package {
    process: LoggedProcess,
    /// What belongs to no test.
    output: Capture,
}

/// The outcome and message, if the output shows that the process died.
fn death(output: &str) -> Option<(Outcome, &str)> {
    let signs = ["panic: ", "fatal error: ", "SIG"];
    let line = output
        .lines()
        .find(|line| signs.iter().any(|sign| line.starts_with(sign)))?;
    match line.contains("test timed out") {
        true => Some((Outcome::Timeout, line)),
        false => Some((Outcome::Crash, line)),
    }
}

/// Takes a test's message, and the way that it failed, from its output.
fn read_output(_: &mut String, attempt: &mut Attempt) {
    let may_have_died = matches!(attempt.outcome, Outcome::Fail | Outcome::Missing);
    if let Some((outcome, line)) = death(&attempt.output).filter(|_| may_have_died) {
        (attempt.outcome, attempt.message) = (outcome, line.to_owned());
    } else if attempt.outcome != Outcome::Pass {
        let lines = attempt.output.lines().map(str::trim);
        let own = lines.filter(|line| !line.starts_with("=== ") && !line.starts_with("--- "));
        attempt.message = own.collect::<Vec<_>>().join("\n");
    }
}

impl Package {
    fn new(name: &str) -> Self {
        Self {
            process: LoggedProcess::new(name, PROTOCOL, 0).refining(read_output),
            output: Capture::default(),
        }
    }

    /// Takes a line that does not end the package.
    fn line(&mut self, line: &Line, into: &mut Gathered) {
        let test = Cow::Borrowed(&*line.test);
        if let Some(outcome) = line.outcome() {
            self.process
                .event(Event::End(TestEnd::new(test, outcome, "")));
            self.process.hand_over(into);
        } else if line.action == "run" && !test.is_empty() {
            self.process.event(Event::Start(test));
        } else if !self
            .process
            .event(Event::OutputOf(test, line.output.as_str().into()))
        {
            self.output.push(&line.output);
        }
    }

    /// `outcome` is the package's own, or `None` if the input ends first.
    fn end(mut self, suite: &str, outcome: Option<Outcome>, into: &mut Gathered) {
        let has_failed = outcome.map(Outcome::is_failure);
        // A benchmark has no closing event.
        for name in self.process.running() {
            if has_failed == Some(false) && name.starts_with("Benchmark") {
                self.process
                    .event(Event::End(TestEnd::new(name, Outcome::Pass, "")));
            }
        }
        self.process.end(None, "", into);
        let output = self.output.take();
        let message = match has_failed {
            None => "the results are cut off before the package's own result",
            Some(true) if self.process.has_crash() || death(&output).is_some() => {
                "the package's process died, so its later tests never ran"
            }
            Some(true) if !self.process.has_failure() => {
                "the package failed, and none of its tests did"
            }
            Some(_) => return,
        };
        into.suite(suite).partial = true;
        into.error(suite, message, output);
    }
}

/// From `FAIL\tPACKAGE [build failed]`: the package.
fn unbuilt_package(text: &str) -> Option<&str> {
    let rest = text
        .strip_prefix("FAIL\t")
        .filter(|rest| rest.ends_with(" failed]"))?;
    Some(rest.split_once(" [")?.0)
}

impl LineReader for Reader {
    fn line(&mut self, text: &str, into: &mut Gathered) -> bool {
        if let Some(package) = unbuilt_package(text) {
            into.error(package, "the package could not be built", text);
            return true;
        }
        let openings = ["{\"Time\":", "{\"Action\":", "{\"ImportPath\":"];
        let line = match text
            .starts_with('{')
            .then(|| serde_json::from_str::<Line>(text))
        {
            Some(Ok(line)) if !line.action.is_empty() => line,
            // Its package's result may have been on it.
            Some(Err(_)) if openings.iter().any(|opening| text.starts_with(opening)) => {
                into.error("", "a line of `go test -json` is cut off", clip(text, 200));
                return true;
            }
            _ => return false,
        };
        let name = &*line.package;
        if line.action == "build-fail" {
            into.error("", "a package could not be built", text);
        } else if line.test.is_empty() && line.outcome().is_some() {
            let package = self.packages.swap_remove(name);
            package
                .unwrap_or_else(|| Package::new(name))
                .end(name, line.outcome(), into);
        } else if !line.action.starts_with("build-") {
            let package = self.packages.entry(name.to_owned());
            package
                .or_insert_with(|| Package::new(name))
                .line(&line, into);
        }
        true
    }

    fn is_inside(&self) -> bool {
        !self.packages.is_empty()
    }

    fn finish(&mut self, _: Option<&Attempt>, into: &mut Gathered) {
        for (suite, package) in std::mem::take(&mut self.packages) {
            package.end(&suite, None, into);
        }
    }
}
