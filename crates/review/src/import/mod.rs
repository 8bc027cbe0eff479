//! `import`: turns an existing exclusion list into a `skip` entry.
//!
//! `list` finds what each line of the file excludes, and `forms` turns that
//! into patterns that mean exactly the same, or says why none can. This file
//! adds the patterns to the manifest's text.

mod forms;
mod list;

use std::collections::{BTreeSet, HashSet};

use model::error::Result;
use model::manifest::{Entry, Manifest, OutcomeKey, Pattern, one_or_list};
use model::outcome::Outcome;
use model::text::toml_string;

use crate::update::{Tracking, append};

/// Where the imported tests are to be withheld.
pub struct Scope {
    pub keys: BTreeSet<OutcomeKey>,
    pub suite: Option<Pattern>,
}

pub struct Import {
    /// The manifest's new text.
    pub text: String,
    /// How many patterns were added.
    pub added: usize,
    /// How many were withheld already.
    pub known: usize,
    /// What could not be carried over.
    pub left: Vec<list::Left>,
}

/// Adds one entry for all that `list`, the text of an exclusion list, excludes.
pub fn import(
    manifest: &Manifest,
    list: &str,
    scope: &Scope,
    tracking: &Tracking,
) -> Result<Import> {
    let list::Exclusions { mut patterns, left } = list::read(list);
    let mut seen = HashSet::new();
    patterns.retain(|pattern| seen.insert(pattern.clone()));

    let entries = manifest.entries_by_pattern();
    patterns.retain(|pattern| {
        let listing = entries.get(pattern);
        !listing.is_some_and(|entries| scope.is_withheld_by(entries))
    });

    let mut text = manifest.source.text.clone();
    if !patterns.is_empty() {
        text = append(&text, &[scope.entry(&patterns) + &tracking.to_toml()]);
        // What is written must open again.
        Manifest::parse(&manifest.source.path, &text)?;
    }
    Ok(Import {
        text,
        added: patterns.len(),
        known: seen.len() - patterns.len(),
        left,
    })
}

impl Scope {
    /// The text of the entry, without its reason.
    fn entry(&self, patterns: &[Pattern]) -> String {
        let tests = one_or_list(patterns.iter().map(Pattern::as_str));
        let mut text = format!("[[expect]]\ntest = {tests}\n");
        if let Some(suite) = &self.suite {
            text += &format!("suite = {}\n", toml_string(suite.as_str()));
        }
        for key in &self.keys {
            text += &format!("{key} = \"skip\"\n");
        }
        text
    }

    /// Whether one of these entries says `skip` in all of this scope.
    fn is_withheld_by(&self, entries: &[&Entry]) -> bool {
        let covers_suite = |entry: &Entry| {
            let suite = entry.suite.as_deref();
            suite.is_none() || suite == self.suite.as_ref()
        };
        let skips_on = |entry: &Entry, key: OutcomeKey| {
            let outcomes = entry.on(key.model());
            outcomes.is_some_and(|outcomes| outcomes.has(Outcome::Skip))
        };
        let everywhere = self.keys.contains(&OutcomeKey::All);
        let mut wanted = OutcomeKey::every().filter(|key| everywhere || self.keys.contains(key));
        wanted.all(|key| {
            let mut unconditional = entries.iter().filter(|entry| entry.conditions().is_none());
            unconditional.any(|entry| covers_suite(entry) && skips_on(entry, key))
        })
    }
}
