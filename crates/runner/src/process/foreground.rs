//! Starts a command with our terminal, as a shell would have.
//!
//! It stays in our process group and has our standard streams, so Ctrl-C,
//! Ctrl-Z and typed input reach it directly. We only wait beside it, holding
//! what it was given, and then end as it did.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::io::FdFlags;
use rustix::process::{Pid, Resource, Rlimit, Signal};

use super::descriptors;
use super::invocation::Invocation;
use super::stream::{Piece, Stream};
use super::supervisor::be_first_to_die;
use super::tally::Tally;

/// Signals that would end us, and are meant for the command.
const PASSED_ON: [Signal; 6] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
];
/// Another thread of ours may take the SIGCHLD, so no wait is longer than this.
const LOOK_AGAIN: Timespec = Timespec {
    tv_sec: 1,
    tv_nsec: 0,
};

/// Runs the command to its end, with no time limit.
///
/// `give` gets the guard's frames, which come over a pipe of their own.
pub fn run_in_foreground(
    invocation: &Invocation,
    token: &str,
    give: &mut dyn FnMut(Piece),
) -> io::Result<ExitStatus> {
    // With our end for writing open too, the pipe never reads as closed.
    let (frames, _writer) = io::pipe()?;
    let mut frames = File::from(OwnedFd::from(frames));
    rustix::fs::fcntl_setfl(&frames, OFlags::NONBLOCK)?;
    let tally = Tally::new()?;
    let mut command = invocation.command();
    if let Some(name) = invocation.output_variable {
        command.env(name, tally.channel(&frames)?);
    }
    let mut signals = Signals::hold()?;
    let mut child = signals.spawn(command)?;

    let mut stream = Stream::new(token);
    loop {
        let status = child.try_wait()?;
        let mut bytes = Vec::new();
        // It ends with `WouldBlock`, once it has all that has come.
        let _ = frames.read_to_end(&mut bytes);
        stream.feed(&bytes, give);
        if let Some(status) = status {
            return Ok(status);
        }
        let mut watched = [&frames, &signals.queue].map(|file| PollFd::new(file, PollFlags::IN));
        // After an interruption we only look again.
        let _ = poll(&mut watched, Some(&LOOK_AGAIN));
        signals.pass_on(Pid::from_child(&child));
    }
}

/// Ends this process with the same exit code, or by the same signal.
///
/// A shell tells the two apart: only death by SIGINT stops its loop or script.
pub fn exit_like(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else {
        std::process::exit(status.code().unwrap_or(1));
    };
    // A core dump of ours could overwrite the command's.
    let none = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let _ = rustix::process::setrlimit(Resource::Core, none);
    // SAFETY: these only set a signal's default action, and raise it.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}

/// Makes this process the command, which keeps a debugger attached to it.
///
/// The command inherits every file that we hold open, and with them the locks
/// of our lease. It returns only if it fails.
pub fn replace_this_process(invocation: &Invocation) -> io::Error {
    let open = match descriptors::open() {
        Ok(open) => open,
        Err(why) => return why,
    };
    for descriptor in open {
        // SAFETY: it has just been listed, and at worst the call fails.
        let descriptor = unsafe { BorrowedFd::borrow_raw(descriptor) };
        let _ = rustix::io::fcntl_setfd(descriptor, FdFlags::empty());
    }
    be_first_to_die();
    invocation.command().exec()
}

/// While this lives, the signals in [`PASSED_ON`] and SIGCHLD wait in a queue.
struct Signals {
    queue: File,
    mask_before: libc::sigset_t,
}

impl Signals {
    fn hold() -> io::Result<Self> {
        // SAFETY: the sets are plain data on our stack, and the new descriptor is ours alone.
        unsafe {
            let (mut held, mut mask_before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigemptyset(&mut held);
            for signal in PASSED_ON.into_iter().chain([Signal::CHILD]) {
                libc::sigaddset(&mut held, signal.as_raw());
            }
            let queue = libc::signalfd(-1, &held, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK);
            if queue < 0 {
                return Err(io::Error::last_os_error());
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut mask_before);
            Ok(Self {
                queue: File::from_raw_fd(queue),
                mask_before,
            })
        }
    }

    /// Starts the command with the signals as we found them.
    fn spawn(&self, mut command: Command) -> io::Result<std::process::Child> {
        let mask = self.mask_before;
        // SAFETY: the closure makes only system calls.
        unsafe {
            command.pre_exec(move || {
                libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut());
                be_first_to_die();
                // SIGKILL cannot be passed on, and the lease ends with us.
                Ok(rustix::process::set_parent_process_death_signal(Some(
                    Signal::KILL,
                ))?)
            });
        }
        command.spawn()
    }

    fn next(&mut self) -> Option<libc::signalfd_siginfo> {
        let mut bytes = [0u8; size_of::<libc::signalfd_siginfo>()];
        self.queue.read_exact(&mut bytes).ok()?;
        // SAFETY: the kernel has written one such struct, of plain numbers.
        Some(unsafe {
            bytes
                .as_ptr()
                .cast::<libc::signalfd_siginfo>()
                .read_unaligned()
        })
    }

    /// Sends the command each signal that only we have got.
    fn pass_on(&mut self, command: Pid) {
        while let Some(info) = self.next() {
            let is_it = |signal: &Signal| signal.as_raw() as u32 == info.ssi_signo;
            let Some(signal) = PASSED_ON.into_iter().find(is_it) else {
                continue;
            };
            // The terminal sends a key's signal to the whole group, but a
            // hang-up only to the leader of its session, which we may be.
            let is_from_a_key = info.ssi_code == libc::SI_KERNEL && signal != Signal::HUP;
            let is_from_the_command = Pid::from_raw(info.ssi_pid as i32) == Some(command);
            if !is_from_a_key && !is_from_the_command {
                let _ = rustix::process::kill_process(command, signal);
            }
        }
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        // What still waits was meant for the command, which has ended.
        while self.next().is_some() {}
        // SAFETY: it restores the mask that `hold` saved.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask_before, null_mut()) };
    }
}
