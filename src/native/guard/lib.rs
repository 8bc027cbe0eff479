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
mod real;
mod state;
mod watch;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = channel::gpu_expect_guard_flush;

extern "C" fn on_load() {
    channel::find_real_functions();
    let Some(config) = state::config() else {
        return;
    };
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
