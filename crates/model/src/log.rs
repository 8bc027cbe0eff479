//! `GPU_EXPECT_LOG=debug`: what a run does and why, on standard error.
//!
//! It bypasses the `log` crate, whose one logger belongs to the user's test program.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use crate::{github, text};

/// When the first line was asked for. `None` if the log is off.
static BEGAN: LazyLock<Option<Instant>> = LazyLock::new(|| {
    let level = std::env::var("GPU_EXPECT_LOG").unwrap_or_default();
    let level = level.trim().to_ascii_lowercase();
    if !["", "off", "debug"].contains(&level.as_str()) {
        print("warning: GPU_EXPECT_LOG takes `debug` or `off`");
    }
    (level == "debug").then(Instant::now)
});

/// Logs a line. Its arguments are worked out only if the log is on.
#[macro_export]
macro_rules! debug {
    ($($format:tt)+) => {
        $crate::log::line(|| format!($($format)+))
    };
}

#[doc(hidden)]
pub fn line(text: impl FnOnce() -> String) {
    if let Some(began) = *BEGAN {
        let seconds = began.elapsed().as_secs_f64();
        print(&format!("gpu-expect: [{seconds:.3}s] {}", text()));
    }
}

fn print(line: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(
        std::io::stderr(),
        "{}",
        github::defused(&text::one_line(line))
    );
}
