//! What readers have found, over any number of files.

use indexmap::IndexMap;

use crate::capture::Capture;
use crate::outcome::{Attempt, Outcome};
use crate::report::ErrorRecord;
use crate::text::count;

#[derive(Default)]
pub(crate) struct Gathered<'a> {
    pub suites: IndexMap<String, SuiteResults>,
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
pub(crate) struct SuiteResults {
    /// A name that comes again is another attempt.
    pub tests: IndexMap<String, Vec<Attempt>>,
    /// The source shows that it has more tests than these.
    pub partial: bool,
}

impl Gathered<'_> {
    /// An empty name stands for the default suite.
    pub(crate) fn suite(&mut self, name: &str) -> &mut SuiteResults {
        let name = if name.is_empty() {
            &self.default_suite
        } else {
            name
        };
        let index = self.suites.get_index_of(name).unwrap_or_else(|| {
            self.suites
                .insert_full(name.to_owned(), SuiteResults::default())
                .0
        });
        &mut self.suites[index]
    }

    /// A failure with no message of its own gets the output for one.
    pub(crate) fn add(&mut self, suite: &str, name: String, mut attempt: Attempt) {
        let output = std::mem::take(&mut attempt.output);
        if attempt.outcome != Outcome::Pass || self.keeps_all_output {
            let fallback = attempt.message.trim().is_empty() && attempt.outcome.is_failure();
            attempt.message = Capture::ends_of(
                if fallback { &output } else { &attempt.message }
                    .trim()
                    .to_owned(),
            );
            attempt.output = Capture::ends_of(output);
        } else if let Some(sign) = self.skip_output.iter().find(|sign| output.contains(**sign)) {
            attempt = Attempt::passed_printing(sign, self.required);
        }
        let attempts = self
            .suite(suite)
            .tests
            .entry(name)
            .or_insert_with(|| Vec::with_capacity(1));
        attempts.push(attempt);
    }

    pub(crate) fn error(
        &mut self,
        suite: &str,
        message: impl Into<String>,
        output: impl Into<String>,
    ) {
        let suite = if suite.is_empty() {
            &self.default_suite
        } else {
            suite
        };
        self.errors.push(ErrorRecord::new(suite, message, output));
    }

    /// A run of `announced` tests stops after `reported` of them, with no summary.
    pub(crate) fn broke_off(
        &mut self,
        suite: &str,
        announced: usize,
        reported: usize,
        crashed: bool,
    ) {
        match announced.saturating_sub(reported) {
            // The crash is the whole story, and has its own verdict.
            0 if crashed => {}
            0 => self.error(
                suite,
                "the results are cut off, or the process died, before the summary",
                "",
            ),
            left => {
                self.suite(suite).partial = true;
                let cause = if crashed {
                    "the process died"
                } else {
                    "the results are cut off, or the process died"
                };
                self.error(
                    suite,
                    format!(
                        "{left} of {} never reported: {cause}",
                        count(announced, "test")
                    ),
                    "",
                );
            }
        }
    }

    pub(crate) fn unnamed(&mut self, suite: &str, total: usize, named: usize, advice: &str) {
        self.suite(suite).partial = true;
        self.error(
            suite,
            format!(
                "its totals show {}, and it names {named}{advice}",
                count(total, "test")
            ),
            "",
        );
    }
}

pub(crate) fn attempt(outcome: Outcome, message: impl Into<String>, output: String) -> Attempt {
    Attempt {
        output,
        ..Attempt::new(outcome, message)
    }
}
