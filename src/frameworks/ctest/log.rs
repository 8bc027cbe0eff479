//! CTest's console output. With `-VV` it holds each program's own, whose tests are then the results.

use std::collections::HashMap;

use crate::capture::Capture;
use crate::frameworks::reading::{Gathered, LineReader, Log, attempt};
use crate::frameworks::{gtest, libtest};
use crate::names::program_name;
use crate::outcome::{Attempt, Outcome};

#[derive(Default)]
pub(super) struct Reader {
    inside: bool,
    /// By CTest's number: with `-j` their lines are mixed.
    started: HashMap<u32, Started>,
    size: usize,
    reported: usize,
}

struct Started {
    name: String,
    output: Capture,
    inner: Log,
    /// What `inner` has found.
    found: Gathered<'static>,
}

/// What CTest's word for a failure means.
pub(crate) fn outcome_of(status: &str) -> Outcome {
    let crashes = [
        "exception",
        "segfault",
        "aborted",
        "illegal",
        "numerical",
        "bus error",
        "killed",
        "other_fault",
        "sig",
    ];
    match status.to_ascii_lowercase() {
        status if status.contains("timeout") => Outcome::Timeout,
        status
            if crashes.iter().any(|word| status.contains(word))
                && !status.contains("regular expression") =>
        {
            Outcome::Crash
        }
        _ => Outcome::Fail,
    }
}

/// From `3/7 Test #3: name ....***Exception: SegFault  0.00 sec`: 7, 3, the name and the status.
fn result(line: &str) -> Option<(usize, u32, &str, &str)> {
    let (progress, rest) = line.trim_start().split_once("Test ")?;
    let (number, rest) = rest.trim_start().strip_prefix('#')?.split_once(": ")?;
    let (name, status) = rest
        .strip_suffix(" sec")?
        .rsplit_once(' ')?
        .0
        .rsplit_once(" .")?;
    // A repeat of a test has no count before it.
    let size = if progress.is_empty() {
        0
    } else {
        progress.trim().split_once('/')?.1.parse().ok()?
    };
    Some((
        size,
        number.parse().ok()?,
        name,
        status.trim_matches(['.', '*', ' ']),
    ))
}

impl Reader {
    fn conclude(&mut self, number: u32, name: &str, status: &str, into: &mut Gathered) {
        let outcome = match status {
            "Passed" => Outcome::Pass,
            "Skipped" | "Not Run (Disabled)" => Outcome::Skip,
            "Not Run" => Outcome::Missing,
            failure => outcome_of(failure),
        };
        let (mut output, mut inner) = (String::new(), None);
        if let Some(mut started) = self.started.remove(&number) {
            output = started.output.take();
            // A program that fails with a test open has exited in the middle of it.
            let death = Attempt::new(
                if outcome == Outcome::Timeout {
                    outcome
                } else {
                    Outcome::Crash
                },
                status,
            );
            let was_inside = started.inner.is_inside();
            started.inner.finish(
                (outcome != Outcome::Missing).then_some(&death),
                &mut started.found,
            );
            inner = started
                .inner
                .recognised
                .then_some((started.found, was_inside));
        }
        let Some((found, was_inside)) = inner else {
            let message = if outcome == Outcome::Fail || outcome == Outcome::Pass {
                ""
            } else {
                status
            };
            return into.add("", name.to_owned(), attempt(outcome, message, output));
        };
        let has_failure = found
            .suites
            .values()
            .flat_map(|suite| suite.tests.values().flatten())
            .any(|test| test.outcome.is_failure());
        if outcome.is_failure() && !was_inside && !(outcome == Outcome::Fail && has_failure) {
            into.error(
                name,
                format!("the process failed outside its tests: {status}"),
                output,
            );
        }
        into.errors.extend(found.errors);
        for (suite, results) in found.suites {
            into.suite(&suite).partial |= results.partial;
            for (name, attempts) in results.tests {
                attempts
                    .into_iter()
                    .for_each(|attempt| into.add(&suite, name.clone(), attempt));
            }
        }
    }
}

impl LineReader for Reader {
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool {
        let numbered = line.split_once(':').and_then(|(number, rest)| {
            Some((
                number.parse::<u32>().ok()?,
                rest.strip_prefix(' ').unwrap_or(rest),
            ))
        });
        let start = || {
            line.trim_start()
                .strip_prefix("Start ")?
                .trim_start()
                .split_once(": ")
                .and_then(|(number, name)| Some((number.parse().ok()?, name)))
        };
        if let Some((started, text)) =
            numbered.and_then(|(number, text)| Some((self.started.get_mut(&number)?, text)))
        {
            if let Some(command) = text.strip_prefix("Test command: ") {
                let suite = program_name(command.split(" \"").next().unwrap_or(command));
                started.inner = Log::of(vec![
                    Box::new(gtest::log::Reader::of_suite(suite)),
                    Box::new(libtest::log::Reader::of_suite(suite)),
                ]);
            } else if !["Working Directory: ", "Test timeout computed"]
                .iter()
                .any(|own| text.starts_with(own))
            {
                started.output.push(&[text, "\n"].concat());
                started.inner.line(text, &mut started.found);
            }
        } else if line.starts_with("Test project ") {
            self.finish(None, into);
            self.inside = true;
        } else if let Some((number, name)) = start().filter(|_| self.inside) {
            let found = Gathered {
                keeps_all_output: true,
                ..Gathered::default()
            };
            self.started.insert(
                number,
                Started {
                    name: name.to_owned(),
                    output: Capture::default(),
                    inner: Log::of(Vec::new()),
                    found,
                },
            );
        } else if let Some((size, number, name, status)) = result(line) {
            (self.inside, self.size, self.reported) = (
                true,
                self.size.max(size),
                self.reported + usize::from(size > 0),
            );
            self.conclude(number, name, status, into);
        } else if self.inside
            && (line.contains("% tests passed") || line == "No tests were found!!!")
        {
            self.inside = self.reported < self.size || !self.started.is_empty();
            self.finish(None, into);
        } else {
            return false;
        }
        true
    }

    fn is_inside(&self) -> bool {
        self.inside
    }

    fn finish(&mut self, _: Option<&Attempt>, into: &mut Gathered) {
        let mut open: Vec<_> = self
            .started
            .iter()
            .map(|(number, started)| (*number, started.name.clone()))
            .collect();
        open.sort();
        open.iter()
            .for_each(|(number, name)| self.conclude(*number, name, "Not Run", into));
        if self.inside {
            into.broke_off("", self.size, self.reported + open.len(), false);
        }
        *self = Self::default();
    }
}
