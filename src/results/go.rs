//! `go test -json`.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Deserialize;

use super::Gathered;
use super::gathered::attempt;
use super::log::LineReader;
use crate::capture::Capture;
use crate::outcome::{Attempt, Outcome};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event<'a> {
    action: &'a str,
    #[serde(borrow)]
    package: Cow<'a, str>,
    #[serde(borrow)]
    test: Cow<'a, str>,
    output: String,
}

#[derive(Default)]
pub(super) struct Reader {
    /// Those that have not ended.
    packages: IndexMap<String, Package>,
}

#[derive(Default)]
struct Package {
    open: IndexMap<String, Capture>,
    output: Capture,
    has_failure: bool,
    /// A panic ends the process, and with it the tests that had not begun.
    panicked: bool,
}

/// The outcome and message, if the output shows that the process died.
fn death(output: &str) -> Option<(Outcome, &str)> {
    let line = output.lines().find(|line| {
        line.starts_with("panic: ") || line.starts_with("fatal error: ") || line.starts_with("SIG")
    })?;
    Some((
        if line.contains("test timed out") {
            Outcome::Timeout
        } else {
            Outcome::Crash
        },
        line,
    ))
}

impl Package {
    fn conclude(
        &mut self,
        suite: &str,
        name: String,
        outcome: Outcome,
        output: String,
        into: &mut Gathered,
    ) {
        let own = output
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("=== ") && !line.starts_with("--- "));
        let died = death(&output).filter(|_| matches!(outcome, Outcome::Fail | Outcome::Missing));
        let (outcome, message) = died.map_or_else(
            || (outcome, own.collect::<Vec<_>>().join("\n")),
            |(outcome, line)| (outcome, line.to_owned()),
        );
        self.panicked |= died.is_some();
        self.has_failure |= outcome.is_failure();
        into.add(
            suite,
            name,
            attempt(
                outcome,
                if outcome == Outcome::Pass {
                    String::new()
                } else {
                    message
                },
                output,
            ),
        );
    }

    /// `passed` is `None` if the input ends first.
    fn end(mut self, suite: &str, passed: Option<bool>, into: &mut Gathered) {
        for (name, mut output) in std::mem::take(&mut self.open) {
            // A benchmark has no closing event.
            let outcome = if passed == Some(true) && name.starts_with("Benchmark") {
                Outcome::Pass
            } else {
                Outcome::Missing
            };
            self.conclude(suite, name, outcome, output.take(), into);
        }
        let output = self.output.take();
        let message = match passed {
            None => "the results are cut off before the package's own result",
            Some(false) if self.panicked || death(&output).is_some() => {
                "the package's process died, so its later tests never ran"
            }
            Some(false) if !self.has_failure => "the package failed, and none of its tests did",
            Some(_) => return,
        };
        into.suite(suite).partial = true;
        into.error(suite, message, output);
    }
}

impl LineReader for Reader {
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool {
        if let Some((package, _)) = line
            .strip_prefix("FAIL\t")
            .filter(|rest| rest.ends_with(" failed]"))
            .and_then(|rest| rest.split_once(" ["))
        {
            into.error(package, "the package could not be built", line);
            return true;
        }
        let is_event = line.starts_with("{\"Time\":")
            || line.starts_with("{\"Action\":")
            || line.starts_with("{\"ImportPath\":");
        let event = match line
            .starts_with('{')
            .then(|| serde_json::from_str::<Event>(line))
        {
            Some(Ok(event)) if !event.action.is_empty() => event,
            // Its package's result may have been on it.
            Some(Err(_)) if is_event => {
                into.error(
                    "",
                    "a line of `go test -json` is cut off",
                    crate::text::clip(line, 200),
                );
                return true;
            }
            _ => return false,
        };
        if event.action.starts_with("build-") {
            if event.action == "build-fail" {
                into.error("", "a package could not be built", line);
            }
            return true;
        }
        let outcome = [
            ("pass", Outcome::Pass),
            ("fail", Outcome::Fail),
            ("skip", Outcome::Skip),
        ]
        .into_iter()
        .find(|(word, _)| *word == event.action);
        let package = self.packages.entry(event.package.to_string()).or_default();
        match (outcome, event.test.is_empty()) {
            (Some((_, outcome)), true) => {
                let package = self
                    .packages
                    .swap_remove(&*event.package)
                    .unwrap_or_default();
                package.end(&event.package, Some(outcome != Outcome::Fail), into);
            }
            (Some((_, outcome)), false) => {
                let output = package
                    .open
                    .swap_remove(&*event.test)
                    .unwrap_or_default()
                    .take();
                package.conclude(
                    &event.package,
                    event.test.into_owned(),
                    outcome,
                    output,
                    into,
                );
            }
            (None, false) if event.action == "run" => drop(
                package
                    .open
                    .insert(event.test.into_owned(), Capture::default()),
            ),
            (None, _) => package
                .open
                .get_mut(&*event.test)
                .unwrap_or(&mut package.output)
                .push(&event.output),
        }
        true
    }

    fn is_inside(&self) -> bool {
        !self.packages.is_empty()
    }

    fn finish(&mut self, _: Option<&Attempt>, into: &mut Gathered) {
        std::mem::take(&mut self.packages)
            .into_iter()
            .for_each(|(suite, package)| package.end(&suite, None, into));
    }
}
