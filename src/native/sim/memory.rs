//! The memory model: where each allocation's bytes would come from, and what happens past the end.
//!
//! An allocation is address space only. The host gives real pages for the bytes that are written,
//! and those are capped.

use std::collections::{BTreeMap, HashSet};
use std::sync::Once;
use std::time::Duration;

use crate::os::{self, size};
use crate::state::{INTEGRATED, INVALID_VALUE, OUT_OF_MEMORY, Sim, Status, require};

/// No driver can find the addresses for a larger request, so it is refused on any memory model.
const ADDRESS_SPACE: u64 = 1 << 47;
/// Writes are counted in pieces of this size, which is a multiple of every page size.
const PIECE: usize = 64 << 10;
const RAISE_CAP: &str = "GPU_EXPECT_SIMULATE_CAP raises it.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Pooled(usize),
    Managed,
    Pinned,
    /// The caller's own pages.
    Registered,
}

impl Kind {
    pub fn on_device(self) -> bool {
        matches!(self, Kind::Device | Kind::Pooled(_))
    }
}

pub struct Block {
    pub len: usize,
    pub kind: Kind,
    pub ordinal: i32,
    /// The pieces of device memory that hold real pages.
    written: HashSet<usize>,
}

impl Block {
    fn piece_bytes(&self) -> u64 {
        self.len.min(PIECE) as u64
    }
}

#[derive(Default)]
pub struct Pool {
    pub ordinal: i32,
    /// 0 for no limit.
    pub max: u64,
    pub release_threshold: u64,
    pub used: u64,
    pub used_high: u64,
    pub reserved: u64,
    pub reserved_high: u64,
}

#[derive(Clone, Copy, Default)]
struct Use {
    device: u64,
    managed: u64,
    pinned: u64,
}

pub struct Memory {
    blocks: BTreeMap<usize, Block>,
    /// Each card's default pool, by ordinal, and then those that were created.
    pub pools: Vec<Pool>,
    used: Vec<Use>,
    written: u64,
}

impl Memory {
    pub fn new(cards: usize) -> Self {
        let pools = (0..cards as i32)
            .map(|ordinal| Pool {
                ordinal,
                ..Pool::default()
            })
            .collect();
        Self {
            blocks: BTreeMap::new(),
            pools,
            used: vec![Use::default(); cards],
            written: 0,
        }
    }

    /// The block that holds `address`, and where it starts.
    pub fn find(&self, address: usize) -> Option<(usize, &Block)> {
        let (start, block) = self.blocks.range(..=address).next_back()?;
        (address - start < block.len).then_some((*start, block))
    }

    pub fn overlaps(&self, address: usize, len: usize) -> bool {
        let last = self.blocks.range(..address.saturating_add(len)).next_back();
        last.is_some_and(|(start, block)| start + block.len > address)
    }

    /// Checks that the range lies in one allocation.
    pub fn check(&self, address: usize, len: usize) -> Status<(usize, &Block)> {
        let (start, block) = self.find(address).ok_or(INVALID_VALUE)?;
        require(len <= block.len - (address - start), INVALID_VALUE)?;
        Ok((start, block))
    }

    fn counter(&mut self, ordinal: i32, kind: Kind) -> &mut u64 {
        let used = &mut self.used[ordinal as usize];
        match kind {
            Kind::Device | Kind::Pooled(_) => &mut used.device,
            Kind::Managed => &mut used.managed,
            Kind::Pinned | Kind::Registered => &mut used.pinned,
        }
    }
}

impl Sim {
    pub fn free_bytes(&self, ordinal: i32) -> Status<u64> {
        let (total, used) = (
            self.card(ordinal)?.bytes,
            self.memory.used[ordinal as usize],
        );
        let shared = if self.has(ordinal, INTEGRATED) {
            used.managed + used.pinned
        } else {
            0
        };
        Ok(total.saturating_sub(used.device + shared))
    }

    /// Refuses what a real driver refuses, and ends the process where a real host would be at risk.
    fn admit(&self, ordinal: i32, kind: Kind, len: u64) -> Status {
        require(len > 0, INVALID_VALUE)?;
        require(len < ADDRESS_SPACE, OUT_OF_MEMORY)?;
        let (card, used) = (self.card(ordinal)?, self.memory.used[ordinal as usize]);
        let (host, free) = (self.config.host_bytes, self.free_bytes(ordinal)?);
        let room = if self.has(ordinal, INTEGRATED) {
            free
        } else if kind.on_device() && !self.config.wsl {
            return require(len <= free, OUT_OF_MEMORY);
        } else if matches!(kind, Kind::Pinned | Kind::Registered) {
            host.saturating_sub(used.pinned)
        } else {
            host.saturating_add(card.bytes)
                .saturating_sub(used.device + used.managed + used.pinned)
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
        // Host code writes managed and pinned memory unseen. As shared pages, the kernel counts them.
        let sharing = if kind.on_device() {
            os::MAP_PRIVATE
        } else {
            os::MAP_SHARED
        };
        let address = os::map(len, sharing | os::MAP_ANONYMOUS | os::MAP_NORESERVE, -1)
            .ok_or(OUT_OF_MEMORY)?;
        // SAFETY: the range was just mapped. A core dump of it could be as large as the device.
        unsafe { os::madvise(address, len, os::MADV_DONTDUMP) };
        self.insert(address, ordinal, kind, len);
        let mapped: u64 = self
            .memory
            .used
            .iter()
            .map(|used| used.managed + used.pinned)
            .sum();
        if mapped > self.config.cap {
            watch_host_writes(self.config.cap);
        }
        Ok(address)
    }

    pub fn register(&mut self, address: usize, len: usize) -> Status {
        let ordinal = self.current()?;
        self.admit(ordinal, Kind::Registered, len as u64)?;
        self.insert(address, ordinal, Kind::Registered, len);
        Ok(())
    }

    fn insert(&mut self, address: usize, ordinal: i32, kind: Kind, len: usize) {
        *self.memory.counter(ordinal, kind) += len as u64;
        self.memory.blocks.insert(
            address,
            Block {
                len,
                kind,
                ordinal,
                written: HashSet::new(),
            },
        );
    }

    /// Frees the block that starts at `address`, if this kind of free may.
    pub fn free(&mut self, address: usize, may: impl Fn(Kind) -> bool) -> Status {
        let memory = &mut self.memory;
        require(
            memory
                .blocks
                .get(&address)
                .is_some_and(|block| may(block.kind)),
            INVALID_VALUE,
        )?;
        let block = memory.blocks.remove(&address).ok_or(INVALID_VALUE)?;
        *memory.counter(block.ordinal, block.kind) -= block.len as u64;
        memory.written -= block.written.len() as u64 * block.piece_bytes();
        if let Kind::Pooled(pool) = block.kind {
            memory.pools[pool].used -= block.len as u64;
        }
        if block.kind != Kind::Registered {
            // SAFETY: the range is the block's own mapping.
            unsafe { os::munmap(address, block.len) };
        }
        Ok(())
    }

    /// Frees what a card's context owned. Pools belong to the card, and outlive it.
    pub fn reset(&mut self, ordinal: i32) {
        let blocks = self
            .memory
            .blocks
            .iter()
            .filter(|(_, block)| block.ordinal == ordinal);
        for address in blocks.map(|(address, _)| *address).collect::<Vec<_>>() {
            let _ = self.free(address, |kind| !matches!(kind, Kind::Pooled(_)));
        }
    }

    /// Checks a range that is about to be written, and counts it toward the cap.
    pub fn will_write(&mut self, address: usize, len: usize) -> Status {
        let (start, block) = self.memory.check(address, len)?;
        if !block.kind.on_device() {
            return Ok(());
        }
        let pieces = (address - start) / PIECE..(address - start + len).div_ceil(PIECE);
        let new = pieces
            .clone()
            .filter(|piece| !block.written.contains(piece))
            .count();
        let written = self.memory.written + new as u64 * block.piece_bytes();
        if written > self.config.cap {
            let cap = size(self.config.cap);
            say(&format!(
                "refused a write of {}: a process may write {cap}. {RAISE_CAP}",
                size(len as u64)
            ));
            return Err(OUT_OF_MEMORY);
        }
        self.memory.written = written;
        self.memory
            .blocks
            .entry(start)
            .and_modify(|block| block.written.extend(pieces));
        Ok(())
    }

    /// Zeroes device memory without taking pages for it. False if the range is not device memory.
    pub fn zero(&mut self, address: usize, len: usize) -> Status<bool> {
        let (start, block) = self.memory.check(address, len)?;
        if block.kind.on_device() {
            // A piece that was never written is zero already.
            for piece in &block.written {
                let from = (start + piece * PIECE).max(address);
                let to = (start + (piece + 1) * PIECE).min(address + len);
                if from < to {
                    // SAFETY: the range lies in the block's mapping.
                    unsafe { (from as *mut u8).write_bytes(0, to - from) };
                }
            }
        }
        Ok(block.kind.on_device())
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
            end(&format!(
                "the process touched more than {} of managed and pinned memory. {RAISE_CAP}",
                size(cap)
            ));
        });
    });
}

fn say(message: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "gpu-expect simulator: {message}");
}

fn end(message: &str) -> ! {
    say(message);
    std::process::abort()
}
