//! Remembers a sticky error or a faulty card, once the driver has told of one.
//!
//! It stays known if the program then resets the device, because a reset does
//! not make the process usable again.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};

use crate::codes::{self, Reach};
use crate::{channel, config, role};

static KNOWN: AtomicI32 = AtomicI32::new(0);
/// No call of the program's own has returned it.
static IS_UNTOLD: AtomicBool = AtomicBool::new(false);
static SENT: AtomicI32 = AtomicI32::new(0);

/// Looks at what a driver call has answered, and passes it on.
#[inline]
pub fn note(status: i32) -> i32 {
    if status != 0 {
        note_error(status);
    }
    status
}

/// The same for the guard's own wait, which has no reason to fail but a fault.
pub fn note_own(status: i32) -> i32 {
    // The driver answers so once it has begun to shut down.
    const DEINITIALIZED: i32 = 4;
    if status != 0 && status != DEINITIALIZED {
        if KNOWN.compare_exchange(0, status, SeqCst, SeqCst).is_ok() {
            IS_UNTOLD.store(true, SeqCst);
        }
        note_error(status);
    }
    status
}

#[cold]
fn note_error(status: i32) {
    let is_worse = |known| match reach(status) {
        Reach::Call => false,
        Reach::Process => known == 0,
        Reach::Card => reach(known) != Reach::Card,
    };
    let _ = KNOWN.fetch_update(SeqCst, SeqCst, |known| is_worse(known).then_some(status));
    report();
}

fn reach(status: i32) -> Reach {
    codes::find(status).map_or(Reach::Call, |code| code.reach)
}

/// Tells the runner of the fault, if it is new, and returns it.
///
/// A test may poison the context of its own child on purpose, so a child tells
/// only of a faulty card, and of a fault that it never met itself.
pub fn report() -> Option<i32> {
    let code = Some(KNOWN.load(SeqCst)).filter(|code| *code != 0)?;
    let concerns_runner =
        role::is_program() || IS_UNTOLD.load(SeqCst) || reach(code) == Reach::Card;
    if SENT.load(SeqCst) != code && concerns_runner {
        channel::send_numbers(std::process::id(), config::FAULT, code);
        // Only now, so that no other thread goes on before the frame is out.
        SENT.store(code, SeqCst);
    }
    Some(code)
}

pub fn on_fork() {
    KNOWN.store(0, SeqCst);
    SENT.store(0, SeqCst);
    IS_UNTOLD.store(false, SeqCst);
}
