//! The lines of GoogleTest's console output, live or in a log.

use model::outcome::Outcome;
use runner::batch::{Event, Protocol, TestEnd};

pub const PROTOCOL: Protocol = Protocol {
    failure_status: Some(1),
    failure_text: |_, output| message(output),
    ..Protocol::PLAIN
};

#[derive(Clone, Copy)]
pub enum Line<'a> {
    Began(usize),
    /// The fixtures of this test suite are about to be set up.
    Suite(&'a str),
    Run(&'a str),
    /// The closing summary repeats these, for tests that are no longer open.
    Ended(&'a str, Outcome),
    FixtureFailed(&'a str),
    Finished,
    Other,
}

impl<'a> Line<'a> {
    pub fn event(self) -> Event<'a> {
        match self {
            Self::Began(tests) => Event::Announced(tests),
            Self::Suite(name) => Event::SettingUp(format!("{name}.").into()),
            Self::Run(name) => Event::Start(name.into()),
            Self::Ended(name, outcome) => Event::End(TestEnd::new(name, outcome, "")),
            Self::FixtureFailed(message) => Event::Error(message.into()),
            Self::Finished => Event::Finished,
            Self::Other => Event::Progress,
        }
    }
}

/// What a test printed before the line's tag, and the line.
pub fn parse(text: &str) -> Option<(&str, Line<'_>)> {
    const TAG: usize = "[ RUN      ] ".len();
    text.match_indices('[').find_map(|(at, _)| {
        let tag = text.get(at..at + TAG)?;
        let line = tagged(tag, text[at + TAG..].trim_end())?;
        Some((&text[..at], line))
    })
}

/// As [`parse`], for a log in which runs of spaces may have become one, as they
/// do on a web page.
pub fn parse_pasted(text: &str) -> Option<(&str, Line<'_>)> {
    const COLLAPSED: [(&str, &str); 5] = [
        ("[ RUN ] ", "[ RUN      ] "),
        ("[ OK ] ", "[       OK ] "),
        ("[ FAILED ] ", "[  FAILED  ] "),
        ("[ SKIPPED ] ", "[  SKIPPED ] "),
        ("[ PASSED ] ", "[  PASSED  ] "),
    ];
    let collapsed_at = |at: usize| {
        COLLAPSED.iter().find_map(|(short, tag)| {
            let line = tagged(tag, text[at..].strip_prefix(short)?)?;
            Some((&text[..at], line))
        })
    };
    parse(text).or_else(|| text.match_indices('[').find_map(|(at, _)| collapsed_at(at)))
}

fn tagged<'a>(tag: &str, rest: &'a str) -> Option<Line<'a>> {
    Some(match tag {
        "[ RUN      ] " => Line::Run(without_parameter(rest)),
        "[       OK ] " => Line::Ended(name_in(rest), Outcome::Pass),
        "[  FAILED  ] " if rest.ends_with("SetUpTestSuite or TearDownTestSuite") => {
            Line::FixtureFailed(rest)
        }
        "[  FAILED  ] " => Line::Ended(name_in(rest), Outcome::Fail),
        "[  SKIPPED ] " => Line::Ended(name_in(rest), Outcome::Skip),
        "[==========] " => match rest.strip_prefix("Running ") {
            Some(rest) => Line::Began(rest.split(' ').next()?.parse().ok()?),
            None if rest.contains(" ran.") => Line::Finished,
            None => return None,
        },
        "[----------] " => match name_in(rest).split_once(" from ") {
            Some((_, suite)) if !rest.ends_with("total)") => Line::Suite(suite),
            _ => Line::Other,
        },
        "[  PASSED  ] " | "[ DISABLED ] " => Line::Other,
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

/// The failures, or the reason for the skip, without the places that they came from.
fn message(output: &str) -> Option<String> {
    let is_heading = |line: &&str| line.ends_with(": Failure") || line.ends_with(": Skipped");
    let lines: Vec<&str> = output
        .lines()
        .skip_while(|line| !is_heading(line))
        .filter(|line| !is_heading(line))
        .collect();
    Some(lines.join("\n").trim().to_owned()).filter(|message| !message.is_empty())
}
