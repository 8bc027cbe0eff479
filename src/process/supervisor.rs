//! A small process between us and each child, which ends the child's whole tree.
//!
//! It adopts every orphan below it, so nothing escapes by leaving its process group. It acts when
//! the child ends, or when its socket to us closes, which the kernel does however we die.
//!
//! All of this runs between `fork` and `exec` in a copy of a threaded program, so it makes only
//! system calls: no heap, no locks.

use std::ffi::CStr;
use std::io::{self, Write};
use std::os::fd::RawFd;
use std::ptr::null_mut;

use libc::{c_int, pid_t};

/// Time for a launcher to end its remote processes, between SIGTERM and SIGKILL.
pub(super) const GRACE_MS: c_int = 2000;

/// Returns in the process that is to become the child, and never in the supervisor.
///
/// # Safety
/// Call it only from `pre_exec`. `socket` is open.
pub(super) unsafe fn interpose(socket: RawFd) -> io::Result<()> {
    // SAFETY: these are plain system calls on this process, with pointers to its own stack.
    unsafe {
        let (mut signals, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigemptyset(&mut signals);
        for signal in [
            libc::SIGCHLD,
            libc::SIGTERM,
            libc::SIGINT,
            libc::SIGHUP,
            libc::SIGPIPE,
        ] {
            libc::sigaddset(&mut signals, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &signals, &mut before);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        // Out of our group, so that a signal to the whole job leaves it alive to clean up.
        libc::setpgid(0, 0);
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                libc::sigprocmask(libc::SIG_SETMASK, &before, null_mut());
                libc::setpgid(0, 0);
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                // GPU memory does not show in a process's size, so the kernel would pick another victim.
                let score = libc::open(
                    c"/proc/self/oom_score_adj".as_ptr(),
                    libc::O_WRONLY | libc::O_CLOEXEC,
                );
                libc::write(score, c"1000".as_ptr().cast(), 4);
                Ok(())
            }
            child => {
                // It must hold none of our pipes or leases.
                libc::dup2(socket, 0);
                if libc::syscall(libc::SYS_close_range, 1, c_int::MAX, 0) != 0 {
                    (1..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 16) as c_int)
                        .for_each(|fd| _ = libc::close(fd));
                }
                let status = wait_for(child, libc::signalfd(-1, &signals, 0));
                end_the_rest(child);
                libc::write(0, (&raw const status).cast(), size_of::<c_int>());
                libc::_exit(0)
            }
        }
    }
}

/// The child's wait status.
unsafe fn wait_for(child: pid_t, signals: c_int) -> c_int {
    let mut watched = [0, signals].map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    let mut kill_at = None;
    // SAFETY: as in `interpose`.
    unsafe {
        loop {
            let now = std::time::Instant::now();
            let left = kill_at.map_or(-1, |at: std::time::Instant| {
                at.saturating_duration_since(now).as_millis() as c_int
            });
            if libc::poll(watched.as_mut_ptr(), 2, left) == 0 {
                libc::kill(child, libc::SIGKILL);
                kill_at = None;
            }
            let mut signal: libc::signalfd_siginfo = std::mem::zeroed();
            if watched[1].revents != 0 {
                libc::read(signals, (&raw mut signal).cast(), size_of_val(&signal));
            }
            let told_to_end = watched[0].revents != 0
                || ![0, libc::SIGCHLD].contains(&(signal.ssi_signo as c_int));
            if told_to_end && watched[0].fd == 0 {
                watched[0].fd = -1;
                libc::kill(child, libc::SIGTERM);
                kill_at = Some(
                    std::time::Instant::now() + std::time::Duration::from_millis(GRACE_MS as u64),
                );
            }
            let mut status = 0;
            while let ended @ 1.. = libc::waitpid(-1, &mut status, libc::WNOHANG) {
                if ended == child {
                    return status;
                }
            }
        }
    }
}

/// Kills our children until there are none: each death makes that process's children ours.
unsafe fn end_the_rest(group: pid_t) {
    // SAFETY: as in `interpose`.
    unsafe {
        libc::kill(-group, libc::SIGKILL);
        while libc::waitpid(-1, null_mut(), libc::WNOHANG) != -1 {
            if kill_children() == 0 {
                return;
            }
            libc::waitpid(-1, null_mut(), 0);
            while libc::waitpid(-1, null_mut(), libc::WNOHANG) > 0 {}
        }
    }
}

/// Returns how many it killed.
unsafe fn kill_children() -> usize {
    // Where `linux_dirent64` has its length and its name.
    const LENGTH: usize = 16;
    const NAME: usize = 19;
    let (mut entries, mut killed) = ([0u8; 4096], 0);
    // SAFETY: as in `interpose`.
    unsafe {
        let (own, folder) = (
            libc::getpid(),
            libc::open(c"/proc".as_ptr(), libc::O_RDONLY | libc::O_DIRECTORY),
        );
        while let len @ 1.. = libc::syscall(
            libc::SYS_getdents64,
            folder,
            entries.as_mut_ptr(),
            entries.len(),
        ) {
            let mut rest = &entries[..len as usize];
            while !rest.is_empty() {
                let name = CStr::from_bytes_until_nul(&rest[NAME..])
                    .ok()
                    .and_then(|name| name.to_str().ok());
                if let Some(pid) = name
                    .and_then(|name| name.parse().ok())
                    .filter(|pid| parent_of(*pid) == Some(own))
                {
                    killed += usize::from(libc::kill(pid, libc::SIGKILL) == 0);
                }
                rest = &rest[u16::from_ne_bytes([rest[LENGTH], rest[LENGTH + 1]]).into()..];
            }
        }
        libc::close(folder);
    }
    killed
}

fn parent_of(pid: pid_t) -> Option<pid_t> {
    let (mut path, mut stat) = ([0u8; 32], [0u8; 256]);
    write!(&mut path[..], "/proc/{pid}/stat").ok()?;
    // SAFETY: the path ends in a zero byte, and the read stays within its buffer.
    let len = unsafe {
        let file = libc::open(path.as_ptr().cast(), libc::O_RDONLY);
        let len = libc::read(file, stat.as_mut_ptr().cast(), stat.len());
        libc::close(file);
        usize::try_from(len).ok()?
    };
    // `pid (name) state parent ...`, where the name may hold anything.
    let after_name = stat[..len].rsplit(|byte| *byte == b')').next()?;
    std::str::from_utf8(after_name)
        .ok()?
        .split(' ')
        .nth(2)?
        .parse()
        .ok()
}
