//! Sends frames to the runner. It takes no lock and no heap, so a signal handler may.
//!
//! Many tests share a process, and the runner reads their output later than
//! they write it. So frames travel in the output itself, where their place
//! says which test they belong to.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{config, frame, role, state, sys};

/// The process that has said that the guard is attached to it.
static ANNOUNCED: AtomicU32 = AtomicU32::new(0);

pub fn send(kind: &str, text: &str) {
    send_as(std::process::id(), kind, text);
}

/// Sends a frame whose text is a few numbers, on behalf of process `pid`.
pub fn send_numbers(pid: u32, kind: &str, numbers: impl Display) {
    let mut buffer = [0; 96];
    let mut room = &mut buffer[..];
    let _ = write!(room, "{numbers}");
    let unused = room.len();
    let text = std::str::from_utf8(&buffer[..buffer.len() - unused]);
    send_as(pid, kind, text.unwrap_or_default());
}

/// Says, once, that this process is the test program and has the guard.
pub fn announce(problem: &str) {
    let pid = std::process::id();
    if ANNOUNCED.swap(pid, Relaxed) != pid {
        send(config::ATTACHED, problem);
    }
}

/// Says that some calls may reach the driver unseen.
pub fn cannot_see(why: &str) {
    send(config::BLIND, why);
}

/// The simulator calls this with the name of a call that it lacks.
#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_expect_guard_not_simulated(name: *const u8, len: usize) {
    // SAFETY: the simulator passes a `str`.
    send(config::NOT_SIMULATED, unsafe {
        std::str::from_utf8_unchecked(std::slice::from_raw_parts(name, len))
    });
}

fn send_as(pid: u32, kind: &str, text: &str) {
    let Some(config) = state::config() else {
        return;
    };
    sys::keeping_errno(|| {
        // With the runner gone there is nobody to tell.
        role::with_output(|file| {
            frame::send_as(&mut Patient(file), &config.token, pid, kind, text)
        });
    });
}

/// Waits for room, even if the program has made its output non-blocking.
struct Patient<'a>(&'a File);

impl Write for Patient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match sys::write(self.0, bytes) {
                Err(why) if why.kind() == ErrorKind::WouldBlock => sys::wait_until_writable(self.0),
                written => return written,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
