//! The lines of libtest's text output.

use model::outcome::Outcome;

use super::json::Totals;

/// From `running 3 tests`: the number.
pub(super) fn beginning(line: &str) -> Option<usize> {
    let (number, noun) = line.strip_prefix("running ")?.trim_end().split_once(' ')?;
    number
        .parse()
        .ok()
        .filter(|_| matches!(noun, "test" | "tests"))
}

/// From `test result: ok. 3 passed; ...`: the totals.
pub(super) fn summary(line: &str) -> Option<Totals> {
    let counts = line.strip_prefix("test result: ")?.split_once(". ")?.1;
    let of = |word: &str| {
        let number = |count: &str| count.strip_suffix(word)?.trim().parse::<u32>().ok();
        counts
            .split("; ")
            .find_map(number)
            .map(|count| count as usize)
    };
    Some(Totals {
        passed: of("passed")? + of("measured")?,
        failed: of("failed")?,
        ignored: of("ignored")?,
        filtered_out: of("filtered out")?,
    })
}

/// A line `test NAME ... VERDICT`.
pub(super) struct TestLine<'a> {
    pub name: &'a str,
    /// `None` under `--nocapture`, where the test's output comes first.
    pub outcome: Option<Outcome>,
    /// Why it is ignored; or with no outcome, the first of its output.
    pub text: &'a str,
}

pub(super) fn test_line(line: &str) -> Option<TestLine<'_>> {
    let rest = line.strip_prefix("test ")?;
    let unfinished = rest.strip_suffix(" ...").map(|name| (name, ""));
    let (name, verdict) = rest.split_once(" ... ").or(unfinished)?;
    let name = [" - should panic", " - compile fail", " - compile"]
        .iter()
        .fold(name.trim_end(), |name, mode| name.trim_end_matches(mode));
    let (outcome, text) = match verdict.split([' ', ',']).next().unwrap_or_default() {
        "ok" | "bench:" => (Some(Outcome::Pass), ""),
        "FAILED" => (Some(Outcome::Fail), ""),
        "ignored" => {
            let reason = verdict.strip_prefix("ignored, ");
            (Some(Outcome::Skip), reason.unwrap_or_default())
        }
        _ => (None, verdict),
    };
    Some(TestLine {
        name,
        outcome,
        text,
    })
}

/// From `---- NAME stdout ----`: the test whose output follows.
pub(super) fn section(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_line_loses_its_mode_and_may_have_no_verdict_yet() {
        let parts = |line| test_line(line).map(|test| (test.name, test.outcome, test.text));
        assert_eq!(
            parts("test a - should panic ... ok"),
            Some(("a", Some(Outcome::Pass), ""))
        );
        assert_eq!(
            parts("test a ... ignored, slow"),
            Some(("a", Some(Outcome::Skip), "slow"))
        );
        assert_eq!(parts("test a ... hello"), Some(("a", None, "hello")));
    }
}
