//! `import`: turns an existing exclusion list into entries.
//!
//! `list` finds what each line of the file excludes, and `forms` turns that
//! into patterns that mean exactly the same, or says why none can. This file
//! adds the patterns to the manifest's text.

mod forms;
mod list;

pub use list::FORMS;

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use model::error::{Error, Result};
use model::manifest::{Entry, Manifest, OutcomeKey, Pattern, one_or_list};
use model::outcome::Outcome;
use model::text::{clip, toml_string};

use crate::update::{Tracking, append};
use forms::Excluded;

/// Where the imported tests diverge.
pub struct Scope {
    /// For those whose own lines give none.
    pub outcome: Outcome,
    pub keys: BTreeSet<OutcomeKey>,
    pub suite: Option<Pattern>,
}

pub struct Import {
    /// The manifest's new text.
    pub text: String,
    /// How many patterns were added.
    pub added: usize,
    /// How many had such an entry already.
    pub known: usize,
    /// What could not be carried over.
    pub left: Vec<list::Left>,
}

/// Adds an entry for each outcome and reason of all that `list`, the text of an exclusion list, excludes.
pub fn import(
    manifest: &Manifest,
    list: &str,
    scope: &Scope,
    tracking: &Tracking,
) -> Result<Import> {
    let list::Exclusions { mut tests, left } = list::read(list).map_err(|first| {
        let (line, text) = (first.line, clip(&first.text, 60));
        Error::Input(format!(
            "nothing was imported, since line {line} is no test's name: `{text}`\n{FORMS}"
        ))
    })?;
    // Of a name that is listed twice, a skip must be the one that stays.
    let is_skip = |test: &Excluded| test.outcome.unwrap_or(scope.outcome) == Outcome::Skip;
    let skips = tests.iter().filter(|test| is_skip(test));
    let skipped: HashSet<Pattern> = skips.map(|test| test.pattern.clone()).collect();
    tests.retain(|test| is_skip(test) || !skipped.contains(&test.pattern));
    let mut seen = HashSet::new();
    tests.retain(|test| seen.insert(test.pattern.clone()));

    let entries = manifest.entries_by_pattern();
    let (mut groups, mut added) = (IndexMap::<_, Vec<_>>::new(), 0);
    for test in tests {
        let outcome = test.outcome.unwrap_or(scope.outcome);
        let listing = entries.get(&test.pattern);
        if !listing.is_some_and(|entries| scope.is_expected_by(entries, outcome)) {
            groups
                .entry((outcome, test.reason))
                .or_default()
                .push(test.pattern);
            added += 1;
        }
    }

    let mut text = manifest.source.text.clone();
    if added > 0 {
        let entry = |((outcome, own_reason), patterns): ((_, Option<String>), Vec<_>)| {
            let mut tracking = tracking.clone();
            tracking
                .reason
                .extend(own_reason.map(|reason| format!(" ({reason})")));
            scope.entry(&patterns, outcome) + &tracking.to_toml()
        };
        text = append(&text, &Vec::from_iter(groups.into_iter().map(entry)));
        // What is written must open again.
        Manifest::parse(&manifest.source.path, &text)?;
    }
    Ok(Import {
        text,
        added,
        known: seen.len() - added,
        left,
    })
}

impl Scope {
    /// The text of the entry, without its reason.
    fn entry(&self, patterns: &[Pattern], outcome: Outcome) -> String {
        let tests = one_or_list(patterns.iter().map(Pattern::as_str));
        let mut text = format!("[[expect]]\ntest = {tests}\n");
        if let Some(suite) = &self.suite {
            text += &format!("suite = {}\n", toml_string(suite.as_str()));
        }
        for key in &self.keys {
            text += &format!("{key} = \"{outcome}\"\n");
        }
        text
    }

    /// Whether one of these entries gives the outcome in all of this scope.
    fn is_expected_by(&self, entries: &[&Entry], outcome: Outcome) -> bool {
        let covers_suite = |entry: &Entry| {
            let suite = entry.suite.as_deref();
            suite.is_none() || suite == self.suite.as_ref()
        };
        let expects_on = |entry: &Entry, key: OutcomeKey| {
            let outcomes = entry.on(key.model());
            outcomes.is_some_and(|outcomes| outcomes.has(outcome))
        };
        let everywhere = self.keys.contains(&OutcomeKey::All);
        let mut wanted = OutcomeKey::every().filter(|key| everywhere || self.keys.contains(key));
        wanted.all(|key| {
            let mut unconditional = entries.iter().filter(|entry| entry.conditions().is_none());
            unconditional.any(|entry| covers_suite(entry) && expects_on(entry, key))
        })
    }
}
