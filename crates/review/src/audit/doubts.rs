//! Reasons to doubt that the results which stand tell the whole story.

use std::collections::BTreeSet;

use model::manifest::Manifest;
use model::names::{Named, SuiteId};
use model::text::some_of;

use crate::runs::{Order, Standing, TestStanding, device_name, short_commit};

/// A warning.
pub(super) struct Doubt {
    pub message: String,
    /// The device whose run must be repeated under `--strict`, if any must.
    pub blocks: Option<String>,
}

/// Gathers doubts while the audit goes through suites and their tests.
pub(super) struct Doubts<'a> {
    manifest: &'a Manifest,
    order: &'a Order,
    list: Vec<Doubt>,
    /// The reports that count.
    used: BTreeSet<usize>,
    /// The suites that have a run which counts.
    suites: Vec<SuiteId>,
    /// In the suite at hand: failed tests that a newer run leaves out.
    left_out: BTreeSet<&'a str>,
    /// In the suite at hand: tests that only a commit after this one has mended.
    mended_later: BTreeSet<&'a str>,
}

impl<'a> Doubts<'a> {
    pub(super) fn new(manifest: &'a Manifest, order: &'a Order) -> Self {
        Self {
            manifest,
            order,
            list: Vec::new(),
            used: BTreeSet::new(),
            suites: Vec::new(),
            left_out: BTreeSet::new(),
            mended_later: BTreeSet::new(),
        }
    }

    fn add(&mut self, message: String, blocks: Option<&str>) {
        let blocks = blocks.map(String::from);
        self.list.push(Doubt { message, blocks });
    }

    pub(super) fn test(&mut self, test: &TestStanding<'a>) {
        let name = test.history[0].stored.test.name();
        if test.is_left_out {
            self.left_out.insert(name);
        }
        let mut at_head = test.history.iter().filter(|one| {
            let is_evidence = one.shows_something() && !one.stored.report.run.rerun;
            is_evidence && self.order.is_checked_out(one.stored.place)
        });
        let is_red_now = test.results().any(|one| one.verdict.is_red());
        let is_ahead = !self.order.is_checked_out(0);
        if is_ahead && !is_red_now && at_head.next().is_some_and(|one| one.verdict.is_red()) {
            self.mended_later.insert(name);
        }
    }

    /// Tells what the tests since the last call have shown. `id` is `None` if
    /// no run of the suite counts.
    pub(super) fn end_suite(&mut self, device: &str, suite: &str, id: Option<&SuiteId>) {
        self.suites.extend(id.cloned());
        let left_out = std::mem::take(&mut self.left_out);
        if !left_out.is_empty() {
            let message = format!(
                "{} failed in an older run of {suite} on {device}, and the newest run does \
                 not run it; if the reports are parts of one run, give them --shard",
                some_of(left_out, 5)
            );
            self.add(message, Some(device));
        }
        let mended_later = std::mem::take(&mut self.mended_later);
        if !mended_later.is_empty() {
            let message = format!(
                "{} of {suite} is red on {device} at the commit that is checked out, \
                 and only a later commit clears it",
                some_of(mended_later, 5)
            );
            self.add(message, Some(device));
        }
    }

    /// Doubts a suite that was skipped, or that has had only filtered runs.
    pub(super) fn partial_run(
        &mut self,
        device: &str,
        suite: &Standing,
        label: &str,
        is_partial: bool,
    ) {
        let message = if self.order.run(suite.newest()).skipped {
            format!("{label} was skipped on a machine with no device")
        } else if is_partial {
            format!(
                "{label} has no full run on {device}, \
                 so min-passed and orphans are not checked there"
            )
        } else {
            return;
        };
        let mut gates = self.manifest.min_passed();
        let is_gated = gates.any(|(suites, _)| suites.matches_suite(suite.id()));
        self.add(message, is_gated.then_some(device));
    }

    pub(super) fn note_reports(&mut self, places: impl IntoIterator<Item = usize>) {
        self.used.extend(places);
    }

    pub(super) fn finish(mut self) -> Vec<Doubt> {
        if let Some(message) = self.commits() {
            let blocks = None;
            self.list.insert(0, Doubt { message, blocks });
        }
        for (place, report) in self.order.reports.iter().enumerate() {
            if self.order.has_bad_time(place) {
                let (path, time) = (report.path.display(), &report.run.time);
                let message = format!(
                    "{path} is dated `{time}`, which is not in the past; \
                     check the clock of {}",
                    report
                        .run
                        .machine
                        .host
                        .name
                        .clone()
                        .unwrap_or_else(|| device_name(report))
                );
                self.add(message, None);
            }
        }
        for (suites, _) in self.manifest.min_passed() {
            let has_run = self.suites.iter().any(|id| suites.matches_suite(id));
            if !has_run && !self.order.reports.is_empty() {
                let pattern = &suites.value;
                let message =
                    format!("min-passed names `{pattern}`, and no report holds a run of it");
                self.add(message, Some("any device"));
            }
        }
        self.list
    }

    /// Doubts runs that are not all of the commit that is checked out.
    fn commits(&self) -> Option<String> {
        let commit_of = |place: &usize| self.order.run(*place).commit.as_deref();
        let commits: BTreeSet<&str> = self.used.iter().filter_map(commit_of).collect();
        let listed = some_of(commits.iter().map(|commit| short_commit(commit)), 6);
        if commits.len() > 1 {
            return Some(format!(
                "the newest runs come from different commits: {listed}"
            ));
        }
        let head = self.order.head.as_deref()?;
        (*commits.first()? != head).then(|| {
            let head = short_commit(head);
            format!("the newest runs come from the commit {listed}, and {head} is checked out")
        })
    }
}
