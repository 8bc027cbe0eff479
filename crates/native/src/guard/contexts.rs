//! The contexts that the program has made. The guard never makes or retains one.
//!
//! A context takes any fault with it, so it is waited for before it is
//! destroyed. The lock is never held during that wait, or a driver call.

use crate::state::{self, PerProcess};
use crate::waiter::Waiter;
use crate::{account, captures, ending};

/// How the driver's functions name a context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Id {
    /// The primary context of this device.
    Primary(i32),
    Created(usize),
}

struct Context {
    id: Id,
    handle: usize,
    /// How often it has been retained and not released.
    users: usize,
    /// None while it is being destroyed.
    waiter: Option<&'static Waiter>,
}

static CONTEXTS: PerProcess<Vec<Context>> = PerProcess::new();

/// Gives the context a waiter, if it is still there and has none.
fn assign_waiter(id: Id) {
    let device = match id {
        Id::Primary(device) => Some(device),
        Id::Created(_) => None,
    };
    let lacking = change(id, |context| {
        context.waiter.is_none().then_some(context.handle)
    });
    let Some(handle) = lacking.flatten() else {
        return;
    };
    let waiter = Waiter::assign(handle, device);
    // Another thread may have been quicker.
    let kept = change(id, |context| *context.waiter.get_or_insert(waiter));
    if !kept.is_some_and(|kept| std::ptr::eq(kept, waiter)) {
        waiter.set_free();
    }
}

/// The program has created or retained a context.
pub fn acquired(id: Id, handle: usize) {
    if state::config().is_none() {
        return;
    }
    ending::ask_at_exit();
    let mut contexts = CONTEXTS.lock();
    let index = contexts.iter().position(|context| context.id == id);
    let index = index.unwrap_or_else(|| {
        contexts.push(Context {
            id,
            handle,
            users: 0,
            waiter: None,
        });
        contexts.len() - 1
    });
    let context = &mut contexts[index];
    context.handle = handle;
    context.users += 1;
    drop(contexts);
    assign_waiter(id);
}

/// Makes a call that gives up one use of a context, and destroys it if that was the last.
pub fn release(id: Id, call: impl FnOnce() -> i32) -> i32 {
    let is_last = change(id, |context| {
        context.users = context.users.saturating_sub(1);
        context.users == 0
    });
    if is_last == Some(false) {
        return call();
    }
    destroy(id, call)
}

/// Makes a call that destroys a context. A primary one keeps its users, who may bring it back.
pub fn destroy(id: Id, call: impl FnOnce() -> i32) -> i32 {
    if let Some(waiter) = change(id, |context| context.waiter.take()).flatten() {
        waiter.retire(ending::outwait_work);
    }
    let status = call();
    if status == 0 {
        let handle = change(id, |context| context.handle);
        if let Some(handle) = handle {
            captures::end_all_in(handle);
        }
        account::forget_what_the_driver_freed(handle);
    }
    CONTEXTS
        .lock()
        .retain(|context| context.id != id || context.users > 0);
    assign_waiter(id);
    status
}

fn change<T>(id: Id, work: impl FnOnce(&mut Context) -> T) -> Option<T> {
    let mut contexts = CONTEXTS.lock();
    contexts
        .iter_mut()
        .find(|context| context.id == id)
        .map(work)
}

pub fn on_fork() {
    CONTEXTS.start_afresh();
}
