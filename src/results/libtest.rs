//! libtest's text and JSON, with the lines that Cargo puts around them.

use indexmap::IndexMap;

use super::gathered::attempt;
use super::libtest_json::{self, Line, Totals};
use super::log::{LineReader, file_name};
use super::{Gathered, panic};
use crate::capture::Capture;
use crate::outcome::{Attempt, Outcome};

#[derive(Default)]
pub(super) struct Reader {
    suite: String,
    /// Cargo has announced a program, whose run has not begun.
    announced: bool,
    run: Option<Run>,
    /// The last run's summary showed a failure, which explains its exit status.
    last_failed: bool,
    stopped_early: bool,
}

#[derive(Default)]
struct Run {
    size: usize,
    /// `Missing` until a test's verdict comes.
    tests: IndexMap<String, Attempt>,
    /// The test whose output the lines are.
    current: Option<usize>,
    output: Capture,
    last_line: String,
    /// Past the verdicts, in the `---- name stdout ----` sections.
    in_sections: bool,
}

impl Reader {
    pub(super) fn of_suite(suite: &str) -> Self {
        Self {
            suite: suite.to_owned(),
            ..Self::default()
        }
    }

    fn begin(&mut self, size: usize, into: &mut Gathered) {
        self.break_off(None, into);
        (self.run, self.announced) = (
            Some(Run {
                size,
                ..Run::default()
            }),
            false,
        );
    }

    fn end(&mut self, totals: Totals, into: &mut Gathered) {
        let Some(mut run) = self.run.take() else {
            return;
        };
        run.leave_test();
        let named = |outcome| {
            run.tests
                .values()
                .filter(|test| test.outcome == outcome)
                .count()
        };
        if [
            named(Outcome::Pass),
            named(Outcome::Fail),
            named(Outcome::Skip),
        ] != [totals.passed, totals.failed, totals.ignored]
        {
            let verdicts = run.tests.len() - named(Outcome::Missing);
            into.unnamed(
                &self.suite,
                run.size,
                verdicts,
                " with their verdicts; run it without -q and --nocapture",
            );
        }
        into.suite(&self.suite).partial |= totals.filtered_out > 0;
        self.last_failed = totals.failed > 0;
        run.hand_over(&self.suite, into);
    }

    fn break_off(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        let Some(mut run) = self.run.take() else {
            return;
        };
        run.leave_test();
        // With several tests open, nothing says which of them it was.
        let mut open = run
            .tests
            .values_mut()
            .filter(|test| test.outcome == Outcome::Missing);
        let crashed = match (death, open.next(), open.next()) {
            (Some(death), Some(test), None) => {
                (test.outcome, test.message) = (death.outcome, death.message.clone());
                true
            }
            _ => false,
        };
        into.broke_off(&self.suite, run.size, run.tests.len(), crashed);
        self.last_failed = true;
        run.hand_over(&self.suite, into);
    }

    fn json(&mut self, line: Line, into: &mut Gathered) {
        match (line, &mut self.run) {
            (Line::Began(size), _) => self.begin(size, into),
            (Line::Started(name), Some(run)) => {
                run.enter_test(&name, Attempt::new(Outcome::Missing, ""))
            }
            (
                Line::Ended {
                    name,
                    outcome,
                    message,
                    output,
                },
                Some(run),
            ) => {
                run.leave_test();
                let earlier = run
                    .tests
                    .get_mut(&*name)
                    .map(|test| std::mem::take(&mut test.output))
                    .unwrap_or_default();
                run.tests.insert(
                    name.into_owned(),
                    attempt(outcome, message, earlier + &output),
                );
            }
            (Line::Finished(totals), _) => self.end(totals, into),
            _ => {}
        }
    }

    /// True if the line is Cargo's.
    fn cargo(&mut self, line: &str, into: &mut Gathered) -> bool {
        let program = line
            .strip_prefix("Running ")
            .and_then(|rest| Some(rest.strip_suffix(')')?.rsplit_once(" (")?.1));
        let next = program
            .filter(|path| path.contains(['/', '\\']))
            .map(|path| file_name(path).to_owned());
        if let Some(suite) =
            next.or_else(|| Some(format!("{}-doc", line.strip_prefix("Doc-tests ")?)))
        {
            self.break_off(None, into);
            if self.announced {
                into.warnings.push(format!(
                    "{} printed no results that can be read, so it is left out",
                    self.suite
                ));
            }
            (self.suite, self.announced, self.last_failed) = (suite, true, false);
        } else if let Some(cause) = line.strip_prefix("process didn't exit successfully: ") {
            let cause = cause
                .rsplit_once("` (")
                .map_or(cause, |(_, cause)| cause.trim_end_matches(')'));
            if self.run.is_none() && !(self.last_failed && cause.ends_with(": 101")) {
                into.error(
                    &self.suite,
                    format!("the process failed outside its tests: {cause}"),
                    "",
                );
            }
            self.break_off(Some(&Attempt::new(Outcome::Crash, cause)), into);
            (self.announced, self.last_failed) = (false, true);
        } else if line.starts_with("error: could not compile") {
            into.error("", "the build failed", line);
        } else if line.starts_with("error: test failed, to rerun") {
            self.stopped_early = true;
        } else if line.starts_with("error: ")
            && (line.ends_with(" target failed:") || line.ends_with(" targets failed:"))
        {
            self.stopped_early = false;
        } else {
            return false;
        }
        true
    }
}

impl LineReader for Reader {
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool {
        // Sections hold whatever the tests printed, which may be another run's output.
        let in_sections = self.run.as_ref().is_some_and(|run| run.in_sections);
        if let Some(totals) = summary(line).filter(|totals| {
            self.run
                .as_ref()
                .is_some_and(|run| !in_sections || totals.0 == run.size)
        }) {
            if line.contains(" expected-divergence") {
                self.run = None;
                into.error(
                    &self.suite,
                    "this is the output of gpu-expect's own harness; give its report to `gpu-expect audit`",
                    "",
                );
            }
            self.end(totals.1, into);
        } else if let Some(size) = beginning(line).filter(|_| !in_sections) {
            self.begin(size, into);
        } else if let Some((_, event)) = libtest_json::parse(line).filter(|_| !in_sections) {
            self.json(event, into);
        } else if in_sections || !self.cargo(line.trim_start(), into) {
            return self.run.as_mut().map(|run| run.text(line)).is_some();
        }
        true
    }

    fn is_inside(&self) -> bool {
        self.run.is_some()
    }

    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        self.break_off(death, into);
        if self.announced {
            into.error(
                &self.suite,
                "the results are cut off: Cargo started this program, and no run follows",
                "",
            );
        }
        if self.stopped_early {
            into.warnings.push(
                "Cargo stopped at the first target with a failure; run it with --no-fail-fast"
                    .into(),
            );
        }
    }
}

impl Run {
    fn enter_test(&mut self, name: &str, attempt: Attempt) {
        self.leave_test();
        self.current = Some(self.tests.insert_full(name.to_owned(), attempt).0);
    }

    fn leave_test(&mut self) {
        let (output, last_line) = (self.output.take(), std::mem::take(&mut self.last_line));
        if let Some(test) = self.current.take().map(|index| &mut self.tests[index]) {
            test.output += &output;
            // Under --nocapture the verdict follows whatever the test printed.
            match test.outcome {
                Outcome::Missing if last_line.ends_with("FAILED") => test.outcome = Outcome::Fail,
                Outcome::Missing if last_line == "ok" => test.outcome = Outcome::Pass,
                _ => {}
            }
        }
    }

    fn text(&mut self, line: &str) {
        let verdict = line
            .strip_prefix("test ")
            .filter(|_| !self.in_sections)
            .and_then(|rest| {
                rest.split_once(" ... ")
                    .or(rest.strip_suffix(" ...").map(|name| (name, "")))
            });
        let section = line
            .strip_prefix("---- ")
            .and_then(|rest| rest.strip_suffix(" stdout ----"));
        if let Some((name, verdict)) = verdict {
            let name = [" - should panic", " - compile fail", " - compile"]
                .iter()
                .fold(name.trim_end(), |name, mode| name.trim_end_matches(mode));
            let (outcome, message) = match verdict.split([' ', ',']).next().unwrap_or_default() {
                "ok" | "bench:" => (Outcome::Pass, ""),
                "FAILED" => (Outcome::Fail, ""),
                "ignored" => (
                    Outcome::Skip,
                    verdict.strip_prefix("ignored, ").unwrap_or_default(),
                ),
                _ => (Outcome::Missing, ""),
            };
            self.enter_test(name, Attempt::new(outcome, message));
            if outcome == Outcome::Missing {
                self.print(verdict)
            } else {
                self.current = None
            }
        } else if let Some(index) = section.and_then(|name| self.tests.get_index_of(name)) {
            self.leave_test();
            self.current = Some(index);
        } else if line == "failures:" || line == "successes:" {
            self.leave_test();
            self.in_sections = true;
        } else if self.current.is_some() {
            self.print(line);
        }
    }

    fn print(&mut self, line: &str) {
        self.output.push(line);
        self.output.push("\n");
        if !line.is_empty() {
            line.clone_into(&mut self.last_line);
        }
    }

    fn hand_over(self, suite: &str, into: &mut Gathered) {
        for (mut name, mut test) in self.tests {
            if test.outcome == Outcome::Fail && test.message.is_empty() {
                test.message = panic::message(&name, &test.output).unwrap_or_default();
            }
            // A doc test's name holds its line, which every edit above it changes.
            if let Some(at) = name.rfind(" (line ").filter(|_| name.ends_with(')')) {
                name.truncate(name[..at].trim_end_matches([' ', '-']).len());
            }
            into.add(suite, name, test);
        }
    }
}

fn beginning(line: &str) -> Option<usize> {
    let (number, noun) = line.strip_prefix("running ")?.trim_end().split_once(' ')?;
    number
        .parse()
        .ok()
        .filter(|_| matches!(noun, "test" | "tests"))
}

/// The number of tests that ran or were ignored, and the totals.
fn summary(line: &str) -> Option<(usize, Totals)> {
    let counts = line.strip_prefix("test result: ")?.split_once(". ")?.1;
    let of = |word: &str| {
        counts
            .split("; ")
            .find_map(|count| count.strip_suffix(word)?.trim().parse::<u32>().ok())
            .map(|count| count as usize)
    };
    let totals = Totals {
        passed: of("passed")? + of("measured")?,
        failed: of("failed")?,
        ignored: of("ignored")?,
        filtered_out: of("filtered out")?,
    };
    Some((totals.passed + totals.failed + totals.ignored, totals))
}
