//! The part of the C library that the simulator and the guard need. The values hold for Linux on
//! x86_64 and aarch64.

use std::ffi::{c_int, c_void};

pub const MAP_SHARED: c_int = 0x1;
pub const MAP_PRIVATE: c_int = 0x2;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MAP_NORESERVE: c_int = 0x4000;
pub const MADV_DONTDUMP: c_int = 16;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        len: usize,
        prot: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub fn munmap(at: usize, len: usize) -> c_int;
    pub fn madvise(at: usize, len: usize, advice: c_int) -> c_int;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
}

/// Maps `len` readable and writable bytes, and returns their address.
pub fn map(len: usize, flags: c_int, fd: c_int) -> Option<usize> {
    // SAFETY: with no fixed address, a new mapping disturbs no other memory.
    let at = unsafe { mmap(std::ptr::null_mut(), len, 0x3, flags, fd, 0) } as usize;
    (at != usize::MAX).then_some(at)
}

/// Reads a figure such as `MemAvailable:  123 kB` from a file under `/proc`, in bytes.
pub fn proc_bytes(file: &str, key: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

pub fn size(bytes: u64) -> String {
    match [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes >> shift > 0)
    {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64),
        None => format!("{bytes} B"),
    }
}
