//! `lint`: is the manifest sound?
//!
//! Loading has already refused what cannot be read. The checks here need more
//! than one table, or the devices, or reports:
//!
//! - this file checks the settings, and each entry by itself;
//! - `overlaps` checks entries against each other;
//! - `unused` checks the patterns against the tests in reports.

mod overlaps;
mod unused;

use std::collections::{BTreeMap, HashSet};

use model::device::{Device, Machine};
use model::error::Result;
use model::finding::{Finding, Findings};
use model::manifest::{Entry, EntryId, Manifest, Milestone, NoDevice, Resolver, today};
use model::report::read::Report;
use model::text::is_unusual_space;
use toml::value::Date;

use crate::targets::{self, NamedMachine, Setup, reported};

/// Runs every check. `milestone` is the one being cut, if any.
pub fn lint(
    manifest: &Manifest,
    reports: &[Report],
    milestone: Option<&Milestone>,
) -> Result<Findings> {
    let machines = targets::machines(manifest)?;
    let mut setups = targets::setups(&machines, &[manifest]);
    let declared_setups = setups.len();
    setups.extend(reported_setups(reports));
    let resolvers = targets::resolvers(manifest, &setups)?;

    let mut findings = clashing_slots(manifest, &machines);
    findings.extend(unknown_simulated_device(manifest));
    findings.extend(partial_names(manifest, &machines, reports));

    let today = today();
    for (index, entry) in EntryId::enumerate(&manifest.entries) {
        let never_applies = || for_other_devices(manifest, index, &resolvers[..declared_setups]);
        findings.extend(impossible(entry).or_else(never_applies));
        findings.extend(untracked(entry));
        findings.extend(overdue(entry, milestone, today));
        findings.extend(covering_everything(entry));
        findings.extend(unusual_spaces(manifest, entry));
    }

    findings.extend(overlaps::between_patterns(manifest, &resolvers));
    if !reports.is_empty() {
        let tests = reported::tests(reports);
        findings.extend(overlaps::in_tests(manifest, &resolvers, &tests));
        findings.extend(unused::patterns(manifest, reports, &tests));
    }
    Ok(Findings::new(&manifest.source, findings))
}

/// The distinct cards and labels that the reports ran with.
fn reported_setups(reports: &[Report]) -> Vec<Setup> {
    let mut seen = HashSet::new();
    let runs = reports.iter().map(|report| &report.run);
    runs.filter(|run| seen.insert((run.machine.header(), &run.labels)))
        .flat_map(|run| Setup::all_of("", &run.machine, &run.labels))
        .collect()
}

fn clashing_slots(manifest: &Manifest, machines: &[NamedMachine]) -> Vec<Finding> {
    let Some(slots) = manifest.slots() else {
        return Vec::new();
    };
    let devices = machines.iter().flat_map(|named| &named.machine.devices);
    let clashes = devices.filter_map(|device| slots.of(&device.name).err());
    clashes.collect()
}

fn unknown_simulated_device(manifest: &Manifest) -> Option<Finding> {
    let choice = manifest.run.as_ref()?.no_device.as_ref()?;
    let NoDevice::Simulate(device) = &choice.value else {
        return None;
    };
    let why = Machine::load_from(device, manifest.folder()).err()?;
    Some(Finding::error(&choice.span, why.to_string()))
}

/// Each `when.name` that is only a part of a known device's name.
fn partial_names(
    manifest: &Manifest,
    machines: &[NamedMachine],
    reports: &[Report],
) -> Vec<Finding> {
    let declared = machines.iter().map(|named| &named.machine);
    let reported = reports.iter().map(|report| &report.run.machine);
    let devices: BTreeMap<&str, &Device> = declared
        .chain(reported)
        .flat_map(|machine| &machine.devices)
        .map(|device| (device.name.as_str(), device))
        .collect();

    let mut findings = Vec::new();
    for when in manifest.entries.iter().filter_map(Entry::conditions) {
        let mut devices = devices.values();
        findings.extend(devices.find_map(|device| when.partial_name(device, Finding::warning)));
    }
    findings
}

fn impossible(entry: &Entry) -> Option<Finding> {
    let when = entry.when.as_ref()?;
    let mut models = entry.outcomes().map(|(key, _)| key.model());
    let why = models.find_map(|model| when.contradiction(model))?;
    let message = format!("these conditions can never hold: {why}");
    Some(Finding::error(&when.span, message))
}

/// Warns if the manifest lists its `devices`, and this entry is for none of them.
fn for_other_devices(
    manifest: &Manifest,
    index: EntryId,
    declared: &[Resolver],
) -> Option<Finding> {
    if manifest.devices.is_empty() || declared.iter().any(|resolver| resolver.applies(index)) {
        return None;
    }
    let span = &manifest.entries[index].test.span;
    let message = "this entry applies to none of `devices`";
    Some(Finding::warning(span, message))
}

fn untracked(entry: &Entry) -> Option<Finding> {
    let help = "give it `issue` and `until`, or `permanent = true`; `audit` fails without";
    let warning = || Finding::warning(&entry.test.span, "this entry is untracked").help(help);
    (!entry.is_tracked()).then(warning)
}

fn overdue(entry: &Entry, milestone: Option<&Milestone>, today: Date) -> Option<Finding> {
    let until = entry.until.as_ref()?;
    until.is_due(milestone, today).then(|| {
        let deadline = &until.value;
        let message = format!("this entry is overdue: it was to be fixed by {deadline}");
        Finding::warning(&until.span, message)
    })
}

fn covering_everything(entry: &Entry) -> impl Iterator<Item = Finding> {
    let help = "a new failure would pass unseen; name the tests, or a module";
    let stars = entry.test.iter().filter(|pattern| pattern.is_everything());
    stars.map(move |star| Finding::warning(&star.span, "this pattern covers every test").help(help))
}

/// Warns of a no-break space in text that is matched exactly. It is legal, but
/// it has mostly come along from a web page. One that is written as an escape
/// is meant.
fn unusual_spaces(manifest: &Manifest, entry: &Entry) -> Vec<Finding> {
    let mut spans: Vec<_> = entry.test.iter().map(|test| &test.span).collect();
    spans.extend(entry.suite.iter().map(|suite| &suite.span));
    spans.extend(entry.message.iter().map(|message| &message.span));
    spans.retain(|span| manifest.source.text[(*span).clone()].contains(is_unusual_space));

    let message = "this has a no-break space, which does not match a plain one";
    let help = "type a plain space, or if it is meant, write it as \\u00a0 between double quotes";
    let warning = |span| Finding::warning(span, message).help(help);
    spans.into_iter().map(warning).collect()
}
