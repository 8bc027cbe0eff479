//! Whether some passes are proof enough to take a name out of an entry.

use std::cell::OnceCell;

use model::device::{Device, Machine, MemoryModel};
use model::error::Result;
use model::manifest::{Entry, Fact, Manifest, Target};
use model::outcome::Outcome;

use crate::runs::{Judged, Stored};
use crate::targets::{self, NamedMachine};

pub(super) struct Standard<'m> {
    manifest: &'m Manifest,
    /// The simulator and profiles count as real devices.
    trust_any_device: bool,
    /// The manifest's `devices`. Their files are read only if a name is fixed.
    listed: OnceCell<Vec<NamedMachine>>,
}

impl<'m> Standard<'m> {
    pub(super) fn new(manifest: &'m Manifest, trust_any_device: bool) -> Self {
        Self {
            manifest,
            trust_any_device,
            listed: OnceCell::new(),
        }
    }

    /// Why a test's passes on `model` do not suffice, if they do not. `results`
    /// are those that `entry` decides, on any model.
    pub(super) fn objection(
        &self,
        entry: &Entry,
        model: MemoryModel,
        results: &[&Judged],
    ) -> Result<Option<String>> {
        let mut witnesses: Vec<&Stored> = results.iter().map(|judged| &judged.stored).collect();
        witnesses.retain(|stored| {
            let is_trusted = self.trust_any_device || stored.report.is_real();
            is_trusted && stored.test.outcomes().any(Outcome::is_pass_or_failure)
        });
        if !witnesses.iter().any(|stored| stored.model() == Some(model)) {
            let objection = "it passes, but by a profile, which does not show where it ran; \
                         check with a probed device file, or give --allow-simulated";
            return Ok(Some(objection.into()));
        }
        let unseen = self.unseen_device(entry, model, &witnesses)?;
        let unseen = unseen.or_else(|| unseen_value(entry, &witnesses));
        Ok(unseen.map(|unseen| {
            let line = self.manifest.line(entry);
            format!(
                "it passes, but line {line} also covers {unseen}, where no report has run it; \
                 add such a report, or narrow the entry with `when`"
            )
        }))
    }

    fn listed(&self) -> Result<&[NamedMachine]> {
        if self.listed.get().is_none() && !self.manifest.devices.is_empty() {
            let machines = targets::machines(self.manifest)?;
            return Ok(self.listed.get_or_init(|| machines));
        }
        Ok(self.listed.get().map_or(&[], Vec::as_slice))
    }

    /// One of the manifest's `devices` that the entry covers, and no witness is.
    fn unseen_device(
        &self,
        entry: &Entry,
        model: MemoryModel,
        witnesses: &[&Stored],
    ) -> Result<Option<String>> {
        for NamedMachine { name, machine } in self.listed()? {
            let is_unseen = |card: &Device| {
                card.memory_model == model
                    && may_cover(entry, machine, card)
                    && !witnesses.iter().any(|stored| ran_on(stored, machine, card))
            };
            if machine.devices.iter().any(is_unseen) {
                return Ok(Some(name.clone()));
            }
        }
        Ok(None)
    }
}

/// Whether the entry's `when` holds on this card, or its facts do not say.
fn may_cover(entry: &Entry, machine: &Machine, card: &Device) -> bool {
    let Some(when) = entry.conditions() else {
        return true;
    };
    let labels = Vec::from_iter(when.label().map(|label| label.value.clone()));
    let target = Target {
        machine,
        device: Some(card),
        labels: &labels,
        checker: when.checker(),
    };
    !matches!(when.unmet(&target), Ok(Some(_)))
}

fn ran_on(stored: &Stored, machine: &Machine, card: &Device) -> bool {
    let systems = stored.report.run.machine.host.os.zip(machine.host.os);
    let is_that_card = |device: &Device| device.name.eq_ignore_ascii_case(&card.name);
    stored.card().is_some_and(is_that_card) && systems.is_none_or(|(a, b)| a == b)
}

/// A value in one of the lists of the entry's `when` that no witness has.
fn unseen_value(entry: &Entry, witnesses: &[&Stored]) -> Option<String> {
    for clause in &entry.conditions()?.clauses {
        let facts = || {
            witnesses
                .iter()
                .filter_map(|stored| (clause.key.fact)(&stored.target()))
        };
        for listed in clause.listed() {
            if !facts().any(|fact| matches!(fact, Fact::Name(name) if listed.matches_device(name)))
            {
                return Some(format!("`{listed}`"));
            }
        }
    }
    None
}
