//! Runs that could not begin, as after a failed build or a crash in a listing.

use super::devices::device_name;
use super::order::Order;
use crate::names::{Named, SuiteId};
use crate::report::read::Report;

/// A run that could not begin, and whose work is still undone.
pub(crate) struct Unstarted<'r> {
    pub report: &'r Report,
    /// The suites that have not run since. It is empty if they are unknown.
    pub suites: Vec<&'r SuiteId>,
}

/// The runs that could not begin, and that no later run has made up for.
pub(crate) fn unstarted(order: &Order) -> Vec<Unstarted<'_>> {
    let mut open = Vec::new();
    for (place, report) in order.reports.iter().enumerate() {
        if report.began() {
            continue;
        }
        let later = later_runs(order, place);
        let mut suites: Vec<&SuiteId> = report.suites.keys().collect();
        suites.retain(|suite| !later.iter().any(|later| ran_suite(later, suite, report)));
        let is_made_up = match report.suites.is_empty() {
            true => later.iter().any(|later| ran_the_same(later, report)),
            false => suites.is_empty(),
        };
        if !is_made_up {
            open.push(Unstarted { report, suites });
        }
    }
    open
}

/// The newer runs that can stand in for the one at `place`: those on its host,
/// or on its device if it got as far as knowing that.
fn later_runs(order: &Order, place: usize) -> Vec<&Report> {
    let broken = &order.reports[place];
    let knows_device = !broken.run.machine.devices.is_empty();
    let device = device_name(broken);
    let is_on_host = |other: &Report| other.run.machine.host.name == broken.run.machine.host.name;
    let is_near = |other: &Report| match knows_device && other.began() {
        true => device_name(other) == device || (is_on_host(other) && !broken.is_real()),
        false => is_on_host(other),
    };
    let has_device = order
        .reports
        .iter()
        .any(|one| one.is_real() && is_on_host(one));
    // On a host with a real device, a simulated or skipped run makes up for
    // nothing. One that could not begin either blocks in its stead.
    let is_worthy =
        |other: &Report| !other.began() || other.is_real() || !(has_device || other.run.skipped);
    let newer = (0..place).filter(|other| order.replaces(*other, place));
    newer
        .map(|other| &order.reports[other])
        .filter(|other| is_near(other) && is_worthy(other))
        .collect()
}

/// Whether `later` ran as much of `suite` as `broken` was meant to.
fn ran_suite(later: &Report, suite: &SuiteId, broken: &Report) -> bool {
    let (new, old) = (&later.run, &broken.run);
    let is_as_wide = (new.filters.is_empty() || new.filters == old.filters)
        && (new.shard.is_none() || new.shard == old.shard || new.commit != old.commit);
    let stands_for = |other: &SuiteId| {
        suite.package.is_none() && other.spellings().any(|name| name == suite.name)
    };
    let has_it = later.suites.contains_key(suite) || later.suites.keys().any(stands_for);
    // Where the very same command now works without it, the suite is gone.
    let is_gone = later.began() && !old.command.is_empty() && new.command == old.command;
    (has_it || is_gone) && is_as_wide
}

/// Whether `later` did the work of `broken`, which does not know its suites.
fn ran_the_same(later: &Report, broken: &Report) -> bool {
    let command = &broken.run.command;
    let is_cargo = command.first().is_some_and(|tool| tool.ends_with("cargo"));
    // With no command either, nothing says what it was meant to run.
    command.is_empty()
        || later.run.command == *command
        || (is_cargo && later.run.workspace && later.ran_everything())
}
