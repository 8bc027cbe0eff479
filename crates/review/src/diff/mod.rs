//! `diff`: what a change to the manifest means, as opposed to which lines moved.
//!
//! `base` gets the earlier manifest from git. `entries` asks both manifests
//! about each pattern on each of the `devices`, and `meaning` says how the two
//! answers differ. `settings` compares `[run]` and `[[needs]]`. Each gives a
//! list of `change`s, which this file sorts and writes.
//!
//! An array of two is always before, then after.

mod base;
mod change;
mod devices;
mod entries;
mod meaning;
mod settings;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use model::error::Result;
use model::manifest::Manifest;
use model::report::read::Report;
use model::text::{count, some_of};
use serde::Serialize;

pub use base::manifest_at;
use change::Change;

use crate::page::Page;

#[derive(Serialize)]
pub struct Diff {
    version: u32,
    base: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// Sorted by kind.
    changes: Vec<Change>,
}

/// Compares the manifests. With reports, it also counts the tests concerned.
pub fn diff(base: base::Base, after: &Manifest, reports: &[Report]) -> Result<Diff> {
    let sides = [&base.manifest, after];
    let mut changes = entries::changes(sides, reports)?;
    changes.extend(settings::changes(sides));
    changes.sort_by(|a, b| (a.kind, &a.subject, &a.suite).cmp(&(b.kind, &b.subject, &b.suite)));
    Ok(Diff {
        version: 1,
        base: base.revision,
        note: base.note,
        changes,
    })
}

impl Diff {
    /// Writes a table for each kind of change, and a summary.
    pub fn write(&self, page: &mut Page) {
        if let Some(note) = &self.note {
            page.sentence(note);
        }
        for of_kind in self.changes.chunk_by(|a, b| a.kind == b.kind) {
            let head = ["what", "where", "before", "after"];
            page.heading(of_kind[0].kind.title());
            // The patterns of one entry change alike.
            let mut alike: IndexMap<_, Vec<&Change>> = IndexMap::new();
            for change in of_kind {
                let key = (&change.suite, &change.device_summary, change.difference());
                let setting = change.subject.starts_with('[').then_some(&change.subject);
                alike.entry((key, setting)).or_default().push(change);
            }
            page.table(head, alike.values().map(|changes| row(changes)));
        }
        page.sentence(&self.summary());
    }

    fn summary(&self) -> String {
        let base = &self.base;
        if self.changes.is_empty() {
            return format!("No change in what gates since {base}.");
        }
        let all = count(self.changes.len(), "change");
        let kinds = self.changes.iter().map(|change| change.kind);
        let weaker = kinds.filter(|kind| kind.weakens()).count();
        format!("Since {base}: {all}, of which {weaker} let more through.")
    }
}

fn row(changes: &[&Change]) -> [String; 4] {
    let change = changes[0];
    let mut what = some_of(changes.iter().map(|change| &change.subject), 3);
    if !change.suite.is_empty() {
        what += &format!(" in {}", change.suite);
    }
    if let Some(tests) = changes.iter().map(|change| change.tests).sum() {
        what += &format!(" ({})", count(tests, "test"));
    }
    [
        what,
        change.device_summary.clone(),
        change.before.clone(),
        change.after.clone(),
    ]
}
