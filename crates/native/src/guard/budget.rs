//! Decides whether the host can afford a request.

use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;

use crate::config::Config;
use crate::ledger::{Ledger, Source};
use crate::os::{proc_bytes, size};
use crate::{cgroup, state};

/// Free memory is read again each time this much has been granted.
const REREAD_BYTES: u64 = 64 << 20;
/// No real request is larger, and sums of such values over all of the ledger cannot overflow.
const MAX_COUNTED: u64 = 1 << 50;
/// Two processes that want the last of the room can both be refused it, so each tries again.
const TRIES: usize = 3;

#[derive(Default)]
pub struct Budget {
    ledger: Option<Ledger>,
    /// What may be granted before `MemAvailable` is read again.
    credit: u64,
    /// What may be granted before the cgroup's figures are read again.
    cgroup_credit: u64,
}

impl Budget {
    /// Counts `len` more bytes, or says why not. `resident` bytes take no new page.
    pub fn claim(&mut self, source: Source, len: u64, resident: u64) -> Result<(), String> {
        let Some(config) = counting(source) else {
            return Ok(());
        };
        let len = len.min(MAX_COUNTED);
        let ledger = self.ledger(config)?;
        self.claim_on_host(config, ledger, source, len, resident)?;
        // A cgroup does not count what the driver takes as device memory, even on unified memory.
        if config.real && source == Source::Host {
            self.check_cgroup(ledger.held(source), len.saturating_sub(resident))
                .inspect_err(|_| ledger.subtract(source, len))?;
        }
        Ok(())
    }

    fn ledger(&mut self, config: &Config) -> Result<Ledger, String> {
        match self.ledger {
            Some(ledger) => Ok(ledger),
            None => Ok(*self.ledger.insert(join(config)?)),
        }
    }

    fn claim_on_host(
        &mut self,
        config: &Config,
        ledger: Ledger,
        source: Source,
        len: u64,
        resident: u64,
    ) -> Result<(), String> {
        let mut spare = u64::MAX;
        if config.real && len > self.credit {
            spare = spare_host_memory();
            self.credit = spare.min(REREAD_BYTES);
            spare = spare.saturating_add(resident);
            let used = ledger.totals().on_host(config.card);
            let _ = ledger.ceiling().fetch_update(SeqCst, SeqCst, |before| {
                Some(next_ceiling(before, used, spare, resident))
            });
        }
        let ceiling = match config.real {
            true => ledger.ceiling().load(SeqCst),
            false => u64::MAX,
        };

        let (mut before, mut after) = (0, 0);
        for _ in 0..TRIES {
            // Bytes are added before the total is read, so two processes can
            // never both take the last of the room.
            ledger.add(source, len);
            let totals = ledger.totals();
            after = totals.on_host(config.card);
            before = totals.without(source, len).on_host(config.card);
            let wanted = after - before;
            if wanted == 0 || (after <= config.budget.min(ceiling) && wanted <= spare) {
                self.credit = self.credit.saturating_sub(wanted);
                return Ok(());
            }
            ledger.subtract(source, len);
            ledger.forget_the_dead();
            std::thread::yield_now();
        }

        self.credit = 0;
        let budget = size(config.budget);
        if after > config.budget {
            return Err(format!(
                "the budget is {budget}, with {} in use; withhold the test with a `skip`, \
                 or if the request is safe, raise `memory-limit`",
                size(before)
            ));
        }
        Err(format!(
            "the host has only {} to spare, within a budget of {budget}; free some host memory",
            size(spare.min(ceiling.saturating_sub(before)))
        ))
    }

    /// `held` is this process's pinned and managed memory, with the `len` bytes that it asks for.
    fn check_cgroup(&mut self, held: u64, len: u64) -> Result<(), String> {
        if len > self.cgroup_credit {
            let room = cgroup::room(Path::new("/"), held - len);
            self.cgroup_credit = room.unwrap_or(u64::MAX).min(REREAD_BYTES);
            if let Some(room) = room.filter(|room| len > *room) {
                return Err(format!(
                    "its cgroup has only {} to spare; raise the container's memory limit",
                    size(room)
                ));
            }
        }
        self.cgroup_credit = self.cgroup_credit.saturating_sub(len);
        Ok(())
    }

    /// The device memory that is in use, and how much more would be granted. `None`
    /// where the budget does not cover it.
    pub fn used_and_room(&mut self) -> Option<(u64, u64)> {
        let config = counting(Source::Device).filter(|config| config.card == 0)?;
        let ledger = self.ledger(config).ok()?;
        ledger.forget_the_dead();
        let used = ledger.totals().on_host(0);
        let mut room = config.budget.saturating_sub(used);
        if config.real {
            let spare = spare_host_memory();
            let ceiling = next_ceiling(ledger.ceiling().load(SeqCst), used, spare, 0);
            room = room.min(spare).min(ceiling.saturating_sub(used));
        }
        Some((used, room))
    }

    pub fn give_back(&mut self, source: Source, len: u64) {
        self.correct(source, len, 0);
    }

    /// Replaces a claim of `claimed` bytes with what the driver really took.
    pub fn correct(&mut self, source: Source, claimed: u64, real: u64) {
        if let (Some(_), Some(ledger)) = (counting(source), self.ledger) {
            if real > 0 {
                ledger.add(source, real.min(MAX_COUNTED));
            }
            ledger.subtract(source, claimed.min(MAX_COUNTED));
        }
    }
}

/// Only while nothing is `used` does `spare` show all that the host can bear.
/// Pages that a request finds `resident` were outside the ledger, and add to that.
fn next_ceiling(before: u64, used: u64, spare: u64, resident: u64) -> u64 {
    match (used, resident) {
        (0, _) => spare,
        (_, 0) => before.max(spare),
        _ => before
            .saturating_add(resident)
            .clamp(spare, spare.saturating_add(used)),
    }
}

fn join(config: &Config) -> Result<Ledger, String> {
    let path = &config.ledger;
    Ledger::join(path).map_err(|error| {
        format!("the ledger {path} is unusable: {error}. Choose another --lock-dir")
    })
}

/// The settings, unless such bytes can never come out of host memory here.
fn counting(source: Source) -> Option<&'static Config> {
    state::config().filter(|config| source == Source::Host || config.card != u64::MAX)
}

/// `MemAvailable`, less a reserve for everything else on the host.
fn spare_host_memory() -> u64 {
    let read = |key| proc_bytes("/proc/meminfo", key);
    let reserve = (read("MemTotal:").unwrap_or(0) / 20).max(512 << 20);
    read("MemAvailable:").map_or(u64::MAX, |available| available.saturating_sub(reserve))
}
