//! `history`: what changed across nights, for each test and device.
//!
//! `review::runs` gives each test its results in order, and `series` keeps apart
//! the jobs that run side by side. `trend` tells from
//! their outcomes whether it regressed, was fixed or is flaky. For a test that
//! always passed, `step` looks for a rise in its time or its peak memory.
//! `changes` gathers the answers, and `view` puts them in words.
//!
//! It goes by outcomes, not verdicts, so it needs no manifest.

mod changes;
mod series;
mod step;
mod trend;
mod view;

pub use changes::history;
