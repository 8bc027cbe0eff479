//! Lets a run that is cancelled say what it had found, before it ends.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicI32, Ordering};

static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// From now on, the first SIGTERM or SIGINT is only noted. A second ends the process.
pub fn catch() {
    extern "C" fn note(signal: libc::c_int) {
        CAUGHT.store(signal, Ordering::Relaxed);
    }
    for signal in [libc::SIGTERM, libc::SIGINT] {
        // SAFETY: the handler only stores a number, and the actions are on our stack.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // A shell has its background jobs ignore SIGINT.
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = note as extern "C" fn(libc::c_int) as usize;
                action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

/// The name of the signal that has come, if one has.
pub fn caught() -> Option<&'static str> {
    match CAUGHT.load(Ordering::Relaxed) {
        0 => None,
        libc::SIGINT => Some("SIGINT"),
        _ => Some("SIGTERM"),
    }
}

/// Ends this process by that signal, if one has come.
pub fn obey() {
    if caught().is_some() {
        super::exit_like(ExitStatus::from_raw(CAUGHT.load(Ordering::Relaxed)));
    }
}
