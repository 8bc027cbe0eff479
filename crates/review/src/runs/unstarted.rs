//! Runs that could not begin, as after a failed build or a crash in a listing.

use std::collections::{BTreeSet, HashSet};

use model::names::{Named, SuiteId};
use model::report::read::Report;

use super::devices::device_name;
use super::order::Order;

/// A run that could not begin, and whose work is still undone.
pub struct Unstarted<'r> {
    pub report: &'r Report,
    /// The suites that have not run since. It is empty if they are unknown.
    pub suites: Vec<&'r SuiteId>,
}

/// Where the reports show real devices, as seen from a run that could not begin.
#[derive(Clone, Copy, PartialEq)]
enum RealDevices {
    None,
    Elsewhere,
    OnItsHost,
}

/// The runs that could not begin, and that no later run has made up for.
pub fn unstarted(order: &Order) -> Vec<Unstarted<'_>> {
    let real = order.reports.iter().filter(|report| report.is_real());
    let hosts_with_devices: HashSet<_> = real.map(host_of).collect();
    let mut open = Vec::new();
    for (place, report) in order.reports.iter().enumerate() {
        if report.began() {
            continue;
        }
        let devices = if hosts_with_devices.is_empty() {
            RealDevices::None
        } else if hosts_with_devices.contains(&host_of(report)) {
            RealDevices::OnItsHost
        } else {
            RealDevices::Elsewhere
        };
        let newer = (0..place)
            .rev()
            .filter(|other| order.is_newer(*other, place));
        let later = newer
            .map(|other| &order.reports[other])
            .filter(|later| can_stand_in(later, report, devices));
        let mut suites: Vec<&SuiteId> = report.suites.keys().collect();
        suites.retain(|suite| !later.clone().any(|later| ran_suite(later, suite, report)));
        let is_made_up = match report.suites.is_empty() {
            true => later.clone().any(|later| ran_the_same(later, report)),
            false => suites.is_empty(),
        };
        if !is_made_up {
            open.push(Unstarted { report, suites });
        }
    }
    open
}

fn host_of(report: &Report) -> Option<&str> {
    report.run.machine.host.name.as_deref()
}

/// Whether `later` ran where `broken` was meant to: on its device if it got as
/// far as knowing a real one, and else on its host, with its labels.
fn can_stand_in(later: &Report, broken: &Report, devices: RealDevices) -> bool {
    let labels = |report: &Report| -> BTreeSet<String> {
        report
            .run
            .labels
            .iter()
            .map(|label| label.to_lowercase())
            .collect()
    };
    // The simulator names no host. Where all is simulated, it hides no real failure.
    let may_be_its_host = later.run.simulated && devices == RealDevices::None;
    let is_on_host =
        (host_of(later) == host_of(broken) || may_be_its_host) && labels(later) == labels(broken);
    let knows_device = !broken.run.machine.devices.is_empty();
    let is_on_device = knows_device && device_name(later) == device_name(broken);
    if later.run.rerun && !broken.run.rerun {
        return false;
    }
    // One that could not begin either blocks in its stead.
    if !later.began() {
        return is_on_host && (is_on_device || !knows_device);
    }
    // On a host with a real device, a simulated or skipped run makes up for nothing.
    let is_worthy = later.is_real() || !(devices == RealDevices::OnItsHost || later.run.skipped);
    is_worthy && (is_on_device || (is_on_host && !broken.is_real()))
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
