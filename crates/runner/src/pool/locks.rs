//! Leases between runs: byte-range locks on a file for each card. The kernel
//! drops them when their process dies.
//!
//! Slot k of n is the k-th n-th of a fixed range, so runs that give a card
//! different numbers of slots still exclude each other. Memory is a range of as
//! many bytes. A run that is waiting holds the card's turnstile, and nobody else
//! takes a new lease meanwhile, so it cannot be starved.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::cards::{Card, CardSet};
use super::fit::Lease;
use super::lock_file;
use super::range_lock::{end_of_obstacle, try_lock, unlock};

const TURNSTILE: Range<i64> = 0..1;
/// Divisible by every number up to 16, and by 256.
const SLOTS: Range<i64> = 1..1 + 720_720 * 16;
const MEMORY_START: i64 = SLOTS.end;

/// The lock files of a pool's cards.
pub struct Locks {
    files: Vec<LockFile>,
    /// The cards whose turnstiles we hold.
    queued: CardSet,
}

struct LockFile {
    card: Card,
    path: PathBuf,
    /// Kept open for the turnstile. Each lease opens the file again.
    turnstile: File,
}

/// The locks of one lease, until it is dropped.
pub struct Held {
    _files: Vec<File>,
}

impl Locks {
    pub fn open(folder: &Path, cards: &[Card]) -> io::Result<Self> {
        let mut files = Vec::new();
        for card in cards {
            let path = folder.join(card.uuid.replace('/', "_") + ".lock");
            files.push(LockFile {
                card: card.clone(),
                turnstile: lock_file::open(&path)?,
                path,
            });
        }
        Ok(Self {
            files,
            queued: CardSet::default(),
        })
    }

    /// Takes all of the lease's locks, or gives the card on which another run is in the way.
    pub fn take(&self, lease: &Lease) -> io::Result<Result<Held, usize>> {
        let mut held = Vec::new();
        for share in &lease.shares {
            let LockFile {
                card,
                path,
                turnstile,
            } = &self.files[share.card];
            let file = lock_file::open(path)?;
            let another_run_waits = end_of_obstacle(turnstile, TURNSTILE)?.is_some();
            if another_run_waits
                || !take_slots(&file, card, share.slots)?
                || !take_memory(&file, card, share.memory)?
            {
                return Ok(Err(share.card));
            }
            held.push(file);
        }
        Ok(Ok(Held { _files: held }))
    }

    /// Holds the turnstiles of just these cards. It is all or none, so two
    /// waiters cannot block each other.
    pub fn queue_for(&mut self, cards: CardSet) -> io::Result<()> {
        for card in self.queued.without(cards).iter() {
            unlock(&self.files[card].turnstile, TURNSTILE)?;
        }
        let new = cards.without(self.queued);
        self.queued = cards;
        for card in new.iter() {
            if !try_lock(&self.files[card].turnstile, TURNSTILE)? {
                return self.queue_for(CardSet::default());
            }
        }
        Ok(())
    }
}

/// Locks any `wanted` of the card's slots. False if fewer are free.
fn take_slots(file: &File, card: &Card, mut wanted: u32) -> io::Result<bool> {
    let start_of = |slot: u32| {
        SLOTS.start + (SLOTS.end - SLOTS.start) * i64::from(slot) / i64::from(card.slots)
    };
    for slot in 0..card.slots {
        if wanted > 0 && try_lock(file, start_of(slot)..start_of(slot + 1))? {
            wanted -= 1;
        }
    }
    Ok(wanted == 0)
}

/// Locks the bytes in as many pieces as the gaps between other leases need.
/// False if fewer are free.
fn take_memory(file: &File, card: &Card, wanted: u64) -> io::Result<bool> {
    let as_offset = |bytes: u64| bytes.min(1 << 60) as i64;
    let end = MEMORY_START + as_offset(card.memory);
    let mut wanted = as_offset(wanted);
    let mut at = MEMORY_START;
    while wanted > 0 && at + wanted <= end {
        let mut len = wanted;
        while len > 0 && !try_lock(file, at..at + len)? {
            len /= 2;
        }
        wanted -= len;
        at = match len {
            0 => end_of_obstacle(file, at..at + 1)?.unwrap_or(at),
            _ => at + len,
        };
    }
    Ok(wanted == 0)
}
