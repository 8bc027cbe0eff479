//! The guard's settings, and the kinds of cell that its parts keep their state in.

use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::config::{self, Config};
use crate::link::Link;

/// The settings, or none if no runner started this process.
pub fn config() -> Option<&'static Config> {
    static CONFIG: OnceLock<Option<Config>> = OnceLock::new();
    // Another library's constructor may allocate before ours has run.
    let read = || Config::decode(&std::env::var(config::VARIABLE).ok()?);
    CONFIG.get_or_init(read).as_ref()
}

/// What the runner holds open for this child.
pub struct Runner {
    pub output: Link,
    pub tally: Link,
}

pub fn runner() -> Option<&'static Runner> {
    static RUNNER: OnceLock<Option<Runner>> = OnceLock::new();
    let read = || {
        let text = std::env::var(config::CHANNEL).ok()?;
        let (output, tally) = text.split_once(' ')?;
        Some(Runner {
            output: Link::decode(output)?,
            tally: Link::decode(tally)?,
        })
    };
    RUNNER.get_or_init(read).as_ref()
}

/// A reference that can be changed, and read without a lock.
pub struct Shared<T>(AtomicPtr<T>);

impl<T: Sync> Shared<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: it is null, or came from a static reference.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn set(&self, value: &'static T) {
        self.0.store(std::ptr::from_ref(value).cast_mut(), Release);
    }

    pub fn clear(&self) {
        self.0.store(null_mut(), Release);
    }
}

/// State behind a lock, which the child of a fork can drop. Another of the
/// parent's threads may have held the lock, so the child never touches it.
pub struct PerProcess<T>(Shared<Mutex<T>>);

impl<T: Default + Send> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Shared::new())
    }

    pub fn lock(&self) -> MutexGuard<'static, T> {
        loop {
            if let Some(mutex) = self.0.get() {
                return mutex.lock().unwrap_or_else(PoisonError::into_inner);
            }
            // Of two threads that come first, one leaks an empty state.
            let new = Box::into_raw(Box::default());
            let _ = self.0.0.compare_exchange(null_mut(), new, AcqRel, Acquire);
        }
    }

    pub fn start_afresh(&self) {
        self.0.clear();
    }
}
