//! Undoes what CI services, terminals and web pages do to the lines of a log.

use std::borrow::Cow;

use model::text::without_colour;

/// The line as the tool printed it, without trailing space.
pub(super) fn restore(line: &str) -> Cow<'_, str> {
    match without_no_break_spaces(without_colour(line)) {
        Cow::Borrowed(line) => without_prefix(line.trim_end()).into(),
        Cow::Owned(line) => without_prefix(line.trim_end()).to_owned().into(),
    }
}

/// A web page keeps a run of spaces by making them no-break ones.
fn without_no_break_spaces(line: Cow<'_, str>) -> Cow<'_, str> {
    const NO_BREAK: [char; 2] = ['\u{a0}', '\u{202f}'];
    // In sound JSON they can only be inside a string, and so are the test's own.
    let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok();
    if line.is_ascii() || !line.contains(NO_BREAK) || is_json() {
        return line;
    }
    line.replace(NO_BREAK, " ").into()
}

/// Takes off the time that CI puts before each line, and what comes with it.
fn without_prefix(line: &str) -> &str {
    // `gh run view --log` writes the job, a tab, the step and a tab before it.
    let mut columns = line.splitn(3, '\t');
    let rest = after_time(line).or_else(|| after_time(columns.nth(2)?));
    rest.map_or(line, without_stream)
}

/// What follows `2026-12-25T10:00:00.0Z ` or `[10:00:00] `.
fn after_time(line: &str) -> Option<&str> {
    // Each job's log has a byte-order mark of its own.
    let line = line.trim_start_matches('\u{feff}');
    let is_of_a_time = |c: char| c.is_ascii_digit() || "[]TZ:.+-".contains(c);
    let rest = line.trim_start_matches(is_of_a_time);
    let time = &line[..line.len() - rest.len()];
    if time.matches(':').count() < 2 {
        return None;
    }
    rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
}

/// GitLab puts the stream after the time, as in `01O ` or `01E+`.
fn without_stream(line: &str) -> &str {
    match line.as_bytes() {
        [b'0', b'0'..=b'9', b'O' | b'E'] => "",
        [b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => &line[4..],
        _ => line,
    }
}
