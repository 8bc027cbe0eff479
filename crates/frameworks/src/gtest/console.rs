//! The lines of GoogleTest's console output, live or in a log.

use model::outcome::Outcome;
use runner::batch::{Event, Protocol, TestEnd};

pub const PROTOCOL: Protocol = Protocol {
    failure_status: Some(1),
    failure_text: |_, output| message(output),
    ..Protocol::PLAIN
};

#[derive(Clone, Copy)]
pub enum GtestLine<'a> {
    Began(usize),
    /// The global environments are about to be set up or torn down.
    Environment,
    /// The fixtures of this test suite are about to be set up.
    Suite(&'a str),
    Run(&'a str),
    /// The closing summary repeats these, for tests that are no longer open.
    Ended(&'a str, Outcome),
    FixtureFailed(&'a str),
    Finished,
    Other,
}

impl<'a> GtestLine<'a> {
    pub fn event(self) -> Event<'a> {
        match self {
            Self::Began(tests) => Event::Announced(tests),
            Self::Suite(name) => Event::SettingUp(format!("{name}.").into()),
            Self::Run(name) => Event::Start(name.into()),
            Self::Ended(name, outcome) => Event::End(TestEnd::new(name, outcome, "")),
            Self::FixtureFailed(message) => Event::Error(message.into()),
            Self::Finished => Event::Finished,
            Self::Environment | Self::Other => Event::Progress,
        }
    }
}

/// What a test printed before the line's tag, and the line.
pub fn parse(text: &str) -> Option<(&str, GtestLine<'_>)> {
    text.match_indices('[').find_map(|(at, _)| {
        const LONGEST_TAG: usize = 20;
        let rest = &text[at + 1..];
        let end = rest
            .bytes()
            .take(LONGEST_TAG)
            .position(|byte| byte == b']')?;
        // The spaces around its word do not count: a web page collapses them.
        let (tag, after) = (
            rest[..end].trim(),
            rest[end + 1..].strip_prefix(char::is_whitespace)?,
        );
        let is_padded = tag.len() < end || tag.len() == "==========".len();
        Some((
            &text[..at],
            tagged(tag, after.trim_end()).filter(|_| is_padded)?,
        ))
    })
}

fn tagged<'a>(tag: &str, rest: &'a str) -> Option<GtestLine<'a>> {
    Some(match tag {
        "RUN" => GtestLine::Run(without_parameter(rest)),
        "OK" => GtestLine::Ended(name_in(rest), Outcome::Pass),
        "FAILED" if rest.ends_with("SetUpTestSuite or TearDownTestSuite") => {
            GtestLine::FixtureFailed(rest)
        }
        "FAILED" => GtestLine::Ended(name_in(rest), Outcome::Fail),
        "SKIPPED" => GtestLine::Ended(name_in(rest), Outcome::Skip),
        "==========" => match rest.strip_prefix("Running ") {
            Some(rest) => GtestLine::Began(rest.split(' ').next()?.parse().ok()?),
            None if rest.contains(" ran.") => GtestLine::Finished,
            None => return None,
        },
        "----------" if rest.starts_with("Global test environment") => GtestLine::Environment,
        "----------" => match name_in(rest).split_once(" from ") {
            Some((_, suite)) if !rest.ends_with("total)") => GtestLine::Suite(suite),
            _ => GtestLine::Other,
        },
        "PASSED" | "DISABLED" => GtestLine::Other,
        _ => return None,
    })
}

/// A name may be followed by its parameter, and by the time taken.
fn name_in(text: &str) -> &str {
    let timed = text
        .strip_suffix(" ms)")
        .and_then(|text| text.rsplit_once(" ("));
    let untimed = timed.map_or(text, |(name, _)| name);
    without_parameter(untimed)
}

fn without_parameter(text: &str) -> &str {
    text.split_once(", where ").map_or(text, |(name, _)| name)
}

/// The failures, or the reason for the skip, without the source lines that they came from.
pub(super) fn message(output: &str) -> Option<String> {
    let is_heading = |line: &&str| line.ends_with(": Failure") || line.ends_with(": Skipped");
    let lines: Vec<&str> = output
        .lines()
        .skip_while(|line| !is_heading(line))
        .filter(|line| !is_heading(line))
        .collect();
    Some(lines.join("\n").trim().to_owned()).filter(|message| !message.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_may_follow_a_tests_output_and_a_name_loses_its_parameter_and_time() {
        let line = "half a line[  FAILED  ] A/B.c/0, where GetParam() = 1 (3 ms)\n";
        assert!(matches!(
            parse(line),
            Some(("half a line", GtestLine::Ended("A/B.c/0", Outcome::Fail)))
        ));
        assert!(matches!(
            parse("[ RUN ] A.b"),
            Some(("", GtestLine::Run("A.b")))
        ));
        assert!(parse("[OK] A.b").is_none());
    }

    #[test]
    fn a_message_leaves_out_what_came_before_and_the_source_line() {
        assert_eq!(message("noise\na.cc:1: Failure\nboom\n").unwrap(), "boom");
        assert_eq!(message("noise\n"), None);
    }
}
