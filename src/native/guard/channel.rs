//! What the guard tells the runner, and when.
//!
//! Many tests share a process, and the runner reads their output later than they write it. So
//! counts travel in the output itself: they are sent just before the program next writes to
//! standard output, which every test framework does between one test and the next.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::real::Real;
use crate::{config, frame, os};

static OUT: OnceLock<Option<File>> = OnceLock::new();

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static LIVE_BEFORE: AtomicU64 = AtomicU64::new(0);
static PEAK: AtomicU64 = AtomicU64::new(0);

/// If this process is the test program, takes its standard output as the channel.
///
/// A launcher carries that to the runner, from another machine too. Any other process's output may
/// be somebody's data, so helpers write to the test program's channel instead.
pub fn claim() -> bool {
    const F_DUPFD_CLOEXEC: c_int = 1030;
    let exe = std::env::current_exe().unwrap_or_default();
    if exe.file_name().is_none() || exe.file_name() != std::env::var_os(config::PROGRAM).as_deref()
    {
        return false;
    }
    // SAFETY: a new descriptor is ours alone, and a constructor runs before threads exist.
    unsafe {
        let copy = os::fcntl(1, F_DUPFD_CLOEXEC, 100);
        if copy < 0 {
            return false;
        }
        let out = File::from_raw_fd(copy);
        std::env::set_var(config::PROGRAM, "");
        std::env::set_var(
            config::CHANNEL,
            format!("/proc/{}/fd/{}", std::process::id(), out.as_raw_fd()),
        );
        let _ = OUT.set(Some(out));
    }
    true
}

pub fn send(kind: &str, text: &str) {
    let out = OUT.get_or_init(|| {
        File::options()
            .append(true)
            .open(std::env::var_os(config::CHANNEL)?)
            .ok()
    });
    if let (Some(mut out), Some(config)) = (out.as_ref(), crate::state::config()) {
        // With the runner gone there is nobody to tell.
        let _ = frame::send(&mut out, &config.token, kind, text);
    }
}

/// The caller holds the account's lock.
pub fn count_allocation(live: u64, len: u64) {
    if ALLOCATIONS.fetch_add(1, Relaxed) == 0 {
        LIVE_BEFORE.store(live, Relaxed);
        PEAK.store(0, Relaxed);
    }
    PEAK.store(PEAK.load(Relaxed).max(live.saturating_add(len)), Relaxed);
}

/// Sends the counts, if there are any. It takes no lock, since a signal handler may write too.
#[unsafe(no_mangle)]
pub extern "C" fn gpu_expect_guard_flush() {
    if ALLOCATIONS.load(Relaxed) == 0 {
        return;
    }
    let (before, peak) = (LIVE_BEFORE.load(Relaxed), PEAK.load(Relaxed));
    let mut buffer = [0; 64];
    let mut room = &mut buffer[..];
    let _ = write!(room, "{} {before} {peak}", ALLOCATIONS.swap(0, Relaxed));
    let len = 64 - room.len();
    send(
        config::USAGE,
        std::str::from_utf8(&buffer[..len]).unwrap_or_default(),
    );
}

static WRITE: Real = Real::new(c"write");
static FFLUSH: Real = Real::new(c"fflush");

/// Looking a function up is not safe in a signal handler, so it is done early.
pub fn find_real_functions() {
    WRITE.address();
    FFLUSH.address();
}

/// How Rust writes standard output.
#[unsafe(no_mangle)]
unsafe extern "C" fn write(fd: c_int, bytes: *const c_void, len: usize) -> isize {
    if fd == 1 {
        gpu_expect_guard_flush();
    }
    // SAFETY: the C library's function has this signature, and gets the caller's arguments.
    WRITE.address().map_or(-1, |real| unsafe {
        std::mem::transmute::<usize, unsafe extern "C" fn(c_int, *const c_void, usize) -> isize>(
            real,
        )(fd, bytes, len)
    })
}

/// How C and C++ do: the C library's own call to `write` cannot be hooked.
#[unsafe(no_mangle)]
unsafe extern "C" fn fflush(stream: *mut c_void) -> c_int {
    gpu_expect_guard_flush();
    // SAFETY: as for `write`.
    FFLUSH.address().map_or(-1, |real| unsafe {
        std::mem::transmute::<usize, unsafe extern "C" fn(*mut c_void) -> c_int>(real)(stream)
    })
}
