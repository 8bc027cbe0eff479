//! Reads the output of `go test -json`.

use std::borrow::Cow;

use indexmap::IndexMap;
use model::capture::Capture;
use model::outcome::{Attempt, Outcome};
use model::text::clip;
use runner::batch::{Event, Sink, TestEnd};
use serde::Deserialize;

use super::output::{self, PROTOCOL};
use super::tree::{self, OpenTests};
use crate::reading::{Gathered, LineReader, LoggedProcess};

const TIMED_OUT: &str = "panic: test timed out";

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
pub struct Reader {
    /// Those that have not ended.
    packages: IndexMap<String, Package>,
}

struct Package {
    process: LoggedProcess,
    open: OpenTests,
    /// What belongs to no test.
    output: Capture,
    /// The test that has just failed. If it panicked, that shows only when no
    /// other test follows.
    just_failed: Option<String>,
    /// The first line since the last test began or ended that tells of a death.
    last_words: Option<String>,
    /// The test program has come to its own `PASS` or `FAIL`.
    has_finished: bool,
}

impl Package {
    fn new(name: &str) -> Self {
        Self {
            process: LoggedProcess::new(name, PROTOCOL, 0),
            open: OpenTests::default(),
            output: Capture::default(),
            just_failed: None,
            last_words: None,
            has_finished: false,
        }
    }

    /// Takes a line that does not end the package.
    fn line(&mut self, line: &Line, into: &mut Gathered) {
        let test = &*line.test;
        if line.action == "output" {
            return self.print(test, &line.output);
        }
        if test.is_empty() {
            return;
        }
        self.end_failed_test();
        // A panic is printed before the failure of its test is known.
        if line.action != "fail" {
            self.last_words = None;
        }
        match (line.action, line.outcome()) {
            (_, Some(Outcome::Fail)) => self.just_failed = Some(test.to_owned()),
            (_, Some(outcome)) => self.end_test(test, outcome, ""),
            ("run", _) => {
                self.has_finished = false;
                self.open.start(test);
                self.process.event(Event::Start(test.into()));
            }
            ("pause", _) => self.open.set_paused(test, true),
            ("cont", _) => self.open.set_paused(test, false),
            _ => {}
        }
        self.process.hand_over(into);
    }

    fn print(&mut self, test: &str, text: &str) {
        self.has_finished |= test.is_empty() && matches!(text.trim_end(), "PASS" | "FAIL");
        if self.last_words.is_none() && output::tells_of_death(text) {
            self.last_words = Some(text.trim_end().to_owned());
        }
        self.open.output(test, text);
        if !self
            .process
            .event(Event::OutputOf(test.into(), text.into()))
        {
            self.output.push(text);
        }
    }

    fn end_test(&mut self, name: &str, outcome: Outcome, message: &str) {
        self.process.event(Event::End(TestEnd {
            inherited: self.open.end(name, outcome),
            ..TestEnd::new(name, outcome, message)
        }));
    }

    fn end_failed_test(&mut self) {
        if let Some(test) = self.just_failed.take() {
            self.end_test(&test, Outcome::Fail, "");
        }
    }

    /// Charges the death of a process that has not come to its end. False if
    /// nothing else shows that it died.
    fn charge_death(&mut self) -> bool {
        let words = self.last_words.take();
        let is_timeout = words
            .as_ref()
            .is_some_and(|words| words.starts_with(TIMED_OUT));
        let is_panic = !is_timeout
            && words
                .as_ref()
                .is_some_and(|words| words.starts_with("panic"));
        let panicked = self.just_failed.take_if(|_| is_panic);
        self.end_failed_test();

        let running = panicked.map_or_else(|| self.open.running(), |test| vec![test]);
        let message = words
            .as_deref()
            .unwrap_or("the process ended in the middle of the test");
        // Nothing says which of several parallel tests has crashed.
        let culprits = if is_timeout || running.len() == 1 {
            &running[..]
        } else {
            &[]
        };
        let outcome = if is_timeout {
            Outcome::Timeout
        } else {
            Outcome::Crash
        };
        for test in culprits {
            self.end_test(test, outcome, message);
        }
        for parent in culprits.iter().flat_map(|test| tree::above(test)) {
            if self.open.is_open(parent) {
                self.end_test(parent, Outcome::Fail, "");
            }
        }
        words.is_some() || !running.is_empty()
    }

    /// `outcome` is the package's own, or `None` if the input ends first.
    fn end(mut self, suite: &str, outcome: Option<Outcome>, into: &mut Gathered) {
        let has_failed = outcome.map(Outcome::is_failure);
        let has_died = has_failed == Some(true) && !self.has_finished && self.charge_death();
        self.end_failed_test();
        // A benchmark has no closing event.
        for name in self.process.running() {
            if has_failed == Some(false) && name.starts_with("Benchmark") {
                self.end_test(&name, Outcome::Pass, "");
            }
        }
        self.process.end(None, "", into);
        let message = match has_failed {
            None => "the results are cut off before the package's own result",
            Some(true) if has_died => "the package's process died, so its later tests never ran",
            Some(true) if !self.process.has_failure() => {
                "the package failed, and none of its tests did"
            }
            Some(_) => return,
        };
        into.cut_short(suite, message, self.output.take());
    }
}

/// From `FAIL\tPACKAGE [build failed]`: the package.
fn unbuilt_package(text: &str) -> Option<&str> {
    match text
        .strip_prefix("FAIL")?
        .split_whitespace()
        .collect::<Vec<_>>()[..]
    {
        [package, "[build" | "[setup", "failed]"] => Some(package),
        _ => None,
    }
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
