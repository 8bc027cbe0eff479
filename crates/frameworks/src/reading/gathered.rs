//! What readers have found, over any number of files.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use indexmap::map::MutableKeys;
use indexmap::{Equivalent, IndexMap};
use model::capture::Capture;
use model::names::{SuiteId, TestName};
use model::outcome::{Attempt, Outcome};
use model::report::ErrorRecord;
use model::text::count;

#[derive(Default)]
pub struct Gathered<'a> {
    pub suites: IndexMap<SuiteId, SuiteResults>,
    pub errors: Vec<ErrorRecord>,
    pub warnings: Vec<String>,
    /// The suite of tests whose file does not name one.
    pub default_suite: String,
    /// `skip-output`, and whether `--require` is given.
    pub skip_output: Vec<&'a str>,
    pub required: bool,
    /// Passing tests keep their output, for another `Gathered` to look through.
    pub keeps_all_output: bool,
}

#[derive(Default)]
pub struct SuiteResults {
    /// A name that comes again is another attempt.
    pub tests: IndexMap<String, Vec<Attempt>>,
    /// The aliases and holders of those tests that have any, by their index in `tests`.
    pub details: HashMap<usize, TestName>,
    /// The source shows that it has more tests than these.
    pub partial: bool,
}

impl SuiteResults {
    /// Takes out every test, with its spellings.
    pub fn take_tests(&mut self) -> impl Iterator<Item = (TestName, Vec<Attempt>)> + use<> {
        let mut details = std::mem::take(&mut self.details);
        let tests = std::mem::take(&mut self.tests).into_iter().enumerate();
        tests.map(move |(index, (name, attempts))| {
            let details = details.remove(&index).unwrap_or_default();
            (TestName { name, ..details }, attempts)
        })
    }
}

/// Names a suite, without a copy of its name for each test.
#[derive(Clone, Copy)]
pub struct SuiteKey<'a> {
    /// Empty for the default suite.
    pub name: &'a str,
    pub package: Option<&'a str>,
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for SuiteKey<'a> {
    fn from(name: &'a T) -> Self {
        Self {
            name: name.as_ref(),
            package: None,
        }
    }
}

/// As [`SuiteId`] hashes itself.
impl Hash for SuiteKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, self.package).hash(state);
    }
}

impl Equivalent<SuiteId> for SuiteKey<'_> {
    fn equivalent(&self, id: &SuiteId) -> bool {
        self.name == id.name && self.package == id.package.as_deref()
    }
}

/// Where an attempt has been put.
#[derive(Clone, Copy)]
pub struct AttemptId {
    suite: usize,
    pub test: usize,
    pub attempt: usize,
}

impl Gathered<'_> {
    pub fn suite<'k>(&mut self, key: impl Into<SuiteKey<'k>>) -> &mut SuiteResults {
        let index = self.suite_index(key.into());
        &mut self.suites[index]
    }

    pub fn add_suite_alias(&mut self, suite: &str, alias: &str) {
        let index = self.suite_index(suite.into());
        if let Some((id, _)) = self.suites.get_index_mut2(index) {
            id.add_alias(alias);
        }
    }

    fn suite_index(&mut self, key: SuiteKey) -> usize {
        let name = match key.name {
            "" => &self.default_suite,
            name => name,
        };
        let package = key.package;
        let known = self.suites.get_index_of(&SuiteKey { name, package });
        known.unwrap_or_else(|| {
            let id = SuiteId::in_package(name, package);
            self.suites.insert_full(id, SuiteResults::default()).0
        })
    }

    pub fn add<'k>(
        &mut self,
        suite: impl Into<SuiteKey<'k>>,
        name: String,
        attempt: Attempt,
    ) -> AttemptId {
        let attempt = self.trimmed(attempt);
        let suite = self.suite_index(suite.into());
        let entry = self.suites[suite].tests.entry(name);
        let test = entry.index();
        let attempts = entry.or_insert_with(|| Vec::with_capacity(1));
        attempts.push(attempt);
        AttemptId {
            suite,
            test,
            attempt: attempts.len() - 1,
        }
    }

    /// Keeps only the text that matters. A failure with no message of its own
    /// gets the output for one.
    fn trimmed(&self, mut attempt: Attempt) -> Attempt {
        let output = std::mem::take(&mut attempt.output);
        if attempt.outcome == Outcome::Pass && !self.keeps_all_output {
            let sign = self.skip_output.iter().find(|sign| output.contains(**sign));
            return sign.map_or(attempt, |sign| {
                Attempt::passed_printing(sign, self.required)
            });
        }
        let message = match attempt.message.trim() {
            "" if attempt.outcome.is_failure() => output.trim(),
            message => message,
        };
        attempt.message = Capture::ends_of(message.to_owned());
        attempt.output = Capture::ends_of(output);
        attempt
    }

    /// Gives the test another spelling.
    pub fn add_alias(&mut self, id: AttemptId, alias: String) {
        let details = self.suites[id.suite].details.entry(id.test);
        details.or_default().add_alias(alias);
    }

    /// Says what holds the test. A pass goes without, to save memory.
    pub fn set_holders(&mut self, id: AttemptId, holders: impl FnOnce() -> Vec<String>) {
        if self.attempts(id)[id.attempt].outcome != Outcome::Pass {
            self.suites[id.suite]
                .details
                .entry(id.test)
                .or_default()
                .held_by = holders();
        }
    }

    /// All the attempts of the test.
    pub fn attempts(&mut self, id: AttemptId) -> &mut [Attempt] {
        &mut self.suites[id.suite].tests[id.test]
    }

    /// Adds an error that has no test to blame. An empty `suite` is the default.
    pub fn error(&mut self, suite: &str, message: impl Into<String>, output: impl Into<String>) {
        let suite = match suite {
            "" => &self.default_suite,
            suite => suite,
        };
        self.errors.push(ErrorRecord::new(suite, message, output));
    }

    /// As [`Self::error`], where the cause has also kept tests from running.
    pub fn cut_short(
        &mut self,
        suite: &str,
        message: impl Into<String>,
        output: impl Into<String>,
    ) {
        self.suite(suite).partial = true;
        self.error(suite, message, output);
    }

    /// A run of `announced` tests stops after `reported` of them, with no summary.
    pub fn broke_off(&mut self, suite: &str, announced: usize, reported: usize, crashed: bool) {
        let cause = if crashed {
            "the process died"
        } else {
            "the results are cut off, or the process died"
        };
        match announced.saturating_sub(reported) {
            // The crash is the whole story, and has its own verdict.
            0 if crashed => {}
            0 => self.error(suite, format!("{cause}, before the summary"), ""),
            left => {
                let all = count(announced, "test");
                self.cut_short(
                    suite,
                    format!("{left} of {all} never reported: {cause}"),
                    "",
                );
            }
        }
    }

    /// A run's totals count more tests than it names.
    pub fn unnamed(&mut self, suite: &str, total: usize, named: usize, advice: &str) {
        let total = count(total, "test");
        let message = format!("its totals show {total}, and it names {named}{advice}");
        self.cut_short(suite, message, "");
    }
}

pub fn attempt(outcome: Outcome, message: impl Into<String>, output: String) -> Attempt {
    Attempt {
        output,
        ..Attempt::new(outcome, message)
    }
}
