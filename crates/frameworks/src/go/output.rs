//! What the text of a Go test says.

use runner::batch::{Channel, Concurrency, Protocol};

pub(super) const PROTOCOL: Protocol = Protocol {
    concurrency: Concurrency::Overlapping,
    channel: Channel::Private,
    failure_status: Some(1),
    // The line that tells of a death is the whole message of a crash.
    failure_text: |_, text| (!text.lines().any(tells_of_death)).then(|| message(text)),
    ..Protocol::PLAIN
};

/// Whether Go's runtime, or `go test`, prints such a line when a process dies.
/// A test can print one too, so it counts only once the death is known.
pub(super) fn tells_of_death(line: &str) -> bool {
    let signs = ["panic: ", "fatal error: ", "signal: "];
    let is_signal = line.split_once(": ").is_some_and(|(word, _)| {
        word.starts_with("SIG") && word.bytes().all(|byte| byte.is_ascii_uppercase())
    });
    is_signal || signs.iter().any(|sign| line.starts_with(sign))
}

/// A test's output without the lines that say when it began and ended.
fn message(output: &str) -> String {
    let frames = ["=== ", "--- FAIL: ", "--- SKIP: ", "--- PASS: "];
    let lines = output.lines().map(str::trim);
    let printed = lines.filter(|line| !frames.iter().any(|frame| line.starts_with(frame)));
    printed.collect::<Vec<_>>().join("\n")
}
