//! Asks programs for their tests, once it is known how to start them.

use model::error::{Error, Result};
use model::manifest::{Entry, Manifest, Resolvers};
use model::names::{Named, SuiteId, TestName};
use model::termination::Termination;
use model::text::size;
use native::guard;

use super::preferences::Preferences;
use super::program::ListedProgram;
use crate::environment::Environment;
use crate::process::{Invocation, Piece, Then, run_watching};

/// The most that a program may print while it lists its tests.
const MAX_LISTING_BYTES: usize = 256 << 20;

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

    /// False if it can say only which suites there are.
    fn knows_tests(&self) -> bool {
        true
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
    pub resolvers: &'a Resolvers<'a>,
    /// `--suite`: a further spelling of every suite of this run.
    pub suite_alias: Option<&'a str>,
}

impl<'a> Lister<'a> {
    /// The suite as the manifest sees it: also matched by the name that `--suite` gives.
    pub fn named(&self, suite: &SuiteId) -> SuiteId {
        suite.also_named(self.suite_alias)
    }

    /// Whether the manifest skips this test on any of the machine's cards.
    pub fn withholds(&self, suite: &SuiteId, test: &(impl Named + ?Sized)) -> bool {
        match self.suite_alias {
            Some(_) => self.resolvers.withhold(&self.named(suite), test),
            None => self.resolvers.withhold(suite, test),
        }
    }

    /// The entries that skip tests of this suite on any of the machine's cards.
    pub fn skips_in(&self, suite: &SuiteId) -> Vec<&'a Entry> {
        let suite = self.named(suite);
        let skips = self.resolvers.skips().map(|(_, entry)| entry);
        skips.filter(|entry| entry.in_suite(&suite)).collect()
    }

    /// Runs a listing, and gives its output to `parse`, which must understand them.
    ///
    /// It is tried without the launcher first, which saves a wait in a queue.
    pub fn run<T>(&self, invocation: &Invocation, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let parse = |printed: &str, status| parse(printed).filter(|_| status == 0);
        self.run_warily(invocation, |_| false, parse)
    }

    /// As [`Self::run`], for a program that may ignore its arguments. It is
    /// ended at the first line that `starts_tests`. `parse` also gets its exit status.
    pub fn run_warily<T>(
        &self,
        invocation: &Invocation,
        starts_tests: impl Fn(&str) -> bool,
        parse: impl Fn(&str, i32) -> Option<T>,
    ) -> Result<T> {
        let environment = self.environment;
        let mut launched = environment.prepare(invocation, environment.all_cards());
        launched.set(guard::LISTING, "1");
        // A leak would fail the listing. The run finds it, and says whose it is.
        launched.surround("LSAN_OPTIONS", "", "detect_leaks=0");
        let direct = Some(launched.without_launcher()).filter(|_| !launched.launcher.is_empty());
        let mut failed = None;
        for attempt in direct.iter().chain([&launched]) {
            let (mut printed, mut has_begun) = (String::new(), false);
            let finished = run_watching(
                attempt,
                &environment.token,
                environment.start_limit,
                &mut |piece| {
                    if printed.len() > MAX_LISTING_BYTES {
                        return Then::Stop;
                    }
                    match piece {
                        Piece::Text(line) => {
                            has_begun |= starts_tests(line);
                            printed += line;
                        }
                        Piece::Frame { kind, .. } => has_begun |= *kind == guard::TRIPPED,
                    }
                    if has_begun { Then::Stop } else { Then::GoOn }
                },
            );
            if has_begun {
                let why = "it began to run its tests when it was asked to list them, so none \
                           could be withheld; its `main` must pass its arguments to the framework";
                return Err(Error::in_file(&invocation.program, why));
            }
            if printed.len() > MAX_LISTING_BYTES {
                let limit = size(MAX_LISTING_BYTES as u64);
                let why = format!(
                    "it printed more than the limit of {limit} when it was asked to list its tests"
                );
                return Err(Error::in_file(&invocation.program, why));
            }
            if let Ok(Termination::Status(status)) = finished.termination
                && let Some(parsed) = parse(&printed, status)
            {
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
}
