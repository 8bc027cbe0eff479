//! A folder to run the binaries in, and ways to look at what they did.
//!
//! A test makes a [`Project`], gets a [`Call`] from it, and asserts on what
//! [`Ran`] and on the report. `builds` compiles what several tests share.

mod actions;
mod builds;
mod call;
mod paths;
mod project;
mod reports;

use std::time::{Duration, Instant};

use serde_json::Value;

pub use builds::built;
pub use call::{Call, Ran};
pub use paths::{COMMAND, ROOT, fixture};
pub use project::Project;
pub use reports::text;

/// A permanent entry of a manifest, for `test`, with these further keys.
pub fn entry(test: &str, keys: &str) -> String {
    let test = Value::from(test);
    format!("\n[[expect]]\ntest = {test}\n{keys}\nreason = 'Known.'\npermanent = true\n")
}

/// Waits for something that another process does. It fails after two minutes.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Whether the process exists and is no zombie.
pub fn is_alive(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}
