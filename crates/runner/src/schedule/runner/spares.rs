//! Starts a spare process ahead of need.
//!
//! A context costs hundreds of milliseconds. Once processes are dying, the next
//! one makes its context while the present one still runs tests. A spare is
//! guarded like any other process, and holds no lease: it lives only beside a
//! process of ours that does.

use model::termination::Termination;

use super::state::{Runner, SpareNeed};
use crate::batch::OnFault;
use crate::framework::{Feed, ProgramId};
use crate::pool::{CardSet, Request};
use crate::schedule::context::RunContext;
use crate::schedule::job::Job;
use crate::schedule::process::{TestProcess, invocation_for};

/// What a context may take of a card's memory.
const CONTEXT_BYTES: u64 = 1 << 30;

/// A program wants a spare from the start if the manifest expects a test to end
/// its process, unless its framework replaces that process by itself.
pub(super) fn initial_needs(context: &RunContext, jobs: &[Job]) -> Vec<SpareNeed> {
    let mut needs = vec![SpareNeed::NotYet; context.programs.len()];
    for job in jobs.iter().filter(|job| job.test.may_end_its_process) {
        if context.program_of(&job.test).adapter.protocol().on_fault != OnFault::Leaves {
            needs[job.test.program] = SpareNeed::Wanted;
        }
    }
    needs
}

impl Runner<'_, '_> {
    /// A process has ended with tests still to run.
    pub(super) fn want_spare(&mut self, program: ProgramId) {
        if self.spares[program] == SpareNeed::NotYet {
            self.spares[program] = SpareNeed::Wanted;
        }
    }

    /// Ends the spares on these cards, and starts no more of their programs'.
    /// False if there is none.
    pub(super) fn rule_out_spares(&mut self, cards: CardSet) -> bool {
        let mut found = false;
        for spare in self
            .processes
            .iter_mut()
            .filter(|process| process.is_unused())
        {
            if spare.cards.without(cards) != spare.cards {
                self.spares[spare.program] = SpareNeed::RuledOut;
                spare.child.stop(Termination::Stopped);
                found = true;
            }
        }
        found
    }

    /// A spare that is being ended still holds its memory.
    pub(super) fn awaits_a_spares_end(&self) -> bool {
        self.processes
            .iter()
            .any(|process| process.is_unused() && process.child.is_stopping())
    }

    /// Gives each process at work the spare that it should have, and ends any other.
    pub(super) fn tend_spares(&mut self) {
        if !self
            .processes
            .iter()
            .any(|process| process.is_unused() || self.spares[process.program] == SpareNeed::Wanted)
        {
            return;
        }
        let deserving = self
            .processes
            .iter()
            .filter(|process| self.deserves_spare(process));
        let mut wanted: Vec<(ProgramId, CardSet)> = deserving
            .map(|process| (process.program, process.cards))
            .collect();
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|spot| seen.insert(*spot));
        for spare in self
            .processes
            .iter_mut()
            .filter(|process| process.is_unused())
        {
            match wanted
                .iter()
                .position(|spot| *spot == (spare.program, spare.cards))
            {
                Some(served) => _ = wanted.swap_remove(served),
                None => spare.child.stop(Termination::Stopped),
            }
        }
        for (program, cards) in wanted {
            // A checked process runs one batch, as it starts.
            if self.context.is_checked(program) {
                continue;
            }
            let invocation = invocation_for(self.context, program, &[], cards, false);
            // It takes the place of the process that it waits beside.
            let mut beside = self
                .processes
                .iter()
                .filter(|process| (process.program, process.cards) == (program, cards));
            let number = beside.next().map_or(0, |process| process.number);
            match TestProcess::start(self.context, program, (&invocation, &[]), (cards, number)) {
                Ok(spare) => self.processes.push(spare),
                Err(_) => self.spares[program] = SpareNeed::RuledOut,
            }
        }
    }

    fn deserves_spare(&self, process: &TestProcess) -> bool {
        let program = process.program;
        process.is_at_work()
            && self.spares[program] == SpareNeed::Wanted
            && self.context.programs[program].feed() == Feed::Input
            && (self.queue.has_program(program) || process.jobs().nth(1).is_some())
            && self.has_room_for_spare(process.cards)
    }

    /// Whether one more context is in the way of no test that waits or runs.
    fn has_room_for_spare(&self, cards: CardSet) -> bool {
        let environment = self.context.environment;
        let devices = cards
            .iter()
            .filter_map(|card| environment.machine.devices.get(card));
        let memory = devices
            .map(|device| device.memory_bytes)
            .min()
            .unwrap_or(u64::MAX);
        let leaves_room = |request: &Request| {
            !request.exclusive && request.memory <= memory.saturating_sub(2 * CONTEXT_BYTES)
        };
        let running = self
            .processes
            .iter()
            .filter_map(|process| process.jobs().next());
        let mut waiting = self.queue.groups.iter().map(|group| &group.request);
        !environment.is_under_mps()
            && environment.allows_second_process_on(cards)
            && waiting.all(leaves_room)
            && running.map(|job| &job.request).all(leaves_room)
    }
}
