//! The tally: allocation counts in memory that a child's processes share with the runner.
//!
//! A count is there from the moment that it is made, so no way of ending loses
//! it. Whoever takes it out sends it as a frame: the test program before its
//! next output, or the runner once every process is gone.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const ROWS: usize = 255;

#[repr(C)]
pub struct Table {
    /// Rows past this have never been used.
    pub rows_used: AtomicU64,
    pub rows: [Row; ROWS],
}

/// One process's counts. A cache line each, so that processes do not slow each other.
#[repr(C, align(64))]
pub struct Row {
    /// 0 if the row is free.
    pub pid: AtomicU64,
    /// The pid of the test program that the process belongs to.
    pub program: AtomicU64,
    /// Since the counts were last taken, as is `peak`.
    allocations: AtomicU64,
    peak: AtomicU64,
    live: AtomicU64,
    /// `live` when they were last taken.
    live_before: AtomicU64,
}

/// The text of a `usage` frame.
pub struct Usage {
    allocations: u64,
    live_before: u64,
    peak: u64,
    live_after: u64,
}

impl Row {
    #[allow(clippy::new_without_default, reason = "a static needs a constant")]
    pub const fn new() -> Self {
        Self::from_words([0; 6])
    }

    const fn from_words(words: [u64; 6]) -> Self {
        Self {
            pid: AtomicU64::new(words[0]),
            program: AtomicU64::new(words[1]),
            allocations: AtomicU64::new(words[2]),
            peak: AtomicU64::new(words[3]),
            live: AtomicU64::new(words[4]),
            live_before: AtomicU64::new(words[5]),
        }
    }

    /// Counts an allocation, after which `live` bytes are live.
    pub fn count_allocation(&self, live: u64) {
        self.peak.store(self.peak.load(Relaxed).max(live), Relaxed);
        self.set_live(live);
        self.allocations.fetch_add(1, Relaxed);
    }

    pub fn set_live(&self, live: u64) {
        self.live.store(live, Relaxed);
    }

    pub fn has_news(&self) -> bool {
        self.allocations.load(Relaxed) != 0
            || self.live.load(Relaxed) != self.live_before.load(Relaxed)
    }

    /// Takes out what has happened since the last time, if anything has.
    pub fn take(&self) -> Option<Usage> {
        if !self.has_news() {
            return None;
        }
        let allocations = self.allocations.swap(0, Relaxed);
        let live_after = self.live.load(Relaxed);
        let live_before = self.live_before.swap(live_after, Relaxed);
        let peak = self.peak.swap(0, Relaxed).max(live_before).max(live_after);
        Some(Usage {
            allocations,
            live_before,
            peak,
            live_after,
        })
    }
}

/// The rows that are in use, in a copy of a table's bytes.
pub fn rows_in(table: &[u8]) -> impl Iterator<Item = Row> {
    let rows = table.get(std::mem::offset_of!(Table, rows)..);
    let (rows, _) = rows.unwrap_or_default().as_chunks::<{ size_of::<Row>() }>();
    rows.iter()
        .map(|row| {
            let (words, _) = row.as_chunks();
            Row::from_words(std::array::from_fn(|index| {
                u64::from_ne_bytes(words[index])
            }))
        })
        .filter(|row| row.pid.load(Relaxed) != 0)
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            allocations,
            live_before,
            peak,
            live_after,
        } = self;
        write!(f, "{allocations} {live_before} {peak} {live_after}")
    }
}
