//! The properties that say when a test may run, as the runner's schedule.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use model::error::{Error, Result};
use model::text;
use runner::framework::{ListedProgram, Lister, ProgramId, Schedule, Test};

use super::declared::Declared;
use super::member::Member;
use super::project::Project;
use super::resources::Allocation;

/// Tests can share a process only if these are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Constraints<'p> {
    depends: &'p [String],
    fixtures: &'p [String],
    locks: &'p [String],
    is_serial: bool,
    processors: Option<usize>,
    allocation: Allocation,
    /// `REQUIRED_FILES`, and the working directory.
    files: Vec<PathBuf>,
}

impl<'p> Constraints<'p> {
    pub(super) fn of(member: &Member<'p>, project: &Project) -> Self {
        let properties = &member.declared.properties;
        let folder = project.folder_of(member.declared);
        let required = properties.required_files.iter();
        let mut files: Vec<PathBuf> = required.map(|file| folder.join(file)).collect();
        files.push(folder);
        Self {
            depends: &properties.depends,
            fixtures: &properties.fixtures_required,
            locks: &properties.resource_lock,
            is_serial: properties.run_serial,
            processors: properties.processors,
            allocation: member.allocation.clone(),
            files,
        }
    }

    /// All but what refers to other programs, which [`link`] adds.
    pub(super) fn schedule(&self) -> Schedule {
        let Allocation {
            cards,
            card_slots,
            locks,
        } = &self.allocation;
        Schedule {
            locks: [self.locks, locks].concat(),
            serial: self.is_serial,
            threads: self.processors,
            gpus: u32::try_from(cards.len()).ok().filter(|gpus| *gpus > 0),
            slots: cards.iter().copied().max(),
            card_slots: *card_slots,
            required_files: self.files.clone(),
            may_fail_to_start: true,
            ..Schedule::default()
        }
    }
}

/// A program, and the CTest tests that it runs. They have equal constraints.
pub(super) struct Unit<'p> {
    pub listed: ListedProgram,
    pub declared: Vec<&'p Declared>,
}

/// Orders the units by `DEPENDS` and the fixtures. As under CTest, a test that
/// is not selected is not waited for.
pub(super) fn link(mut units: Vec<Unit>, lister: &Lister) -> Result<Vec<ListedProgram>> {
    let (mut by_name, mut setups) = (ByName::default(), ByName::default());
    for (id, unit) in ProgramId::enumerate(&*units) {
        for test in &unit.declared {
            by_name.add(std::slice::from_ref(&test.name), id);
            setups.add(&test.properties.fixtures_setup, id);
        }
    }
    for unit in &mut units {
        if let Some(test) = unit.declared.first() {
            let (properties, schedule) = (&test.properties, &mut unit.listed.schedule);
            schedule.after = by_name.of(&properties.depends);
            schedule.requires = setups.of(&properties.fixtures_required);
        }
    }
    // A program that does not start has ended at once, so those after it must
    // wait for what it would have waited for.
    for id in in_order(&units)? {
        let mut after = BTreeSet::from_iter(units[id].listed.schedule.after.clone());
        for earlier in &units[id].listed.schedule.after {
            let earlier = &units[*earlier].listed;
            if !earlier.selected().any(|test| starts(earlier, test, lister)) {
                after.extend(&earlier.schedule.after);
            }
        }
        units[id].listed.schedule.after = after.into_iter().collect();
    }
    Ok(units.into_iter().map(|unit| unit.listed).collect())
}

fn starts(listed: &ListedProgram, test: &Test, lister: &Lister) -> bool {
    test.ignored.is_none() && test.result.is_none() && !lister.withholds(listed.suite(), &test.name)
}

/// The units, by the names of their tests or of the fixtures that they set up.
#[derive(Default)]
struct ByName<'p>(HashMap<&'p str, Vec<ProgramId>>);

impl<'p> ByName<'p> {
    fn add(&mut self, names: &'p [String], id: ProgramId) {
        for name in names {
            self.0.entry(name).or_default().push(id);
        }
    }

    fn of(&self, names: &[String]) -> Vec<ProgramId> {
        let found = names.iter().filter_map(|name| self.0.get(name.as_str()));
        let ids: BTreeSet<ProgramId> = found.flatten().copied().collect();
        ids.into_iter().collect()
    }
}

/// The units, each after those that it waits for. CTest's listing does not
/// refuse a circle, though its run would.
fn in_order(units: &[Unit]) -> Result<Vec<ProgramId>> {
    let mut awaited = vec![0; units.len()];
    let mut followers = vec![Vec::new(); units.len()];
    for (id, unit) in ProgramId::enumerate(units) {
        let schedule = &unit.listed.schedule;
        for earlier in schedule.after.iter().chain(&schedule.requires) {
            awaited[id] += 1;
            followers[*earlier].push(id);
        }
    }
    let mut ready: Vec<ProgramId> = (0..units.len())
        .map(ProgramId)
        .filter(|id| awaited[*id] == 0)
        .collect();
    let mut order = Vec::new();
    while let Some(id) = ready.pop() {
        order.push(id);
        for follower in &followers[id] {
            awaited[*follower] -= 1;
            if awaited[*follower] == 0 {
                ready.push(*follower);
            }
        }
    }
    if order.len() == units.len() {
        return Ok(order);
    }
    let stuck = units.iter().zip(awaited).filter(|(_, count)| *count > 0);
    let names = stuck.map(|(unit, _)| &unit.declared[0].name);
    Err(Error::Input(format!(
        "DEPENDS or fixtures form a circle, so these tests can never start: {}",
        text::some_of(names, 5)
    )))
}
