//! The guard: a preloaded library that counts driver allocations, refuses those that would
//! exhaust the host, and records calls inside watched regions.
//!
//! It is loaded into launchers and helpers too, and does nothing there until they call the driver.
#![cfg(target_os = "linux")]
#![expect(non_snake_case, reason = "the names are the driver's")]

mod account;
mod budget;
mod channel;
#[expect(dead_code, reason = "the runner uses the other half")]
mod config;
#[path = "../frame.rs"]
mod frame;
mod hooks;
mod ledger;
mod lookup;
#[expect(dead_code, reason = "the simulator uses the rest")]
#[path = "../os.rs"]
mod os;
mod watch;

use std::sync::{Mutex, MutexGuard, OnceLock};

use config::Config;

static CONFIG: OnceLock<Option<Config>> = OnceLock::new();

/// Another library's constructor may allocate before ours has run.
fn config() -> Option<&'static Config> {
    CONFIG
        .get_or_init(|| Config::decode(&std::env::var(config::VARIABLE).ok()?))
        .as_ref()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = channel::gpu_expect_guard_flush;

extern "C" fn on_load() {
    channel::find_real_functions();
    let Some(config) = config() else { return };
    if channel::claim() {
        let problem = ledger::Ledger::open(&config.ledger).err();
        let problem =
            problem.map(|error| format!("its ledger {} is unusable: {error}", config.ledger));
        channel::send(config::ATTACHED, &problem.unwrap_or_default());
        if config.check_only {
            os::_exit(0);
        }
    }
}
