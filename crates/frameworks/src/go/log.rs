//! Reads the output of `go test -json`.

use std::borrow::Cow;

use indexmap::IndexMap;
use model::capture::Capture;
use model::outcome::{Attempt, Outcome};
use model::text::clip;
use serde::Deserialize;

use super::decoder::{GoDecoder, Line};
use super::output::PROTOCOL;
use crate::reading::{Gathered, LineReader, LoggedProcess};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Record<'a> {
    action: &'a str,
    #[serde(borrow)]
    package: Cow<'a, str>,
    #[serde(borrow)]
    test: Cow<'a, str>,
    output: String,
}

impl Record<'_> {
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
pub struct GoLog {
    /// Those that have not ended.
    packages: IndexMap<String, Package>,
}

struct Package {
    process: LoggedProcess,
    decoder: GoDecoder,
    /// What belongs to no test.
    output: Capture,
    /// The test program has come to its own `PASS` or `FAIL`.
    has_finished: bool,
}

impl Package {
    fn new(name: &str) -> Self {
        Self {
            process: LoggedProcess::new(name, PROTOCOL, 0),
            decoder: GoDecoder::default(),
            output: Capture::default(),
            has_finished: false,
        }
    }

    /// Takes a record that does not end the package.
    fn line(&mut self, record: &Record, into: &mut Gathered) {
        let (test, text) = (&*record.test, &record.output);
        let line = match (record.action, record.outcome()) {
            ("output", _) => {
                self.has_finished |= test.is_empty() && matches!(text.trim_end(), "PASS" | "FAIL");
                if !self.decoder.is_open(test) {
                    self.output.push(text);
                }
                return self.decoder.print_of(test, text, &mut self.process);
            }
            _ if test.is_empty() => return,
            ("run", _) => Line::Run(test),
            ("pause", _) => Line::Pause(test),
            ("cont", _) => Line::Continue(test),
            (_, Some(outcome)) => Line::Ended(test, outcome, None),
            _ => return,
        };
        // Without -v, or in a log that has lost its start, a test's end is all that shows.
        if matches!(line, Line::Ended(..)) && !self.decoder.is_open(test) {
            self.decoder.follow(Line::Run(test), &mut self.process);
        }
        self.has_finished &= !matches!(line, Line::Run(_));
        self.decoder.follow(line, &mut self.process);
        self.process.hand_over(into);
    }

    /// `outcome` is the package's own, or `None` if the input ends first.
    fn end(mut self, suite: &str, outcome: Option<Outcome>, into: &mut Gathered) {
        let has_failed = outcome.map(Outcome::is_failure);
        let may_have_died = has_failed == Some(true) && !self.has_finished;
        let has_died = self.decoder.end_log(may_have_died, &mut self.process);
        if has_failed == Some(false) {
            self.decoder.end_benchmarks(&mut self.process);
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

impl LineReader for GoLog {
    fn line(&mut self, text: &str, into: &mut Gathered) -> bool {
        if let Some(package) = unbuilt_package(text) {
            into.error(package, "the package could not be built", text);
            return true;
        }
        let openings = ["{\"Time\":", "{\"Action\":", "{\"ImportPath\":"];
        let line = match text
            .starts_with('{')
            .then(|| serde_json::from_str::<Record>(text))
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
