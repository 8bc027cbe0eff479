//! Asks programs for their tests, once it is known how to start them.

use std::time::Instant;

use model::capture::Capture;
use model::ending::Ending;
use model::error::{Error, Result};
use model::manifest::{Manifest, Resolver};
use model::names::{Named, SuiteId, TestName};

use super::preferences::Preferences;
use super::program::ListedProgram;
use crate::environment::Environment;
use crate::process::{Child, Finished, Invocation, Piece, wait_for_any};

type Amendment = Box<dyn FnOnce(&mut Preferences)>;

/// Everything that a command stands for.
#[derive(Default)]
pub struct Listing {
    pub programs: Vec<ListedProgram>,
    pub left_out: Option<Box<dyn LeftOut>>,
    /// Adds the preferences that only the listing shows, such as those in the
    /// tool's own configuration.
    pub amendment: Option<Amendment>,
}

impl Listing {
    pub fn of(programs: Vec<ListedProgram>) -> Self {
        Self {
            programs,
            ..Self::default()
        }
    }

    pub fn amending(self, amend: impl FnOnce(&mut Preferences) + 'static) -> Self {
        Self {
            amendment: Some(Box::new(amend)),
            ..self
        }
    }

    pub fn leaving_out(self, left_out: impl LeftOut + 'static) -> Self {
        Self {
            left_out: Some(Box::new(left_out)),
            ..self
        }
    }
}

/// The part of the project that the user's selection left out.
///
/// It is asked only about a `skip` that the listed tests do not account for,
/// so its answers may be slow. What it cannot find out, it leaves out.
pub trait LeftOut {
    /// Suites that are known to exist. Those of this run may be among them.
    fn suites(&self, _lister: &Lister) -> Vec<SuiteId> {
        Vec::new()
    }

    /// Tests that are known to exist. None of them may be started to find out.
    fn tests(&self, _lister: &Lister) -> Vec<(SuiteId, TestName)> {
        Vec::new()
    }
}

/// What a framework may use while it lists.
#[derive(Clone, Copy)]
pub struct Lister<'a> {
    pub environment: &'a Environment,
    pub manifest: &'a Manifest,
    /// One for each card.
    pub resolvers: &'a [Resolver<'a>],
    /// `--suite`: a further spelling of every suite of this run.
    pub suite_alias: Option<&'a str>,
}

impl Lister<'_> {
    /// Whether the manifest skips this test on any of the machine's cards.
    pub fn withholds(&self, suite: &SuiteId, test: &(impl Named + ?Sized)) -> bool {
        let mut found = self.manifest.matching(test);
        found.retain(|found| {
            self.resolvers
                .iter()
                .any(|card| card.withholds_by(found.index))
        });
        found.iter().any(|found| {
            let by_alias = self
                .suite_alias
                .is_some_and(|alias| found.entry.in_suite(alias));
            by_alias || found.entry.in_suite(suite)
        })
    }

    /// Runs a listing, and gives its lines to `parse`, which must understand them.
    ///
    /// It is tried without the launcher first, which saves a wait in a queue.
    pub fn run<T>(
        &self,
        invocation: &Invocation,
        parse: impl Fn(&[String]) -> Option<T>,
    ) -> Result<T> {
        let parse = |lines: &[String], status| parse(lines).filter(|_| status == 0);
        self.run_warily(invocation, |_| false, parse)
    }

    /// As [`Self::run`], for a program that may ignore its arguments. It is
    /// ended at the first line that `starts_tests`. `parse` also gets its exit status.
    pub fn run_warily<T>(
        &self,
        invocation: &Invocation,
        starts_tests: impl Fn(&str) -> bool,
        parse: impl Fn(&[String], i32) -> Option<T>,
    ) -> Result<T> {
        let environment = self.environment;
        let launched = environment.prepare(invocation, environment.all_cards());
        let direct = Some(launched.without_launcher()).filter(|_| !launched.launcher.is_empty());
        let mut failed = None;
        for attempt in direct.iter().chain([&launched]) {
            let (finished, lines) = self.collect_lines(attempt, &starts_tests);
            if lines.iter().any(|line| starts_tests(line)) {
                let why = "it began to run its tests when it was asked to list them, so none \
                           could be withheld; its `main` must pass its arguments to the framework";
                return Err(Error::in_file(&invocation.program, why));
            }
            let status = match finished.ending {
                Ok(Ending::Status(status)) => Some(status),
                _ => None,
            };
            if let Some(parsed) = status.and_then(|status| parse(&lines, status)) {
                return Ok(parsed);
            }
            failed = Some(finished);
        }
        let failed = failed.expect("it was tried at least once");
        let what = format!("{} did not list its tests.", invocation.program.display());
        let (how, output) = (failed.how(), &failed.output);
        let diagnosis = environment.diagnose(&what, &launched, &how, output, &launched);
        Err(Error::Environment(diagnosis))
    }

    fn collect_lines(
        &self,
        invocation: &Invocation,
        must_stop: impl Fn(&str) -> bool,
    ) -> (Finished, Vec<String>) {
        let (mut lines, mut output) = (Vec::new(), Capture::default());
        let limit = self.environment.start_limit;
        let deadline = Instant::now() + limit;
        let ending = Child::start(invocation, &self.environment.token, false).map(|mut child| {
            loop {
                let seen = lines.len();
                wait_for_any([&mut child], deadline);
                let ending = child.read(&mut |piece| {
                    if let Piece::Text(line) = piece {
                        output.push(line);
                        lines.push(line.to_owned());
                    }
                });
                match ending {
                    Some(ending) => return ending,
                    None if Instant::now() >= deadline => return Ending::TimedOut(limit),
                    None if lines[seen..].iter().any(|line| must_stop(line)) => {
                        return Ending::Stopped;
                    }
                    None => {}
                }
            }
        });
        let finished = Finished {
            ending,
            output: output.take(),
            frames: Vec::new(),
        };
        (finished, lines)
    }
}
