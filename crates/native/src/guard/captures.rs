//! The stream captures that are open. Waiting for a context during one would
//! invalidate it, from any thread and in any capture mode.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::own;
use crate::state::PerProcess;
use crate::sys;

/// `CU_STREAM_PER_THREAD`. The null stream can be captured only where it means this.
const PER_THREAD: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Created(usize),
    OfThread(usize),
}

struct Capture {
    stream: Stream,
    context: usize,
}

static CAPTURES: PerProcess<Vec<Capture>> = PerProcess::new();
/// Their number, and those that are about to begin. It is read without the lock.
static OPEN: AtomicUsize = AtomicUsize::new(0);

impl Stream {
    fn of(handle: usize) -> Self {
        match handle {
            0 | PER_THREAD => Self::OfThread(sys::pthread_self()),
            _ => Self::Created(handle),
        }
    }
}

pub fn any_open() -> bool {
    OPEN.load(SeqCst) != 0
}

/// Counts a capture from before `call` begins it.
pub fn begin(stream: usize, call: impl FnOnce() -> i32) -> i32 {
    OPEN.fetch_add(1, SeqCst);
    let status = call();
    if status == 0 {
        let capture = Capture {
            stream: Stream::of(stream),
            context: current_context(),
        };
        CAPTURES.lock().push(capture);
    } else {
        OPEN.fetch_sub(1, SeqCst);
    }
    status
}

/// The stream's capture has ended, or the stream is gone.
pub fn end(stream: usize) {
    forget(|capture| capture.stream == Stream::of(stream));
}

/// The context is gone, and its streams with it.
pub fn end_all_in(context: usize) {
    forget(|capture| capture.context == context);
}

fn forget(has_ended: impl Fn(&Capture) -> bool) {
    if any_open() {
        let mut captures = CAPTURES.lock();
        let ended = captures.extract_if(.., |capture| has_ended(capture));
        OPEN.fetch_sub(ended.count(), SeqCst);
    }
}

fn current_context() -> usize {
    let mut context = 0;
    own::get_context(|get| get(&mut context));
    context
}

pub fn on_fork() {
    CAPTURES.start_afresh();
    OPEN.store(0, SeqCst);
}
