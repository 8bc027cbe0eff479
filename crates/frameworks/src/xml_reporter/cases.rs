//! What both frameworks need to know of a program's cases to run them.

use std::collections::{HashMap, HashSet};

use model::error::{Error, Result};
use runner::framework::{Decoder, Feed, Lister, Program, Test};

use super::decoder::{Dialect, XmlDecoder};

/// Escapes can double a name, and Linux takes 128 KiB in one argument.
const MOST_NAME_BYTES: usize = 60_000;

pub struct Cases {
    dialect: &'static Dialect,
    /// Both frameworks let cases share a name. A manifest could not tell them
    /// apart, so they are one test. This has the number of cases of each.
    namesakes: HashMap<String, usize>,
}

impl Cases {
    /// `names` has the name of each case that the filters let through.
    pub fn new<'a>(dialect: &'static Dialect, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for name in names {
            *counts.entry(name).or_default() += 1;
        }
        let shared = counts.into_iter().filter(|(_, cases)| *cases > 1);
        Self {
            dialect,
            namesakes: shared.map(|(name, cases)| (name.into(), cases)).collect(),
        }
    }

    /// Whether one of these tests is several cases. They must then run in order
    /// of name, so that no other test comes between them.
    pub fn has_namesakes(&self, tests: &[&str]) -> bool {
        tests.iter().any(|test| self.namesakes.contains_key(*test))
    }

    /// The tag that ends a case does not name it. If ranks were in different
    /// cases, nothing would say which had ended, so they get one at a time.
    pub fn feed(&self, launched: bool) -> Feed {
        Feed::Arguments(if launched { 0 } else { MOST_NAME_BYTES })
    }

    pub fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(XmlDecoder::new(self.dialect, &self.namesakes))
    }
}

/// The refusal of a program in which one test cannot run without another.
pub fn inseparable(program: &Program, name: &str, other: &str) -> Error {
    let why = format!("no filter selects `{name}` without `{other}`; rename one of them");
    Error::in_file(&program.invocation.program, why)
}

/// Lists with the filters that will select the tests, before any starts.
///
/// `list` gives the cases that the program takes the filter for some tests to
/// mean. This returns all that it gave.
pub fn check_filters(
    program: &Program,
    tests: &[Test],
    lister: &Lister,
    list: impl Fn(&[&str]) -> Result<Vec<String>>,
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
    for asked in [first, others, &withheld].into_iter().flat_map(batches) {
        let answer = list(asked)?;
        if let Some(difference) = difference(asked, &answer) {
            let why = format!(
                "the filter for its tests {difference}, so a test could start unasked or \
                 never; its `main` must keep a filter that is given, and add none"
            );
            return Err(Error::in_file(&program.invocation.program, why));
        }
        listed.extend(answer);
    }
    Ok(listed)
}

/// Cuts the names into as many as one process is given.
fn batches<'a>(names: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    let mut rest = names;
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rest.iter().take_while(|name| {
            bytes += name.len() + "\"\",".len();
            bytes < MOST_NAME_BYTES
        });
        let length = fitting.count().max(1);
        rest.split_off(..length)
    })
}

fn difference(asked: &[&str], answer: &[String]) -> Option<String> {
    let wanted: HashSet<&str> = asked.iter().copied().collect();
    let given: HashSet<&str> = answer.iter().map(String::as_str).collect();
    if let Some(extra) = answer.iter().find(|name| !wanted.contains(name.as_str())) {
        return Some(format!("also selects `{extra}`"));
    }
    let absent = asked.iter().find(|name| !given.contains(*name))?;
    Some(format!("does not select `{absent}`"))
}
