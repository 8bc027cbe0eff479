//! Leases between runs: byte-range locks on a file for each card. The kernel drops them when their
//! process dies.
//!
//! Slot k of n is the k-th n-th of a fixed range, so runs that give a card different numbers of
//! slots still exclude each other. Memory is a range of as many bytes. A run that is waiting holds
//! the card's turnstile, and nobody else takes a new lease meanwhile, so it cannot be starved.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::fit::{Card, CardSet, Lease};

const TURNSTILE: Range<i64> = 0..1;
/// Divisible by every number up to 16, and by 256.
const SLOTS: Range<i64> = 1..1 + 720_720 * 16;
const MEMORY_START: i64 = SLOTS.end;

pub(crate) struct Locks {
    cards: Vec<(Card, PathBuf, File)>,
    queued: CardSet,
}

/// The locks of one lease, until it is dropped.
pub(crate) struct Held {
    _files: Vec<File>,
}

impl Locks {
    pub(crate) fn open(folder: &Path, cards: &[Card]) -> io::Result<Self> {
        let open = |card: &Card| {
            let path = folder.join(card.uuid.replace('/', "_") + ".lock");
            Ok((card.clone(), path.clone(), open(&path)?))
        };
        Ok(Self {
            cards: cards.iter().map(open).collect::<io::Result<_>>()?,
            queued: CardSet::default(),
        })
    }

    /// All of the lease's locks, or the card on which another run is in the way.
    pub(crate) fn take(&self, lease: &Lease) -> io::Result<Result<Held, usize>> {
        let mut files = Vec::new();
        for (index, slots, memory) in lease.parts() {
            let (card, path, turnstile) = &self.cards[index];
            let file = open(path)?;
            if end_of_obstacle(turnstile, TURNSTILE)?.is_some()
                || !take_slots(&file, card, slots)?
                || !take_memory(&file, card, memory)?
            {
                return Ok(Err(index));
            }
            files.push(file);
        }
        Ok(Ok(Held { _files: files }))
    }

    /// Holds the turnstiles of just these cards. It is all or none, so two waiters cannot block each other.
    pub(crate) fn queue_for(&mut self, cards: CardSet) -> io::Result<()> {
        for card in self.queued.without(cards).iter() {
            set(&self.cards[card].2, libc::F_UNLCK, TURNSTILE)?;
        }
        let new = cards.without(self.queued);
        self.queued = cards;
        for card in new.iter() {
            if !set(&self.cards[card].2, libc::F_WRLCK, TURNSTILE)? {
                return self.queue_for(CardSet::default());
            }
        }
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}

fn take_slots(file: &File, card: &Card, mut wanted: u32) -> io::Result<bool> {
    let edge = |slot: u32| {
        SLOTS.start + (SLOTS.end - SLOTS.start) * i64::from(slot) / i64::from(card.slots)
    };
    for slot in 0..card.slots {
        if wanted > 0 && set(file, libc::F_WRLCK, edge(slot)..edge(slot + 1))? {
            wanted -= 1;
        }
    }
    Ok(wanted == 0)
}

/// Takes the bytes in as many pieces as the gaps between other leases need.
fn take_memory(file: &File, card: &Card, wanted: u64) -> io::Result<bool> {
    let bytes = |count: u64| count.min(1 << 60) as i64;
    let (mut at, end, mut wanted) = (
        MEMORY_START,
        MEMORY_START + bytes(card.memory),
        bytes(wanted),
    );
    while wanted > 0 && at + wanted <= end {
        let mut len = wanted;
        while len > 0 && !set(file, libc::F_WRLCK, at..at + len)? {
            len /= 2;
        }
        wanted -= len;
        at = if len > 0 {
            at + len
        } else {
            end_of_obstacle(file, at..at + 1)?.unwrap_or(at)
        };
    }
    Ok(wanted == 0)
}

fn control(file: &File, command: i32, kind: i32, range: Range<i64>) -> io::Result<libc::flock> {
    // SAFETY: the struct is plain data, and the call gets an open descriptor and a pointer to it.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        (lock.l_type, lock.l_start, lock.l_len) =
            (kind as _, range.start as _, (range.end - range.start) as _);
        if libc::fcntl(file.as_raw_fd(), command, &mut lock) == 0 {
            Ok(lock)
        } else {
            Err(io::Error::last_os_error())
        }
    }
}

/// False if another lock is in the way.
fn set(file: &File, kind: i32, range: Range<i64>) -> io::Result<bool> {
    match control(file, libc::F_OFD_SETLK, kind, range) {
        Err(why) if matches!(why.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        result => result.map(|_| true),
    }
}

fn end_of_obstacle(file: &File, range: Range<i64>) -> io::Result<Option<i64>> {
    let lock = control(file, libc::F_OFD_GETLK, libc::F_WRLCK, range)?;
    // A length of 0 reaches to the end of the file.
    Ok(
        (i32::from(lock.l_type) != libc::F_UNLCK).then_some(if lock.l_len == 0 {
            1 << 62
        } else {
            lock.l_start + lock.l_len
        }),
    )
}
