//! Decides whether the host can afford a request.

use crate::config::Config;
use crate::ledger::{Ledger, Source};
use crate::os::{proc_bytes, size};

/// `MemAvailable` is read again each time this much has been granted.
const REREAD_BYTES: u64 = 64 << 20;
/// No real request is larger, and sums of such values over all of the ledger cannot overflow.
const MAX_COUNTED: u64 = 1 << 50;

pub struct Budget {
    ledger: Option<Ledger>,
    /// What may be granted before `MemAvailable` is read again.
    credit: u64,
    /// The ledger's total that the host could bear, as of when this process last held nothing.
    /// Managed memory takes no pages until it is touched, so `MemAvailable` alone would miss it.
    ceiling: u64,
}

impl Budget {
    pub const fn new() -> Self {
        Self {
            ledger: None,
            credit: 0,
            ceiling: u64::MAX,
        }
    }

    /// Counts `len` more bytes, or says why not.
    pub fn claim(&mut self, source: Source, len: u64) -> Result<(), String> {
        let Some(config) = counting(source) else {
            return Ok(());
        };
        let len = len.min(MAX_COUNTED);
        let ledger = match &mut self.ledger {
            Some(ledger) => ledger,
            empty => empty.insert(Ledger::join(&config.ledger).map_err(|error| {
                format!(
                    "the ledger {} is unusable: {error}. Choose another --lock-dir",
                    config.ledger
                )
            })?),
        };
        let mut spare = u64::MAX;
        if config.real && len > self.credit {
            spare = spare_host_memory();
            self.credit = spare.min(REREAD_BYTES);
            if ledger.holds_nothing() {
                self.ceiling = spare.saturating_add(ledger.totals().on_host(config.card));
            }
        }
        // Bytes are added before the total is read, so two processes can never both take the last
        // of the room. They can both be refused it, hence the further tries.
        let (mut before, mut wanted) = (0, 0);
        for _ in 0..3 {
            ledger.add(source, len);
            let totals = ledger.totals();
            let after = totals.on_host(config.card);
            before = totals.without(source, len).on_host(config.card);
            wanted = after - before;
            if wanted == 0 || (after <= config.budget.min(self.ceiling) && wanted <= spare) {
                self.credit = self.credit.saturating_sub(wanted);
                return Ok(());
            }
            ledger.subtract(source, len);
            ledger.forget_the_dead();
            std::thread::yield_now();
        }
        self.credit = 0;
        Err(if before + wanted > config.budget {
            format!(
                "the budget is {}, with {} in use; raise it with `memory-limit` in [run], or --memory-limit",
                size(config.budget),
                size(before)
            )
        } else {
            format!(
                "the host has only {} to spare, within a budget of {}; free some host memory",
                size(spare.min(self.ceiling.saturating_sub(before))),
                size(config.budget)
            )
        })
    }

    pub fn give_back(&mut self, source: Source, len: u64) {
        self.correct(source, len, 0);
    }

    /// Replaces a claim of `claimed` bytes with what the driver really took.
    pub fn correct(&mut self, source: Source, claimed: u64, real: u64) {
        if let (Some(_), Some(ledger)) = (counting(source), &self.ledger) {
            if real > 0 {
                ledger.add(source, real.min(MAX_COUNTED));
            }
            ledger.subtract(source, claimed.min(MAX_COUNTED));
        }
    }
}

/// The settings, unless such bytes can never come out of host memory here.
fn counting(source: Source) -> Option<&'static Config> {
    crate::state::config()
        .filter(|config| matches!(source, Source::Host) || config.card != u64::MAX)
}

/// `MemAvailable`, less a reserve for everything else on the host.
fn spare_host_memory() -> u64 {
    let read = |key| proc_bytes("/proc/meminfo", key);
    let reserve = (read("MemTotal:").unwrap_or(0) / 20).max(512 << 20);
    read("MemAvailable:").map_or(u64::MAX, |available| available.saturating_sub(reserve))
}
