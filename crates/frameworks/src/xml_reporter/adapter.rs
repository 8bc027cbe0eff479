//! Starts some cases of a Catch2 or doctest program.

use std::collections::{HashMap, HashSet};

use model::error::Result;
use runner::batch::{Decoder, Protocol};
use runner::framework::{Adapter, Feed, Lister, Placement, Program, Test};
use runner::process::Invocation;

use super::decoder::{Dialect, END_MARKERS, PROTOCOL, XmlDecoder};
use crate::running::filter;

/// Escapes can double a name, and Linux takes 128 KiB in one argument.
const MOST_NAME_BYTES: usize = 60_000;

pub(crate) const TO_JUNIT: &str = "each process would overwrite the file; use --junit before `--`";
pub(crate) const OUR_REPORTER: &str =
    "gpu-expect reports the results; use --junit before `--` for a file";
pub(crate) const NO_TESTS: &str = "it runs no tests; give it to the program directly";

/// Writes the arguments that select some cases of one program.
pub(crate) trait CaseFilter {
    fn selecting(&self, tests: &[&str]) -> Vec<String>;
}

pub(crate) struct XmlAdapter<F> {
    pub dialect: &'static Dialect,
    pub filter: F,
    /// The arguments that ask for the reporter.
    pub running: &'static [&'static str],
    /// The arguments that only list the cases.
    pub listing: &'static [&'static str],
    /// The argument that gives the usual order of the cases, if one does.
    pub order: Option<String>,
    /// The argument that sorts them by name.
    pub order_by_name: &'static str,
    /// From [`namesakes`].
    pub namesakes: HashMap<String, usize>,
}

/// Both frameworks let cases share a name. A manifest could not tell them apart,
/// so they are one test. This gives the number of cases of each such test.
pub(crate) fn namesakes<'a>(cases: impl IntoIterator<Item = &'a String>) -> HashMap<String, usize> {
    let mut counts: HashMap<&String, usize> = HashMap::new();
    for name in cases {
        *counts.entry(name).or_default() += 1;
    }
    let shared = counts.into_iter().filter(|(_, cases)| *cases > 1);
    shared.map(|(name, cases)| (name.clone(), cases)).collect()
}

impl<F: CaseFilter> Adapter for XmlAdapter<F> {
    fn protocol(&self) -> Protocol {
        PROTOCOL
    }

    /// The tag that ends a case does not name it. If ranks were in different
    /// cases, nothing would say which had ended, so they get one at a time.
    fn feed(&self, launched: bool) -> Feed {
        Feed::Arguments(if launched { 0 } else { MOST_NAME_BYTES })
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: Placement) {
        // No other test may come between the cases of one name.
        let has_namesakes = tests.iter().any(|test| self.namesakes.contains_key(*test));
        let order = if has_namesakes {
            Some(self.order_by_name)
        } else {
            self.order.as_deref()
        };
        invocation.add_args(self.running);
        invocation.add_args(order);
        invocation.add_args(self.filter.selecting(tests));
    }

    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, _: Placement) {
        invocation.add_args(self.filter.selecting(&[test]));
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder + '_> {
        Box::new(XmlDecoder::new(self.dialect, &self.namesakes))
    }

    fn end_markers(&self) -> &[&str] {
        END_MARKERS
    }

    fn list_only(&self, invocation: &mut Invocation) {
        invocation.add_args(self.listing);
    }

    fn rerun_arguments(&self, tests: &[&str]) -> Vec<String> {
        self.filter.selecting(tests)
    }
}

/// Lists with the filters that will select the tests, before any starts.
///
/// `list` gives the cases that an invocation would run. This returns all that it gave.
pub(crate) fn check_filters(
    program: &Program,
    tests: &[Test],
    filter: &impl CaseFilter,
    lister: &Lister,
    list: impl Fn(Invocation) -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    let will_run = |test: &&Test| test.selected && test.ignored.is_none();
    let mut seen = HashSet::new();
    let (withheld, wanted): (Vec<&str>, Vec<&str>) = tests
        .iter()
        .filter(will_run)
        .map(|test| test.name.name.as_str())
        .filter(|name| seen.insert(*name))
        .partition(|name| lister.withholds(&program.suite, *name));

    // One test goes by itself, since a filter for all the tests shows nothing.
    // The withheld ones may yet run on another card.
    let (first, others) = wanted.split_at(wanted.len().min(1));
    let mut listed = Vec::new();
    for names in [first, others, &withheld] {
        for asked in filter::batches(names, MOST_NAME_BYTES) {
            let answer = list(
                program
                    .invocation
                    .clone()
                    .with_args(filter.selecting(asked)),
            )?;
            filter::check(program, asked, &answer)?;
            listed.extend(answer);
        }
    }
    Ok(listed)
}
