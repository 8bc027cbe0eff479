//! Live bytes across processes: a mapped file with one row for each.
//!
//! A process writes only its own row, and holds a lock on it that the kernel drops when it dies.
//! So a row that can be locked is a dead process's, and nothing can be left half counted.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use crate::link::Link;
use crate::state::Shared;
use crate::{os, sys};

const ROWS: usize = 1023;

#[derive(Clone, Copy, PartialEq, Eq)]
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
    /// The total that the host can bear. Managed memory takes no pages until it
    /// is touched, so `MemAvailable` alone would grant the same pages twice.
    ceiling: AtomicU64,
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

/// This process's place in the ledger, which it keeps for life.
#[derive(Clone, Copy)]
pub struct Ledger {
    /// The descriptor that holds the row's lock.
    file: &'static Link,
    table: &'static Table,
    row: usize,
}

/// That descriptor, where the child of a fork can find it.
static JOINED: Shared<Link> = Shared::new();

/// Opens the ledger, and makes it if need be.
pub fn open(path: &str) -> io::Result<File> {
    // Behind a launcher, this may be the first process of ours on its machine.
    if let Some(folder) = Path::new(path).parent() {
        std::fs::create_dir_all(folder)?;
    }
    let file = open_for_all_users(path)?;
    file.lock()?;
    // Real blocks, not a hole: on a full disk a hole would fault when it is first written.
    let len = file.metadata()?.len();
    let missing = size_of::<Table>().saturating_sub(len as usize);
    file.write_all_at(&vec![0; missing], len)?;
    file.unlock()?;
    Ok(file)
}

/// The lock folder's own permissions decide who shares it, whatever the umask.
fn open_for_all_users(path: &str) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true);
    if let Ok(file) = options.clone().create_new(true).open(path) {
        // Some file systems have no permissions.
        let _ = file.set_permissions(Permissions::from_mode(0o666));
        return Ok(file);
    }
    // Never with `create`, which a sticky folder refuses for another user's file.
    match options.open(path) {
        Err(why) if why.kind() == ErrorKind::PermissionDenied => {
            // Its maker may be just about to share it.
            std::thread::sleep(Duration::from_millis(100));
            options.open(path)
        }
        // It could not be made, and this says why.
        Err(why) if why.kind() == ErrorKind::NotFound => options.create(true).open(path),
        opened => opened,
    }
}

/// Lets go of the parent's lock, so that the parent's row is free when the parent dies.
pub fn on_fork() {
    if let Some(file) = JOINED
        .get()
        .and_then(|link| sys::borrow_if_linked(link.fd, link))
    {
        drop(ManuallyDrop::into_inner(file));
    }
    JOINED.clear();
}

impl Ledger {
    pub fn join(path: &str) -> io::Result<Self> {
        const MADV_DONTFORK: i32 = 10;
        let file = open(path)?;
        let address = os::map(size_of::<Table>(), os::MAP_SHARED, file.as_raw_fd())
            .ok_or_else(io::Error::last_os_error)?;
        // SAFETY: the mapping is that large and never undone, and any bytes are
        // valid atomics. A fork drops this ledger, since its copy would hold the lock.
        let table = unsafe {
            os::madvise(address, size_of::<Table>(), MADV_DONTFORK);
            &*(address as *const Table)
        };
        let row = (0..ROWS).find(|row| lock_row(&file, *row, WRITE_LOCK));
        let row = row.ok_or_else(|| io::Error::other("no row can be locked"))?;
        table.rows[row].clear();
        table.rows_used.fetch_max(row as u64 + 1, SeqCst);

        let link = Box::leak(Box::new(Link::to(&file)?));
        std::mem::forget(file);
        JOINED.set(link);
        let ledger = Self {
            file: link,
            table,
            row,
        };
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

    /// This process's own bytes.
    pub fn held(&self, source: Source) -> u64 {
        self.counter(source).load(SeqCst)
    }

    pub fn ceiling(&self) -> &AtomicU64 {
        &self.table.ceiling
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

    /// Clears the rows of processes that died while they held memory.
    pub fn forget_the_dead(&self) {
        let Some(file) = sys::borrow_if_linked(self.file.fd, self.file) else {
            return;
        };
        for (index, row) in self.rows().iter().enumerate() {
            let holds = row.host.load(SeqCst) | row.device.load(SeqCst) != 0;
            if holds && index != self.row && lock_row(&file, index, WRITE_LOCK) {
                row.clear();
                lock_row(&file, index, UNLOCK);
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
