//! Write locks on ranges of a file's bytes.
//!
//! They belong to the open file and not to the process (`F_OFD_SETLK`), so two
//! leases of one run exclude each other, and closing a file frees only its own
//! locks. rustix has no call for that kind.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

/// Beyond every range that we lock.
const END_OF_FILE: i64 = 1 << 62;

/// Takes the range. False if another lock is in the way.
pub(super) fn try_lock(file: &File, range: Range<i64>) -> io::Result<bool> {
    match fcntl(file, libc::F_OFD_SETLK, libc::F_WRLCK, range) {
        Ok(_) => Ok(true),
        Err(why) if matches!(why.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        Err(why) => Err(why),
    }
}

pub(super) fn unlock(file: &File, range: Range<i64>) -> io::Result<()> {
    fcntl(file, libc::F_OFD_SETLK, libc::F_UNLCK, range).map(drop)
}

/// Where a lock that is in the way of this range ends, if there is one.
pub(super) fn end_of_obstacle(file: &File, range: Range<i64>) -> io::Result<Option<i64>> {
    let lock = fcntl(file, libc::F_OFD_GETLK, libc::F_WRLCK, range)?;
    if i32::from(lock.l_type) == libc::F_UNLCK {
        return Ok(None);
    }
    Ok(Some(match lock.l_len {
        0 => END_OF_FILE,
        len => lock.l_start + len,
    }))
}

fn fcntl(file: &File, command: i32, kind: i32, range: Range<i64>) -> io::Result<libc::flock> {
    let mut lock = libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: range.start as _,
        l_len: (range.end - range.start) as _,
        l_pid: 0,
    };
    // SAFETY: the descriptor is open, and both commands take a pointer to a `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &mut lock) } {
        0 => Ok(lock),
        _ => Err(io::Error::last_os_error()),
    }
}
