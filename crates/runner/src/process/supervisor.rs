//! A small process between us and each child, which ends the child's whole tree.
//!
//! It adopts every orphan below it, so nothing escapes by leaving its process
//! group. It acts when the child ends, or when its socket to us closes, which
//! the kernel does however we die.
//!
//! All of this runs between `fork` and `exec` in a copy of a threaded program,
//! so it makes only system calls: no heap, no locks.

use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use libc::{c_int, pid_t, sigset_t};
use rustix::fs::{Mode, OFlags, RawDir};

/// Time for a launcher to end its remote processes, between SIGTERM and SIGKILL.
pub(super) const GRACE: Duration = Duration::from_secs(2);
/// Where the supervisor keeps its socket to us. It closes every other descriptor.
const LIFELINE: RawFd = 0;
/// The supervisor reads these from a descriptor. All but the first tell it to end the child.
const SIGNALS: [c_int; 5] = [
    libc::SIGCHLD,
    libc::SIGTERM,
    libc::SIGINT,
    libc::SIGHUP,
    libc::SIGPIPE,
];

/// Returns in the process that is to become the child, and never in the supervisor.
///
/// # Safety
/// Call it only from `pre_exec`. `socket` is open.
pub(super) unsafe fn interpose(socket: RawFd, keeps_descendants: bool) -> io::Result<()> {
    // SAFETY: these are plain system calls on this process, with pointers to its own stack.
    unsafe {
        let mut signals = std::mem::zeroed();
        let mut mask_before = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        for signal in SIGNALS {
            libc::sigaddset(&mut signals, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &signals, &mut mask_before);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        // Out of our group, so that a signal to the whole job leaves it alive to clean up.
        libc::setpgid(0, 0);
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => prepare_child(&mask_before),
            child => supervise(child, socket, &signals, keeps_descendants),
        }
    }
    Ok(())
}

fn prepare_child(signal_mask: &sigset_t) {
    // SAFETY: as in `interpose`.
    unsafe {
        libc::sigprocmask(libc::SIG_SETMASK, signal_mask, null_mut());
        libc::setpgid(0, 0);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    be_first_to_die();
}

/// GPU memory does not show in a process's size, so the kernel's out-of-memory
/// killer would pick another victim. This makes only system calls.
pub(super) fn be_first_to_die() {
    let flags = OFlags::WRONLY | OFlags::CLOEXEC;
    if let Ok(score) = rustix::fs::open(c"/proc/self/oom_score_adj", flags, Mode::empty()) {
        let _ = rustix::io::write(score, b"1000");
    }
}

/// The whole life of the supervisor.
///
/// # Safety
/// Nothing in this process uses a descriptor afterwards.
unsafe fn supervise(child: pid_t, socket: RawFd, signals: &sigset_t, keeps_descendants: bool) -> ! {
    // SAFETY: as in `interpose`.
    unsafe {
        // It must hold none of our pipes or leases.
        libc::dup2(socket, LIFELINE);
        if libc::syscall(libc::SYS_close_range, 1, c_int::MAX, 0) != 0 {
            let most = libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 16) as c_int;
            for descriptor in 1..most {
                libc::close(descriptor);
            }
        }
        let status = wait_for(child, libc::signalfd(-1, signals, 0));
        let keeps_descendants = keeps_descendants && reap(libc::WNOHANG).0 != -1;
        if !keeps_descendants {
            end_the_rest(child);
        }
        libc::write(LIFELINE, (&raw const status).cast(), size_of::<c_int>());
        if keeps_descendants {
            // The runner writes nothing, so this waits until it closes its end.
            libc::read(LIFELINE, [0_u8].as_mut_ptr().cast(), 1);
            end_the_rest(child);
        }
        libc::_exit(0)
    }
}

/// Waits for the child's status, and ends the child first if told to.
fn wait_for(child: pid_t, signals: RawFd) -> c_int {
    const IGNORED: RawFd = -1;
    let mut watched = [LIFELINE, signals].map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    let mut kill_at: Option<Instant> = None;
    loop {
        let left = kill_at.map(|at| at.saturating_duration_since(Instant::now()));
        let timeout = left.map_or(-1, |left| left.as_millis() as c_int);
        // SAFETY: the array has two entries.
        if unsafe { libc::poll(watched.as_mut_ptr(), 2, timeout) } == 0 {
            kill(child, libc::SIGKILL);
            kill_at = None;
        }

        let [lifeline, pending] = &mut watched;
        let signalled = pending.revents != 0 && read_signal(signals) != libc::SIGCHLD;
        if (lifeline.revents != 0 || signalled) && lifeline.fd != IGNORED {
            lifeline.fd = IGNORED;
            kill(child, libc::SIGTERM);
            kill_at = Some(Instant::now() + GRACE);
        }

        while let (ended @ 1.., status) = reap(libc::WNOHANG) {
            if ended == child {
                return status;
            }
        }
    }
}

fn read_signal(signals: RawFd) -> c_int {
    // SAFETY: the struct is plain data, and the read stays within it.
    unsafe {
        let mut signal: libc::signalfd_siginfo = std::mem::zeroed();
        libc::read(signals, (&raw mut signal).cast(), size_of_val(&signal));
        signal.ssi_signo as c_int
    }
}

/// `waitpid` for any child: its id and status. The id is -1 if there are no children.
pub(super) fn reap(options: c_int) -> (pid_t, c_int) {
    let mut status = 0;
    // SAFETY: the pointer is to our own stack.
    let ended = unsafe { libc::waitpid(-1, &mut status, options) };
    (ended, status)
}

fn kill(pid: pid_t, signal: c_int) -> bool {
    // SAFETY: it touches no memory.
    unsafe { libc::kill(pid, signal) == 0 }
}

/// Kills our children until there are none: each death makes that process's children ours.
fn end_the_rest(group: pid_t) {
    kill(-group, libc::SIGKILL);
    while reap(libc::WNOHANG).0 != -1 && kill_children() > 0 {
        reap(0);
        while reap(libc::WNOHANG).0 > 0 {}
    }
}

/// Returns how many it killed.
fn kill_children() -> usize {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY;
    let Ok(folder) = rustix::fs::open(c"/proc", flags, Mode::empty()) else {
        return 0;
    };
    let our_pid = std::process::id() as pid_t;
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(folder, &mut buffer);
    let mut killed = 0;
    while let Some(Ok(entry)) = entries.next() {
        if let Ok(name) = entry.file_name().to_str()
            && let Ok(pid) = name.parse()
            && parent_of(pid) == Some(our_pid)
        {
            killed += usize::from(kill(pid, libc::SIGKILL));
        }
    }
    killed
}

pub(super) fn parent_of(pid: pid_t) -> Option<pid_t> {
    let mut path = [0; 32];
    write!(&mut path[..], "/proc/{pid}/stat").ok()?;
    let path = std::ffi::CStr::from_bytes_until_nul(&path).ok()?;
    let file = rustix::fs::open(path, OFlags::RDONLY, Mode::empty()).ok()?;
    let mut stat = [0; 256];
    let len = rustix::io::read(file, &mut stat).ok()?;
    // `pid (name) state parent ...`, where the name may hold anything.
    let after_name = stat[..len].rsplit(|byte| *byte == b')').next()?;
    let parent = std::str::from_utf8(after_name).ok()?.split(' ').nth(2)?;
    parent.parse().ok()
}
