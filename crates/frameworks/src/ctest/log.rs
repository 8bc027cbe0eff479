//! CTest's console output. With `-VV` it holds each program's own, whose tests
//! are then the results.

use std::collections::BTreeMap;

use model::capture::Capture;
use model::names::program_name;
use model::outcome::{Attempt, Outcome};

use super::status;
use crate::launchers::Launcher;
use crate::reading::{Gathered, LineReader, Log, attempt};
use crate::{gtest, libtest};

#[derive(Default)]
pub struct CtestLog {
    inside: bool,
    /// By CTest's number: with `-j` their lines are mixed.
    started: BTreeMap<u32, Started>,
    /// The test that has just failed, and its status. Under
    /// `--output-on-failure` its output follows.
    failed: Option<(Started, String)>,
    /// How many tests the run has, and how many have had a result.
    size: usize,
    reported: usize,
}

struct Started {
    name: String,
    output: Capture,
    /// Its lines came with its number.
    is_verbose: bool,
    inner: Log,
    /// What `inner` has found.
    found: Gathered<'static>,
}

/// A line such as `3/7 Test #3: name ....***Exception: SegFault  0.00 sec`.
struct ResultLine<'a> {
    /// The number of tests in the run. A repeat of a test has none.
    size: Option<usize>,
    number: u32,
    name: &'a str,
    status: &'a str,
}

impl<'a> ResultLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (progress, rest) = line.trim_start().split_once("Test ")?;
        let (number, rest) = rest.trim_start().strip_prefix('#')?.split_once(": ")?;
        let size = match progress.trim() {
            "" => None,
            progress => Some(progress.split_once('/')?.1.parse().ok()?),
        };
        // A regular expression may follow the status, and run over several lines.
        let untimed = match rest.split_once(" Regex=[") {
            Some((before, _)) => before,
            None => rest.strip_suffix(" sec")?.rsplit_once(' ')?.0,
        };
        let (name, status) = untimed.rsplit_once(" .")?;
        Some(Self {
            size,
            number: number.parse().ok()?,
            name,
            status: status.trim_start_matches('.').trim_matches(['*', ' ']),
        })
    }
}

/// From `Start 3: name`: the number and the name.
fn start_line(line: &str) -> Option<(u32, &str)> {
    let (number, name) = line.trim_start().strip_prefix("Start ")?.split_once(": ")?;
    Some((number.trim_start().parse().ok()?, name))
}

/// From `3: text`: the number of the test that printed it, and the text.
fn output_line(line: &str) -> Option<(u32, &str)> {
    let (number, text) = line.split_once(':')?;
    Some((number.parse().ok()?, text.strip_prefix(' ').unwrap_or(text)))
}

/// The test program in `/usr/bin/mpiexec "-n" "2" "/build/program"`.
fn program_in(command: &str) -> Option<&str> {
    let is_launcher = |word: &str| Launcher::named(word).is_some();
    let takes_a_path = |flag: &str| {
        let is_named_so = ["file", "dir", "prefix"]
            .iter()
            .any(|end| flag.ends_with(end));
        flag.starts_with('-') && !flag.contains('=') && (is_named_so || flag == "-f")
    };

    let mut words = command.split(" \"").map(|word| word.trim_matches('"'));
    let first = words.next()?;
    if !is_launcher(first) {
        return Some(program_name(first));
    }
    while let Some(word) = words.next() {
        let is_path = word.contains(['/', '\\']) && !word.starts_with('-') && !word.contains('=');
        if takes_a_path(word) {
            words.next();
        } else if is_path && !is_launcher(word) {
            return Some(program_name(word));
        }
    }
    None
}

impl Started {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            output: Capture::default(),
            is_verbose: false,
            inner: Log::of(Vec::new()),
            found: Gathered {
                keeps_all_output: true,
                ..Gathered::default()
            },
        }
    }

    /// Takes a line that `-VV` shows of this test.
    fn line(&mut self, text: &str) {
        self.is_verbose = true;
        let ctest_notes = ["Working Directory: ", "Test timeout computed"];
        if let Some(command) = text.strip_prefix("Test command: ") {
            let suite = program_in(command).unwrap_or(&self.name);
            self.inner = Log::of(vec![
                Box::new(gtest::log::GtestLog::of_suite(suite)),
                Box::new(libtest::log::LibtestLog::of_suite(suite)),
            ]);
        } else if !ctest_notes.iter().any(|note| text.starts_with(note)) {
            self.output.push(text);
            self.output.push("\n");
            self.inner.line(text, &mut self.found);
        }
    }

    /// Takes a line that follows its result, unless `-V` has shown its output.
    fn unnumbered_line(&mut self, text: &str) {
        if !self.is_verbose && !text.trim().is_empty() {
            self.output.push(text);
            self.output.push("\n");
        }
    }

    /// Hands over the tests inside its program, or else the test as a whole.
    fn conclude(mut self, status: &str, into: &mut Gathered) {
        let outcome = status::on_console(status);
        let output = self.output.take();
        // A program that ends with a test open has exited in the middle of it.
        let death = match outcome {
            Outcome::Missing => None,
            Outcome::Timeout => Some(Attempt::new(outcome, status)),
            _ => Some(Attempt::new(Outcome::Crash, status)),
        };
        let was_inside = self.inner.is_inside();
        self.inner.finish(death.as_ref(), &mut self.found);
        if !self.inner.recognised {
            let message = match outcome {
                Outcome::Pass | Outcome::Fail => "",
                _ => status,
            };
            into.add("", self.name, attempt(outcome, message, output));
            return;
        }

        let suites = self.found.suites.values();
        let mut attempts = suites.flat_map(|suite| suite.tests.values().flatten());
        // A failed test explains an exit status, but no match of an expression.
        let is_explained = status == "Failed" && attempts.any(|test| test.outcome.is_failure());
        if outcome.is_failure() && !was_inside && !is_explained {
            let message = format!("the process failed outside its tests: {status}");
            into.error(&self.name, message, output);
        }
        self.hand_over_cases(into);
    }

    fn hand_over_cases(self, into: &mut Gathered) {
        into.errors.extend(self.found.errors);
        for (suite, results) in self.found.suites {
            into.suite(&suite.name).partial |= results.partial;
            let is_one_case = results.tests.len() == 1;
            for (name, attempts) in results.tests {
                for attempt in attempts {
                    let id = into.add(&suite.name, name.clone(), attempt);
                    into.set_holders(id, || vec![self.name.clone()]);
                    if is_one_case && name != self.name {
                        into.add_alias(id, self.name.clone());
                    }
                }
            }
        }
    }
}

impl CtestLog {
    fn conclude_failed(&mut self, into: &mut Gathered) {
        if let Some((failed, status)) = self.failed.take() {
            failed.conclude(&status, into);
        }
    }
}

impl LineReader for CtestLog {
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool {
        let is_summary = line.contains("% tests passed") || line == "No tests were found!!!";
        if let Some((number, text)) = output_line(line)
            && let Some(started) = self.started.get_mut(&number)
        {
            started.line(text);
        } else if line.starts_with("Test project ") {
            self.finish(None, into);
            self.inside = true;
        } else if let Some((number, name)) = start_line(line).filter(|_| self.inside) {
            self.conclude_failed(into);
            self.started.insert(number, Started::new(name));
        } else if let Some(result) = ResultLine::parse(line) {
            self.conclude_failed(into);
            self.inside = true;
            self.size = self.size.max(result.size.unwrap_or(0));
            self.reported += usize::from(result.size.is_some());
            let started = self.started.remove(&result.number);
            let mut started = started.unwrap_or_else(|| Started::new(""));
            result.name.clone_into(&mut started.name);
            if status::on_console(result.status).is_failure() {
                self.failed = Some((started, result.status.to_owned()));
            } else {
                started.conclude(result.status, into);
            }
        } else if self.inside && is_summary {
            self.inside = self.reported < self.size || !self.started.is_empty();
            self.finish(None, into);
        } else {
            if let Some((failed, _)) = &mut self.failed {
                failed.unnumbered_line(line);
            }
            return false;
        }
        true
    }

    fn is_inside(&self) -> bool {
        self.inside
    }

    fn finish(&mut self, _: Option<&Attempt>, into: &mut Gathered) {
        self.conclude_failed(into);
        let run = std::mem::take(self);
        let named = run.reported + run.started.len();
        for started in run.started.into_values() {
            started.conclude("Not Run", into);
        }
        if run.inside {
            into.broke_off("", run.size, named, false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_line_gives_the_size_of_the_run_and_the_status() {
        let line = "3/7 Test #5: a b ....***Exception: SegFault  0.00 sec";
        let result = ResultLine::parse(line).unwrap();
        assert_eq!((result.size, result.number), (Some(7), 5));
        assert_eq!((result.name, result.status), ("a b", "Exception: SegFault"));
    }

    #[test]
    fn the_program_is_found_behind_a_launcher_and_its_files() {
        let command = r#"/usr/bin/mpiexec "--hostfile" "/etc/hosts" "/build/copy""#;
        assert_eq!(program_in(command), Some("copy"));
    }
}
