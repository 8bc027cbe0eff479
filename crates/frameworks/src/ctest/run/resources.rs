//! `RESOURCE_GROUPS`: what a test asks of the pool, and CTest's variables that
//! tell it what it got.
//!
//! A test sees only its leased cards, so their ids count from 0 whichever they
//! are. Other resources come from the project's resource specification file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::error::{Error, Result};
use model::input::{MAX_FILE_BYTES, read_file};
use runner::process::Invocation;
use serde::Deserialize;

use super::declared::{Declared, Requirement, ResourceGroup};

/// A resource specification file.
pub(super) struct Spec {
    pub path: PathBuf,
    by_kind: BTreeMap<String, Vec<Resource>>,
}

#[derive(Clone, Deserialize)]
struct Resource {
    id: String,
    #[serde(default = "one_slot")]
    slots: u32,
}

fn one_slot() -> u32 {
    1
}

/// Projects choose the word: `gpus` is CTest's own example.
fn is_card(kind: &str) -> bool {
    kind.contains("gpu") || kind.contains("cuda")
}

impl Spec {
    pub(super) fn read(path: PathBuf) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            local: Vec<BTreeMap<String, Vec<Resource>>>,
        }
        let file = serde_json::from_str::<File>(&read_file(&path, MAX_FILE_BYTES)?);
        let file = file.map_err(|why| Error::in_file(&path, why))?;
        let by_kind = file.local.into_iter().flatten().collect();
        Ok(Self { path, by_kind })
    }

    /// Stands for a file that a test has yet to write. rapids-cmake's has percentages.
    pub(super) fn to_be_generated(path: PathBuf, tests: &[Declared]) -> Self {
        let groups = tests
            .iter()
            .flat_map(|test| &test.properties.resource_groups);
        let most = groups
            .flat_map(|group| &group.requirements)
            .map(|one| one.slots)
            .max();
        let card = Resource {
            id: "0".into(),
            slots: most
                .filter(|most| *most > 1)
                .map_or(1, |most| most.max(100)),
        };
        Self {
            path,
            by_kind: [("gpus".into(), vec![card])].into(),
        }
    }

    pub(super) fn has_cards(&self) -> bool {
        self.slots_of_a_card().is_some()
    }

    fn slots_of_a_card(&self) -> Option<u32> {
        let kinds = self.by_kind.iter().filter(|(kind, _)| is_card(kind));
        kinds
            .flat_map(|(_, cards)| cards)
            .map(|card| card.slots)
            .max()
    }
}

/// What one test gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Allocation {
    /// The slots that it takes of each of its cards.
    pub cards: Vec<u32>,
    /// The slots of a whole card, if the project says.
    pub card_slots: Option<u32>,
    /// Its other kinds of resource. One test at a time has each kind.
    pub locks: Vec<String>,
}

/// Meets a test's requirements one by one.
struct Allocator<'s> {
    spec: &'s Spec,
    /// How many the machine has.
    cards: usize,
    /// The resources of other kinds, with the slots that are still free.
    free: BTreeMap<String, Vec<Resource>>,
    allocation: Allocation,
}

/// Sets the variables for these groups, on a machine with so many `cards`. The
/// error says what cannot be had.
pub(super) fn allocate(
    groups: &[ResourceGroup],
    spec: Option<&Spec>,
    cards: usize,
    invocation: &mut Invocation,
) -> Result<Allocation, String> {
    let Some(spec) = spec.filter(|_| !groups.is_empty()) else {
        // CTest then ignores the groups. Where cards are shared out, the test gets those it can.
        let requirements = groups.iter().flat_map(|group| &group.requirements);
        let wanted = requirements.filter(|one| is_card(&one.kind)).count();
        return Ok(Allocation {
            cards: vec![1; wanted.min(cards)],
            ..Allocation::default()
        });
    };
    let mut allocator = Allocator {
        spec,
        cards,
        free: spec.by_kind.clone(),
        allocation: Allocation {
            card_slots: spec.slots_of_a_card(),
            ..Allocation::default()
        },
    };
    let mut given = Vec::new();
    for group in groups {
        let mut by_kind: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for requirement in &group.requirements {
            let item = format!(
                "id:{},slots:{}",
                allocator.meet(requirement)?,
                requirement.slots
            );
            by_kind.entry(&requirement.kind).or_default().push(item);
        }
        given.push(by_kind);
    }
    if given.iter().any(|group| !group.is_empty()) {
        set_variables(&given, invocation);
    }
    Ok(allocator.allocation)
}

fn set_variables(groups: &[BTreeMap<&str, Vec<String>>], invocation: &mut Invocation) {
    invocation.set("CTEST_RESOURCE_GROUP_COUNT", groups.len().to_string());
    for (number, by_kind) in groups.iter().enumerate() {
        let variable = format!("CTEST_RESOURCE_GROUP_{number}");
        let kinds: Vec<&str> = by_kind.keys().copied().collect();
        invocation.set(&variable, kinds.join(","));
        for (kind, items) in by_kind {
            let variable = format!("{variable}_{}", kind.to_uppercase());
            invocation.set(&variable, items.join(";"));
        }
    }
}

impl Allocator<'_> {
    /// The id of the resource.
    fn meet(&mut self, requirement: &Requirement) -> Result<String, String> {
        let Requirement { kind, slots } = requirement;
        if is_card(kind) && self.cards > 0 {
            return Ok(self.card(*slots).to_string());
        }
        let resources = self.free.get_mut(kind).into_iter().flatten();
        let roomiest = resources.rev().max_by_key(|resource| resource.slots);
        let Some(resource) = roomiest.filter(|resource| resource.slots >= *slots) else {
            let path = self.spec.path.display();
            return Err(format!(
                "{path} has too few `{kind}` for its RESOURCE_GROUPS"
            ));
        };
        resource.slots -= slots;
        self.allocation.locks.push(format!("resource {kind}"));
        Ok(resource.id.clone())
    }

    /// Each requirement gets a card of its own while there is one. After that
    /// they share, if the project says that a card has room. Otherwise the test
    /// asks for more cards than there are, and the plan says so.
    fn card(&mut self, slots: u32) -> usize {
        let Allocation {
            cards, card_slots, ..
        } = &mut self.allocation;
        let emptiest = (0..cards.len()).min_by_key(|card| cards[*card]);
        let has_room = |card: &usize| Some(cards[*card].saturating_add(slots)) <= *card_slots;
        match emptiest.filter(has_room) {
            Some(card) if cards.len() >= self.cards => {
                cards[card] += slots;
                card
            }
            _ => {
                cards.push(slots);
                cards.len() - 1
            }
        }
    }
}
