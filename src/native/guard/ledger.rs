//! Live bytes across processes: a mapped file with one row for each.
//!
//! A process writes only its own row, and holds a lock on it that the kernel drops when it dies.
//! So a row that can be locked is a dead process's, and nothing can be left half counted.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::os;

const ROWS: usize = 1023;

#[derive(Clone, Copy)]
pub enum Source {
    /// Pinned or managed memory, which is the host's on every memory model.
    Host,
    Device,
}

/// A cache line each, so that processes do not slow each other.
#[repr(C, align(64))]
struct Row {
    host: AtomicU64,
    device: AtomicU64,
}

#[repr(C)]
struct Table {
    /// Rows past this have never been used.
    rows_used: AtomicU64,
    rows: [Row; ROWS],
}

#[derive(Clone, Copy)]
pub struct Totals {
    host: u64,
    device: u64,
}

impl Totals {
    /// The bytes that come out of host memory, when device memory beyond `card` does.
    pub fn on_host(self, card: u64) -> u64 {
        self.host.saturating_add(self.device.saturating_sub(card))
    }

    pub fn without(self, source: Source, len: u64) -> Self {
        match source {
            Source::Host => Self {
                host: self.host.saturating_sub(len),
                ..self
            },
            Source::Device => Self {
                device: self.device.saturating_sub(len),
                ..self
            },
        }
    }
}

pub struct Ledger {
    file: File,
    table: &'static Table,
    row: usize,
}

impl Ledger {
    pub fn open(path: &str) -> io::Result<File> {
        use std::os::unix::fs::FileExt;
        // Behind a launcher, this may be the first process of ours on its machine.
        if let Some(folder) = std::path::Path::new(path).parent() {
            std::fs::create_dir_all(folder)?;
        }
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock()?;
        // Real blocks, not a hole: on a full disk a hole would fault when it is first written.
        let missing = size_of::<Table>().saturating_sub(file.metadata()?.len() as usize);
        file.write_all_at(&vec![0; missing], (size_of::<Table>() - missing) as u64)?;
        file.unlock()?;
        Ok(file)
    }

    pub fn join(path: &str) -> io::Result<Self> {
        let file = Self::open(path)?;
        let address = os::map(size_of::<Table>(), os::MAP_SHARED, file.as_raw_fd())
            .ok_or_else(io::Error::last_os_error)?;
        // SAFETY: the mapping is that large and never undone, and any bytes are valid atomics.
        let table = unsafe { &*(address as *const Table) };
        let row = (0..ROWS).find(|row| lock_row(&file, *row, WRITE_LOCK));
        let row = row.ok_or_else(|| io::Error::other("no row can be locked"))?;
        table.rows[row].clear();
        table.rows_used.fetch_max(row as u64 + 1, SeqCst);
        let ledger = Self { file, table, row };
        ledger.forget_the_dead();
        Ok(ledger)
    }

    fn counter(&self, source: Source) -> &AtomicU64 {
        let row = &self.table.rows[self.row];
        match source {
            Source::Host => &row.host,
            Source::Device => &row.device,
        }
    }

    pub fn add(&self, source: Source, len: u64) {
        self.counter(source).fetch_add(len, SeqCst);
    }

    pub fn subtract(&self, source: Source, len: u64) {
        self.counter(source).fetch_sub(len, SeqCst);
    }

    pub fn holds_nothing(&self) -> bool {
        [Source::Host, Source::Device]
            .into_iter()
            .all(|source| self.counter(source).load(SeqCst) == 0)
    }

    fn rows(&self) -> &[Row] {
        &self.table.rows[..(self.table.rows_used.load(SeqCst) as usize).min(ROWS)]
    }

    pub fn totals(&self) -> Totals {
        self.rows()
            .iter()
            .fold(Totals { host: 0, device: 0 }, |sum, row| Totals {
                host: sum.host.saturating_add(row.host.load(SeqCst)),
                device: sum.device.saturating_add(row.device.load(SeqCst)),
            })
    }

    pub fn forget_the_dead(&self) {
        for (index, row) in self.rows().iter().enumerate() {
            let holds = row.host.load(SeqCst) | row.device.load(SeqCst) != 0;
            if holds && index != self.row && lock_row(&self.file, index, WRITE_LOCK) {
                row.clear();
                lock_row(&self.file, index, UNLOCK);
            }
        }
    }
}

impl Row {
    fn clear(&self) {
        self.host.store(0, SeqCst);
        self.device.store(0, SeqCst);
    }
}

const WRITE_LOCK: i16 = 1;
const UNLOCK: i16 = 2;

fn lock_row(file: &File, row: usize, kind: i16) -> bool {
    /// `struct flock`.
    #[repr(C)]
    struct Range {
        kind: i16,
        whence: i16,
        start: i64,
        len: i64,
        pid: i32,
    }
    const F_OFD_SETLK: i32 = 37;
    let range = Range {
        kind,
        whence: 0,
        start: row as i64,
        len: 1,
        pid: 0,
    };
    // SAFETY: the command takes a pointer to this struct.
    unsafe { os::fcntl(file.as_raw_fd(), F_OFD_SETLK, &raw const range) == 0 }
}
