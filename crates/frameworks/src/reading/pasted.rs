//! Undoes what CI services and terminals do to the lines of a log.

use std::borrow::Cow;

use model::input::BYTE_ORDER_MARK;
use model::text::without_colour;

/// The line as the tool printed it, without trailing space.
pub(super) fn restore(line: &str) -> Cow<'_, str> {
    match without_colour(line) {
        Cow::Borrowed(line) => without_prefix(line.trim_end()).into(),
        Cow::Owned(line) => without_prefix(line.trim_end()).to_owned().into(),
    }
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
    let line = line.trim_start_matches(BYTE_ORDER_MARK);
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

#[cfg(test)]
mod tests {
    #[test]
    fn colour_and_the_prefixes_of_ci_are_taken_off() {
        for line in [
            "\x1b[32mtest a ... ok\x1b[0m \r\n",
            "2026-12-25T10:00:00.0Z test a ... ok",
            "[10:00:00] test a ... ok",
            "job\tstep\t\u{feff}2026-12-25T10:00:00.0Z test a ... ok",
            "2026-12-25T10:00:00.0Z 01O test a ... ok",
        ] {
            assert_eq!(super::restore(line), "test a ... ok", "{line:?}");
        }
        assert_eq!(
            super::restore("3: a line of CTest's"),
            "3: a line of CTest's"
        );
    }
}
