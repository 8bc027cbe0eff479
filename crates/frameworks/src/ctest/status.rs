//! CTest's words for how a test ended, on the console and in its files.

use model::outcome::Outcome;

/// From the end of a console line, such as `Passed` or `Exception: SegFault`.
pub(super) fn on_console(status: &str) -> Outcome {
    match status {
        "Not Run (Disabled)" => Outcome::Skip,
        _ if status.starts_with("Passed") => Outcome::Pass,
        _ if status.starts_with("Skipped") => Outcome::Skip,
        _ if status.starts_with("Not Run") => Outcome::Missing,
        _ if status.starts_with("Failed") => Outcome::Fail,
        _ if status.contains("Exception") => Outcome::Crash,
        _ => failure_of(status),
    }
}

/// From the cause of a failure. Only its first word is looked at, since the
/// user's own regular expression may follow.
pub fn failure_of(cause: &str) -> Outcome {
    const CRASHES: &[&str] = &[
        "exception",
        "segfault",
        "illegal",
        "interrupt",
        "numerical",
        "other_fault",
        "subprocess",
        "child",
        "bus",
        "sig",
    ];
    let cause = cause.trim_start().to_ascii_lowercase();
    if cause.starts_with("timeout") {
        Outcome::Timeout
    } else if CRASHES.iter().any(|word| cause.starts_with(word)) {
        Outcome::Crash
    } else {
        Outcome::Fail
    }
}

/// From the reason why a test did not run. CTest's files put a missing program
/// or a failed fixture among the skips.
pub fn not_run(reason: &str) -> Outcome {
    if reason.starts_with("SKIP_") || reason == "Disabled" {
        Outcome::Skip
    } else {
        Outcome::Missing
    }
}
