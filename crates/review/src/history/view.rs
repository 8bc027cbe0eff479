//! A history in words, for the terminal and Markdown.

use std::time::Duration;

use model::text::{count, size, some_of};

use super::changes::{Change, History};
use super::trend::Trend;
use crate::page::Page;
use crate::runs::{short_commit, to_the_minute};

/// More tests than this that have not changed would bury those that have.
const MOST_UNCHANGED: usize = 10;

impl Trend {
    fn heading(self) -> &'static str {
        match self {
            Self::Regressed => "Regressed",
            Self::Flaky => "Flaky",
            Self::Slower => "Slower",
            Self::Hungrier => "Hungrier",
            Self::Failing => "Failing in every run",
            Self::Fixed => "Fixed",
        }
    }
}

impl Change {
    /// For a test with no one place at which it changed.
    fn short_row(&self) -> [String; 4] {
        let failed = format!("{} of {}", self.failed, self.attempts);
        [
            self.label.clone(),
            self.name.clone(),
            self.device.clone(),
            failed,
        ]
    }

    fn row(&self) -> [String; 6] {
        let [suite, name, device, failed] = self.short_row();
        let since = self.turn.since.as_deref().map(to_the_minute);
        let amount = self.step().unwrap_or(failed);
        [
            suite,
            name,
            device,
            amount,
            since.unwrap_or_default(),
            self.commits(),
        ]
    }

    /// Such as `12.0ms to 40.5ms`.
    fn step(&self) -> Option<String> {
        let [before, after] = [self.turn.before?, self.turn.after?].map(|value| match self.trend {
            Trend::Slower => format!("{:.1?}", Duration::from_micros(value)),
            _ => size(value),
        });
        Some(format!("{before} to {after}"))
    }

    /// The range that `git log` takes, with `?` for a run that names no commit.
    fn commits(&self) -> String {
        let turn = &self.turn;
        let old = turn.last_good.as_ref().or(turn.last_bad.as_ref());
        let new = turn.first_bad.as_ref().or(turn.first_good.as_ref());
        let [old, new] = [old, new].map(|commit| commit.map_or("?", |id| short_commit(id)));
        format!("{old}..{new}")
    }
}

impl History {
    pub fn write(&self, page: &mut Page) {
        let mut totals = Vec::new();
        for changes in self.tests.chunk_by(|a, b| a.trend == b.trend) {
            let trend = changes[0].trend;
            page.heading(trend.heading());
            let head = |amount| ["suite", "test", "device", amount, "since (UTC)", "commits"];
            let rows = changes.iter().map(Change::row);
            match trend {
                Trend::Regressed | Trend::Fixed => page.table(head("failed"), rows),
                Trend::Slower => page.table(head("time"), rows),
                Trend::Hungrier => page.table(head("peak memory"), rows),
                Trend::Failing if changes.len() > MOST_UNCHANGED => {
                    let names = some_of(changes.iter().map(|change| &change.name), 3);
                    page.sentence(&format!("{names}. The JSON has them all."));
                }
                Trend::Flaky | Trend::Failing => {
                    let rows = changes.iter().map(Change::short_row);
                    page.table(["suite", "test", "device", "failed"], rows);
                }
            }
            totals.push(format!("{} {trend}", changes.len()));
        }
        let warnings = self.warnings.iter().map(|text| format!("warning: {text}"));
        page.list(&Vec::from_iter(warnings));
        let found = match (self.examined, totals.is_empty()) {
            (0, _) => "no such test was found".into(),
            (_, true) => "nothing has changed, and nothing fails".into(),
            (_, false) => totals.join(", "),
        };
        page.sentence(&format!("In {}: {found}.", count(self.reports, "run")));
    }
}
