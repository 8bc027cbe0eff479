//! What the guard does when a test ends, and when the process does.

use std::ffi::c_int;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::real::Real;
use crate::waiter::{self, IfOverdue};
use crate::{channel, config, faults, role, stdout, sys, usage};

/// The last wait left work running, and the runner has been told.
static WAS_BUSY: AtomicBool = AtomicBool::new(false);
/// The process has made its last wait.
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// Says so if a driver has been loaded unseen. The hooks lead here, so it is handed in.
pub static CHECK_DRIVER: OnceLock<fn()> = OnceLock::new();

static EXIT: Real = Real::new(c"_exit");

/// Looking a function up is not safe in a signal handler, so it is done early.
pub fn find_real_functions() {
    EXIT.address();
}

/// Waits for the card, and sends the counts and what the driver said.
/// Returns the fault's code, 0, or [`config::STILL_BUSY`].
fn ask_driver(if_overdue: IfOverdue) -> c_int {
    if let Some(check) = CHECK_DRIVER.get() {
        check();
    }
    let is_idle = waiter::wait_for_all(if_overdue);
    usage::flush_and_look_for_ended();
    if let Some(code) = faults::report() {
        return code;
    }
    if role::is_program() {
        match (is_idle, WAS_BUSY.swap(!is_idle, Relaxed)) {
            (false, _) => channel::send(config::BUSY, ""),
            (true, true) => channel::send(config::IDLE, ""),
            (true, false) => {}
        }
    }
    if is_idle { 0 } else { config::STILL_BUSY }
}

/// Ends a process that is about to run a test which it must not.
pub fn trip(why: &str) -> ! {
    channel::send(config::TRIPPED, why);
    eprintln!("gpu-expect: {why}");
    sys::exit_now(1)
}

/// Whether the program may be in the middle of a line.
#[derive(PartialEq)]
pub enum Line {
    Open,
    Whole,
}

/// The program is about to write an end-of-test marker.
pub fn on_marker(line: Line) {
    if config::is_listing() {
        trip("it began to run its tests while it was being listed");
    }
    if !role::confirm_program() {
        return;
    }
    // Behind a wrapper script, only this shows that the real program has the guard.
    if role::claim().is_some_and(|claim| claim.is_wrapper) {
        channel::announce("");
    }
    // A kernel's `printf` comes out during the wait.
    let set_aside = |kind| {
        if line == Line::Open && waiter::has_context() {
            stdout::flush();
            channel::send(kind, "");
        }
    };
    set_aside(config::ASIDE[0]);
    ask_driver(IfOverdue::Skip);
    set_aside(config::ASIDE[1]);
}

/// For a program that says itself when a test has ended. That makes it a test
/// program, also if it was forked from one.
#[unsafe(no_mangle)]
extern "C" fn gpu_expect_guard_end_test() -> c_int {
    if !role::is_program() || role::claim().is_some_and(|claim| claim.is_wrapper) {
        gpu_expect_guard_adopt(-1);
    }
    ask_driver(IfOverdue::Skip)
}

/// Makes this process a test program, as a forked worker does before its first
/// test. Its frames go to `fd`, or if that is negative, where they went before.
#[unsafe(no_mangle)]
extern "C" fn gpu_expect_guard_adopt(fd: c_int) {
    let taken = match fd {
        0.. => role::take_over(fd, false),
        _ => role::with_output(|output| role::take_over(output.as_raw_fd(), false)).flatten(),
    };
    if taken.is_some() {
        usage::on_take_over(fd >= 0);
        channel::announce("");
    }
}

/// Sends the counts so far, for a program that is about to say that a test begins.
#[unsafe(no_mangle)]
extern "C" fn gpu_expect_guard_flush() {
    usage::flush();
}

/// Arranges the last wait. Exit handlers run newest first, so from a context's
/// creation ours runs before those of the runtime and the driver.
pub fn ask_at_exit() {
    static ARRANGED: AtomicBool = AtomicBool::new(false);
    extern "C" fn at_exit() {
        ask_last_time();
    }
    extern "C" fn at_quick_exit() {
        ask_last_time();
        end_process();
    }
    if !ARRANGED.swap(true, Relaxed) {
        sys::atexit(at_exit);
        sys::at_quick_exit(at_quick_exit);
    }
}

fn ask_last_time() {
    if role::owns_state() && !HAS_ENDED.swap(true, Relaxed) {
        ask_driver(IfOverdue::WaitAgain);
        outwait_work();
    }
}

/// A kernel that is still running may yet fault. The runner's time limit ends the wait.
pub fn outwait_work() {
    let mut is_busy =
        sys::variable(config::MAY_LEAVE_WORK.as_bytes()).is_none() && waiter::is_any_overdue();
    while is_busy {
        is_busy =
            ask_driver(IfOverdue::WaitAgain) == config::STILL_BUSY && waiter::is_any_overdue();
    }
}

/// Runs after the exit handlers, which may have freed memory.
pub extern "C" fn end_process() {
    if role::owns_state() {
        usage::end_process();
    }
}

/// No exit handler runs after this, as when Python calls `os._exit`.
#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    ask_last_time();
    end_process();
    // A sanitizer may stand behind us, and change the status for what it has found.
    // SAFETY: this is its signature.
    match unsafe { EXIT.found::<extern "C" fn(c_int) -> !>() } {
        Some(exit) => exit(status),
        None => sys::exit_now(status),
    }
}

#[unsafe(no_mangle)]
extern "C" fn _Exit(status: c_int) -> ! {
    _exit(status)
}

pub fn on_fork() {
    WAS_BUSY.store(false, Relaxed);
    HAS_ENDED.store(false, Relaxed);
}
