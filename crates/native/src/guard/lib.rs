//! The guard: a preloaded library that counts driver allocations, refuses those
//! that would exhaust the host, records calls inside watched regions, and asks
//! the driver whether a test left a fault behind.
//!
//! It is loaded into launchers and helpers too, and does nothing there until
//! they call the driver.
//!
//! - `driver` leads every way of finding a driver function to `hooks`.
//! - The memory hooks feed `account`, which asks `budget` and counts in `usage`.
//! - The context hooks feed `contexts`, which gives each context a `waiter`.
//! - `output` sees a test end, and `ending` then asks the waiters and `faults`.
//! - `children` keeps the guard in the whole tree, and `gtest` stops a withheld test there.
//! - `role` says what this process is to the runner, and `channel` speaks to it.
#![cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![expect(non_snake_case, reason = "the names are the driver's")]

mod account;
mod budget;
mod captures;
mod cgroup;
mod channel;
mod children;
#[expect(dead_code, reason = "the runner uses the rest")]
#[path = "../codes.rs"]
mod codes;
#[expect(dead_code, reason = "the runner uses the other half")]
mod config;
mod contexts;
mod driver;
mod elf;
mod ending;
mod faults;
#[expect(dead_code, reason = "the harness uses the rest")]
#[path = "../frame.rs"]
mod frame;
mod gtest;
mod hooks;
mod ledger;
#[path = "../link.rs"]
mod link;
mod markers;
#[expect(dead_code, reason = "the simulator uses the rest")]
#[path = "../os.rs"]
mod os;
mod output;
mod own;
mod real;
mod role;
mod state;
mod stdout;
mod sys;
#[expect(dead_code, reason = "the runner uses the rest")]
#[path = "../tally.rs"]
mod tally;
#[expect(dead_code, reason = "the runner uses the rest")]
#[path = "../tripwire.rs"]
mod tripwire;
mod usage;
mod waiter;
mod watch;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = ending::end_process;

extern "C" fn on_load() {
    output::find_real_functions();
    stdout::find_real_functions();
    ending::find_real_functions();
    ending::CHECK_DRIVER.get_or_init(|| driver::check);
    children::find_real_functions();
    let Some(config) = state::config() else {
        return;
    };
    sys::pthread_atfork(None, None, Some(on_fork));
    let start = role::find();
    children::load();
    markers::load();
    usage::load();
    if start == role::Start::AsProgram {
        let problem = ledger::open(&config.ledger).err();
        let problem =
            problem.map(|error| format!("its ledger {} is unusable: {error}", config.ledger));
        channel::announce(&problem.unwrap_or_default());
        if !driver::gets_notice() {
            channel::cannot_see("it is built for gprof, which hides the loading of the driver");
        }
        if config.check_only {
            sys::exit_now(0);
        }
    }
}

/// Runs in the child of a fork, which has no context, no memory and no threads
/// of its parent's.
extern "C" fn on_fork() {
    role::on_fork();
    usage::on_fork();
    account::on_fork();
    ledger::on_fork();
    contexts::on_fork();
    captures::on_fork();
    waiter::on_fork();
    faults::on_fork();
    ending::on_fork();
    watch::on_fork();
    gtest::on_fork();
}
