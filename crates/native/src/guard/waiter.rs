//! Waiters: threads that wait for a context's work, so that nobody else waits for ever.
//!
//! Only `cuCtxSynchronize` covers every stream, and it has no time limit. So
//! each context has a thread that makes the call when asked. Asking takes no
//! lock and no heap, since a framework may end a test in a signal handler.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};

use crate::state::{PerProcess, Shared};
use crate::{captures, faults, own, sys};

/// The longest that a test's end waits for the card.
const LIMIT: Duration = Duration::from_secs(2);
/// An idle context answers sooner than a sleeping thread wakes, and short tests
/// follow each other as fast. So both sides yield for this long before they sleep.
const SPIN: Duration = Duration::from_micros(200);
const NO_CONTEXT: usize = 0;
const NOT_PRIMARY: i32 = -1;

/// The newest of a list that only grows. A waiter is used again once its context is gone.
static NEWEST: Shared<Waiter> = Shared::new();

/// Held while one is added to that list.
static TURNS: PerProcess<()> = PerProcess::new();

/// Questions are numbered, and an answer settles every question up to its own.
pub struct Waiter {
    context: AtomicUsize,
    /// For a primary context, its device.
    device: AtomicI32,
    asked: AtomicU32,
    answered: AtomicU32,
    /// The last question that was not answered within the limit.
    given_up: AtomicU32,
    older: Option<&'static Waiter>,
}

/// What to do about a context that has already outlasted one wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfOverdue {
    /// One endless kernel must not cost every later test the limit.
    Skip,
    /// It is the last chance to learn of a fault.
    WaitAgain,
}

fn all() -> impl Iterator<Item = &'static Waiter> + Clone {
    std::iter::successors(NEWEST.get(), |waiter| waiter.older)
}

fn in_use() -> impl Iterator<Item = &'static Waiter> + Clone {
    all().filter(|waiter| waiter.context.load(SeqCst) != NO_CONTEXT)
}

pub fn has_context() -> bool {
    in_use().next().is_some()
}

/// Whether some context has outlasted a wait.
pub fn is_any_overdue() -> bool {
    in_use().any(Waiter::is_overdue)
}

/// Waits for every context. False if some work may still be running.
pub fn wait_for_all(if_overdue: IfOverdue) -> bool {
    wait_for(in_use(), if_overdue)
}

fn wait_for(waiters: impl Iterator<Item = &'static Waiter> + Clone, if_overdue: IfOverdue) -> bool {
    if waiters.clone().next().is_none() {
        return true;
    }
    let is_wanted = |waiter: &&Waiter| if_overdue == IfOverdue::WaitAgain || !waiter.is_overdue();
    for waiter in waiters.clone().filter(is_wanted) {
        waiter.asked.fetch_add(1, SeqCst);
        sys::wake(&waiter.asked);
    }
    let deadline = Instant::now() + LIMIT;
    let unanswered = waiters.filter(|waiter| !is_wanted(waiter) || !waiter.await_answer(deadline));
    unanswered.count() == 0 && !captures::any_open()
}

/// Lets the questions that are under way reach the driver, before a capture begins.
pub fn await_answers() {
    let deadline = Instant::now() + LIMIT;
    for waiter in all().filter(|waiter| !waiter.is_overdue()) {
        waiter.await_answer(deadline);
    }
}

impl Waiter {
    /// Gives a context a waiter. Starting a thread takes the loader's lock, so the
    /// caller must hold none of ours.
    pub fn assign(context: usize, device: Option<i32>) -> &'static Self {
        let take = |waiter: &&Self| {
            let is_idle = waiter.answered.load(SeqCst) == waiter.asked.load(SeqCst);
            is_idle
                && waiter
                    .context
                    .compare_exchange(NO_CONTEXT, context, SeqCst, SeqCst)
                    .is_ok()
        };
        let waiter = all().find(take).unwrap_or_else(|| Self::start(context));
        waiter.device.store(device.unwrap_or(NOT_PRIMARY), SeqCst);
        waiter
    }

    fn start(context: usize) -> &'static Self {
        let turn = TURNS.lock();
        let waiter: &'static Self = Box::leak(Box::new(Self {
            context: AtomicUsize::new(context),
            device: AtomicI32::new(NOT_PRIMARY),
            asked: AtomicU32::new(0),
            answered: AtomicU32::new(0),
            given_up: AtomicU32::new(0),
            older: NEWEST.get(),
        }));
        NEWEST.set(waiter);
        drop(turn);
        // The program's signals must go to its own threads. Without a thread,
        // no question is answered, and the context counts as busy.
        let thread = std::thread::Builder::new().name("gpu-expect".into());
        let _ = sys::without_signals(|| thread.spawn(|| waiter.serve()));
        waiter
    }

    /// Waits for the context one last time, and then leaves it alone.
    pub fn retire(&'static self, if_busy: fn()) {
        if !wait_for(std::iter::once(self), IfOverdue::WaitAgain) {
            if_busy();
        }
        self.set_free();
    }

    pub fn set_free(&self) {
        self.context.store(NO_CONTEXT, SeqCst);
    }

    fn is_overdue(&self) -> bool {
        self.given_up.load(SeqCst) > self.answered.load(SeqCst)
    }

    fn await_answer(&self, deadline: Instant) -> bool {
        let question = self.asked.load(SeqCst);
        let in_time = await_number(&self.answered, question, deadline);
        if !in_time {
            self.given_up.fetch_max(question, SeqCst);
        }
        in_time
    }

    fn serve(&self) {
        loop {
            let next = self.answered.load(SeqCst) + 1;
            if !await_number(
                &self.asked,
                next,
                Instant::now() + Duration::from_secs(3600),
            ) {
                continue;
            }
            let question = self.asked.load(SeqCst);
            if !captures::any_open() {
                self.synchronize();
            }
            self.answered.store(question, SeqCst);
            sys::wake(&self.answered);
        }
    }

    fn synchronize(&self) {
        let context = self.context.load(SeqCst);
        if context != NO_CONTEXT
            && self.is_active()
            && own::set_context(|set| faults::note_own(set(context))) == Some(0)
        {
            own::synchronize(|synchronize| faults::note_own(synchronize()));
            own::set_context(|set| set(NO_CONTEXT));
        }
    }

    /// False for a primary context that was reset and has not been used since.
    fn is_active(&self) -> bool {
        let device = self.device.load(SeqCst);
        let mut active = 1;
        if device != NOT_PRIMARY {
            own::primary_state(|get| faults::note(get(device, &mut 0, &mut active)));
        }
        active != 0
    }
}

/// Waits until `counter` has reached `number`. False if the deadline came first.
fn await_number(counter: &AtomicU32, number: u32, deadline: Instant) -> bool {
    let has_reached = || counter.load(SeqCst) >= number;
    spin_until(has_reached);
    loop {
        let value = counter.load(SeqCst);
        let left = deadline.saturating_duration_since(Instant::now());
        if value >= number || left.is_zero() {
            return value >= number;
        }
        sys::sleep_while(counter, value, left);
    }
}

/// Yields for a moment, in the hope that no sleep is needed.
///
/// On a crowded machine a yield gives away a whole time slice. Once that has
/// happened, the next waits go straight to sleep.
fn spin_until(is_done: impl Fn() -> bool) {
    const WAITS_AFTER_CROWDING: u32 = 500;
    static WAITS_TO_SKIP: AtomicU32 = AtomicU32::new(0);
    let one_less = |waits: u32| waits.checked_sub(1);
    if WAITS_TO_SKIP.fetch_update(SeqCst, SeqCst, one_less).is_ok() {
        return;
    }
    let start = Instant::now();
    while !is_done() && start.elapsed() < SPIN {
        std::thread::yield_now();
    }
    if start.elapsed() > 5 * SPIN {
        WAITS_TO_SKIP.store(WAITS_AFTER_CROWDING, SeqCst);
    }
}

pub fn on_fork() {
    NEWEST.clear();
    TURNS.start_afresh();
}
