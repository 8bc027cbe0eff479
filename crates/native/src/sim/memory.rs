//! The live allocations, and the pages that back them.
//!
//! An allocation is address space only. The host gives real pages for the
//! bytes that are written, and those are counted.

use std::collections::{BTreeMap, HashSet};

use crate::os;
use crate::status::{INVALID_VALUE, OUT_OF_MEMORY, Status, require};

/// Writes are counted in pieces of this size, which is a multiple of every page size.
const PIECE: usize = 64 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Device,
    Managed,
    Pinned,
    /// The caller's own pages.
    Registered,
}

impl Kind {
    pub fn on_device(self) -> bool {
        self == Kind::Device
    }
}

pub struct Block {
    pub len: usize,
    pub kind: Kind,
    pub ordinal: i32,
    /// The index of the pool that it came from.
    pub pool: Option<usize>,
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
    pub kind: Kind,
    /// The driver made it, and it cannot be destroyed.
    pub is_default: bool,
    /// 0 for no limit.
    pub max: u64,
    pub release_threshold: u64,
    pub used: u64,
    pub used_high: u64,
    pub reserved: u64,
    pub reserved_high: u64,
}

/// The live bytes of one card's allocations.
#[derive(Clone, Copy, Default)]
pub struct Use {
    pub device: u64,
    pub managed: u64,
    pub pinned: u64,
}

pub struct Memory {
    blocks: BTreeMap<usize, Block>,
    /// Each card's default pool, by ordinal, and then those that came later.
    pub pools: Vec<Pool>,
    /// By ordinal.
    pub used: Vec<Use>,
    /// The bytes of device memory that hold real pages.
    written: u64,
}

impl Memory {
    pub fn new(cards: usize) -> Self {
        let pools = (0..cards as i32)
            .map(|ordinal| Pool {
                ordinal,
                is_default: true,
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
            Kind::Device => &mut used.device,
            Kind::Managed => &mut used.managed,
            Kind::Pinned | Kind::Registered => &mut used.pinned,
        }
    }

    /// Maps a new block, and returns its address.
    pub fn map(&mut self, ordinal: i32, kind: Kind, len: usize) -> Status<usize> {
        // Host code writes managed and pinned memory unseen. As shared pages,
        // the kernel counts them.
        let sharing = match kind.on_device() {
            true => os::MAP_PRIVATE,
            false => os::MAP_SHARED,
        };
        let flags = sharing | os::MAP_ANONYMOUS | os::MAP_NORESERVE;
        let address = os::map(len, flags, -1).ok_or(OUT_OF_MEMORY)?;
        // SAFETY: the range was just mapped. A core dump of it could be as large as the device.
        unsafe { os::madvise(address, len, os::MADV_DONTDUMP) };
        self.insert(address, ordinal, kind, len);
        Ok(address)
    }

    pub fn insert(&mut self, address: usize, ordinal: i32, kind: Kind, len: usize) {
        *self.counter(ordinal, kind) += len as u64;
        let block = Block {
            len,
            kind,
            ordinal,
            pool: None,
            written: HashSet::new(),
        };
        self.blocks.insert(address, block);
    }

    /// Notes that the block at `address` has come from a pool.
    pub fn assign_to_pool(&mut self, address: usize, pool: usize) {
        if let Some(block) = self.blocks.get_mut(&address) {
            block.pool = Some(pool);
        }
    }

    /// Frees the block that starts at `address`, if this kind of free may.
    pub fn free(&mut self, address: usize, may: impl Fn(&Block) -> bool) -> Status {
        require(self.blocks.get(&address).is_some_and(may), INVALID_VALUE)?;
        let block = self.blocks.remove(&address).ok_or(INVALID_VALUE)?;
        *self.counter(block.ordinal, block.kind) -= block.len as u64;
        self.written -= block.written.len() as u64 * block.piece_bytes();
        if let Some(pool) = block.pool {
            self.pools[pool].used -= block.len as u64;
        }
        if block.kind != Kind::Registered {
            // SAFETY: the range is the block's own mapping.
            unsafe { os::munmap(address, block.len) };
        }
        Ok(())
    }

    /// Frees what a card's context owned. Pools belong to the card, and outlive it.
    pub fn reset(&mut self, ordinal: i32) {
        let on_card = self
            .blocks
            .iter()
            .filter(|(_, block)| block.ordinal == ordinal);
        let addresses: Vec<usize> = on_card.map(|(address, _)| *address).collect();
        for address in addresses {
            let _ = self.free(address, |block| block.pool.is_none());
        }
    }

    /// Checks a range that is about to be written, and counts it. Out of
    /// memory if that would pass `cap`.
    pub fn count_write(&mut self, address: usize, len: usize, cap: u64) -> Status {
        let (start, block) = self.check(address, len)?;
        if !block.kind.on_device() {
            return Ok(());
        }
        let offset = address - start;
        let pieces = offset / PIECE..(offset + len).div_ceil(PIECE);
        let new = pieces
            .clone()
            .filter(|piece| !block.written.contains(piece));
        let written = self.written + new.count() as u64 * block.piece_bytes();
        require(written <= cap, OUT_OF_MEMORY)?;
        self.written = written;
        if let Some(block) = self.blocks.get_mut(&start) {
            block.written.extend(pieces);
        }
        Ok(())
    }

    /// Zeroes device memory without taking pages for it. False if the range is not device memory.
    pub fn zero(&mut self, address: usize, len: usize) -> Status<bool> {
        let (start, block) = self.check(address, len)?;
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
