//! What the parts of the guard share.

use std::sync::{Mutex, MutexGuard, OnceLock};

use crate::config::{self, Config};

static CONFIG: OnceLock<Option<Config>> = OnceLock::new();

/// Another library's constructor may allocate before ours has run.
pub fn config() -> Option<&'static Config> {
    CONFIG
        .get_or_init(|| Config::decode(&std::env::var(config::VARIABLE).ok()?))
        .as_ref()
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}
