//! `diff`: what a change to the manifest means, as opposed to which lines moved.

mod base;
mod entries;
mod meaning;
mod places;
mod settings;

use serde::Serialize;

pub(crate) use base::manifest_at;

use super::page::Page;
use crate::error::Result;
use crate::manifest::Manifest;
use crate::report::read::Report;
use crate::text::{Word, count, words};

words! {
    pub(crate) enum Kind as "kind of change" {
        StopsGating = "stops-gating",
        MessageLoosened = "message-loosened",
        OutcomeChanged = "outcome-changed",
        DeadlinePushedBack = "deadline-pushed-back",
        GateWeakened = "gate-weakened",
        StartsGating = "starts-gating",
        Tightened = "tightened",
        Other = "other",
    }
}

impl Kind {
    fn title(self) -> &'static str {
        match self {
            Self::StopsGating => "Stops gating",
            Self::MessageLoosened => "Message loosened",
            Self::OutcomeChanged => "Another outcome is accepted",
            Self::DeadlinePushedBack => "Deadline pushed back",
            Self::GateWeakened => "Gate weakened",
            Self::StartsGating => "Starts gating",
            Self::Tightened => "Tightened",
            Self::Other => "Other changes",
        }
    }

    fn weakens(self) -> bool {
        self < Self::StartsGating
    }
}

#[derive(Serialize)]
pub(crate) struct Change {
    kind: Kind,
    /// A test's name or pattern, or a setting.
    subject: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    suite: String,
    /// Empty for a setting.
    devices: Vec<String>,
    before: String,
    after: String,
    /// With reports: how many real tests it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<usize>,
    /// The devices in a few words.
    #[serde(skip)]
    place: String,
}

impl Change {
    fn of_setting(kind: Kind, subject: String, before: String, after: String) -> Self {
        Self {
            kind,
            subject,
            suite: String::new(),
            devices: Vec::new(),
            before,
            after,
            tests: None,
            place: String::new(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Diff {
    version: u32,
    base: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    changes: Vec<Change>,
}

pub(crate) fn diff(base: base::Base, after: &Manifest, reports: &[Report]) -> Result<Diff> {
    let before = &base.manifest;
    let mut changes = entries::changes(before, after, reports)?;
    changes.extend(settings::changes(before, after));
    changes.sort_by(|a, b| (a.kind, &a.subject, &a.suite).cmp(&(b.kind, &b.subject, &b.suite)));
    Ok(Diff {
        version: 1,
        base: base.revision,
        note: base.note,
        changes,
    })
}

impl Diff {
    pub(crate) fn write(&self, page: &mut Page) {
        self.note.iter().for_each(|note| page.sentence(note));
        for kind in Kind::ALL
            .iter()
            .filter(|kind| self.changes.iter().any(|change| change.kind == **kind))
        {
            let row = |change: &Change| {
                let suite = if change.suite.is_empty() {
                    String::new()
                } else {
                    format!(" in {}", change.suite)
                };
                let tests = change
                    .tests
                    .map(|tests| format!(" ({})", count(tests, "test")))
                    .unwrap_or_default();
                [
                    format!("{}{suite}{tests}", change.subject),
                    change.place.clone(),
                    change.before.clone(),
                    change.after.clone(),
                ]
            };
            page.heading(kind.title());
            page.table(
                ["what", "where", "before", "after"],
                self.changes
                    .iter()
                    .filter(|change| change.kind == *kind)
                    .map(row),
            );
        }
        let weaker = self
            .changes
            .iter()
            .filter(|change| change.kind.weakens())
            .count();
        page.sentence(&match self.changes.len() {
            0 => format!("No change in what gates since {}.", self.base),
            all => format!(
                "Since {}: {}, of which {weaker} let more through.",
                self.base,
                count(all, "change")
            ),
        });
    }
}
