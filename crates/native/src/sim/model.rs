//! The memory model: where each allocation's bytes would come from, and what
//! happens past the end.

use std::io::Write;
use std::sync::Once;
use std::time::Duration;

use crate::attribute::INTEGRATED;
use crate::gap::gap;
use crate::memory::Kind;
use crate::os::{self, size};
use crate::state::Sim;
use crate::status::{INVALID_VALUE, OUT_OF_MEMORY, Status, require};

/// No driver can find the addresses for a larger request, so it is refused on any memory model.
const ADDRESS_SPACE: u64 = 1 << 47;

impl Sim {
    pub fn free_bytes(&self, ordinal: i32) -> Status<u64> {
        let total = self.card(ordinal)?.bytes;
        let used = self.memory.used[ordinal as usize];
        let shared = match self.has(ordinal, INTEGRATED) {
            true => used.managed + used.pinned,
            false => 0,
        };
        Ok(total.saturating_sub(used.device + shared))
    }

    /// Refuses what a real driver refuses, and ends the process where a real
    /// host would be at risk.
    fn admit(&self, ordinal: i32, kind: Kind, len: u64) -> Status {
        require(len > 0, INVALID_VALUE)?;
        require(len < ADDRESS_SPACE, OUT_OF_MEMORY)?;
        let card = self.card(ordinal)?;
        let used = self.memory.used[ordinal as usize];
        let host = self.config.host_bytes;
        let free = self.free_bytes(ordinal)?;
        let room = if self.has(ordinal, INTEGRATED) {
            free
        } else if kind.on_device() && !self.config.wsl {
            return require(len <= free, OUT_OF_MEMORY);
        } else if matches!(kind, Kind::Pinned | Kind::Registered) {
            host.saturating_sub(used.pinned)
        } else {
            let both = host.saturating_add(card.bytes);
            both.saturating_sub(used.device + used.managed + used.pinned)
        };
        if len > room {
            end(&format!(
                "a request for {} with {} left would endanger a real {} host: its driver \
                 tries to back the request with host memory. Skip this test there.",
                size(len),
                size(room),
                card.name
            ));
        }
        Ok(())
    }

    pub fn allocate(&mut self, ordinal: i32, kind: Kind, len: usize) -> Status<usize> {
        self.admit(ordinal, kind, len as u64)?;
        let address = self.memory.map(ordinal, kind, len)?;
        let used = self.memory.used.iter();
        let host_can_write: u64 = used.map(|used| used.managed + used.pinned).sum();
        if host_can_write > self.config.cap {
            watch_host_writes(self.config.cap);
        }
        Ok(address)
    }

    pub fn register(&mut self, address: usize, len: usize) -> Status {
        let ordinal = self.current()?;
        self.admit(ordinal, Kind::Registered, len as u64)?;
        self.memory.insert(address, ordinal, Kind::Registered, len);
        Ok(())
    }

    /// Checks a range that is about to be written, and counts it toward the cap.
    pub fn will_write(&mut self, address: usize, len: usize) -> Status {
        let counted = self.memory.count_write(address, len, self.config.cap);
        if counted == Err(OUT_OF_MEMORY) {
            past_the_cap(self.config.cap);
        }
        counted
    }
}

/// Starts a thread that ends the process once it has touched too much managed and pinned memory.
fn watch_host_writes(cap: u64) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        std::thread::spawn(move || {
            while os::proc_bytes("/proc/self/status", "RssShmem:").unwrap_or(0) <= cap {
                std::thread::sleep(Duration::from_millis(5));
            }
            past_the_cap(cap);
            std::process::abort()
        });
    });
}

fn past_the_cap(cap: u64) {
    gap(&format!(
        "writing more than {}; GPU_EXPECT_SIMULATE_CAP raises that",
        size(cap)
    ));
}

fn end(message: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "gpu-expect simulator: {message}");
    std::process::abort()
}
