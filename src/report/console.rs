//! The console's view of a run: libtest's lines, with one more kind of verdict.

use std::io::Write;

use anstyle::AnsiColor::{Cyan, Green, Red, Yellow};

use super::record::TestRecord;
use crate::error::Error;
use crate::manifest::Expectation;
use crate::outcome::Outcome;
use crate::text::{clip, one_line};
use crate::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// A line for each test.
    Lines,
    /// A character for each test, and a line for each red one.
    Dots,
    /// A line for each test that did not simply pass.
    Notable,
    /// As `Notable`, above a line of progress that is redrawn.
    Progress,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    pub style: Style,
    /// `None` leaves it to the terminal and to `NO_COLOR`.
    pub colour: Option<bool>,
    /// Show what passing tests printed too.
    pub show_output: bool,
}

pub(crate) struct Console {
    pub look: Look,
    colour: bool,
    pending: String,
    /// The last line is unfinished.
    mid_line: bool,
    dots: usize,
    progress_drawn: bool,
    in_actions: bool,
}

pub(crate) fn print_error(error: &Error) {
    let text = match error {
        Error::Manifest(findings) => {
            super::github::annotate_findings(findings);
            findings.render(true)
        }
        other => format!("error: {other}"),
    };
    let text = if super::github::is_active() {
        super::github::defused(&text)
    } else {
        text
    };
    // With standard error closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

impl Console {
    pub(crate) fn new(look: Look) -> Self {
        let by_terminal =
            || anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
        Self {
            colour: look.colour.unwrap_or_else(by_terminal),
            look,
            pending: String::new(),
            mid_line: false,
            dots: 0,
            progress_drawn: false,
            in_actions: super::github::is_active(),
        }
    }

    pub(crate) fn plain() -> Self {
        Self::new(Look {
            style: Style::Lines,
            colour: None,
            show_output: false,
        })
    }

    pub(crate) fn has_colour(&self) -> bool {
        self.colour
    }

    pub(crate) fn paint(&self, colour: anstyle::AnsiColor, text: &str) -> String {
        let style = colour.on_default();
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    /// Text as it is, such as what a test prints under `--nocapture`.
    pub(crate) fn raw(&mut self, text: &str) {
        if std::mem::take(&mut self.progress_drawn) {
            self.pending += "\r\x1b[2K";
        }
        self.pending += text;
        self.mid_line = !text.ends_with('\n');
        if self.pending.len() > 1 << 16 {
            self.flush();
        }
    }

    pub(crate) fn line(&mut self, text: &str) {
        if self.mid_line {
            self.raw("\n");
        }
        match self.in_actions {
            true => self.raw(&super::github::defused(text)),
            false => self.raw(text),
        }
        self.raw("\n");
    }

    pub(crate) fn warn(&mut self, text: &str) {
        self.line(&format!(
            "{}: {}",
            self.paint(Yellow, "warning"),
            one_line(text)
        ));
    }

    pub(super) fn progress(&mut self, text: &str) {
        if self.look.style == Style::Progress && !self.mid_line {
            // Wrapping is off meanwhile, so that one carriage return undoes the line.
            self.pending += &format!("\r\x1b[2K\x1b[?7l{}\x1b[?7h", one_line(text));
            self.progress_drawn = true;
        }
    }

    /// A closed pipe does not stop a run: the report and the exit code still count.
    pub(crate) fn flush(&mut self) {
        if !self.pending.is_empty() {
            let mut out = std::io::stdout().lock();
            let _ = out
                .write_all(self.pending.as_bytes())
                .and_then(|()| out.flush());
            self.pending.clear();
        }
    }

    pub(super) fn test(&mut self, label: &str, test: &TestRecord, expected: &Expectation) {
        let (word, dot, colour) = match (test.verdict, test.outcome) {
            (Verdict::Pass, _) => ("ok", ".", Green),
            (Verdict::Skipped, Outcome::Guarded) => ("guarded", "g", Yellow),
            (Verdict::Skipped, _) => ("ignored", "i", Yellow),
            (Verdict::ExpectedDivergence, _) => ("expected-divergence", "d", Cyan),
            (Verdict::UnexpectedPass | Verdict::UnexpectedFailure, _) => ("FAILED", "F", Red),
        };
        let notable = test.verdict.is_red() || !test.measures.refusals.is_empty();
        match self.look.style {
            Style::Dots if !notable => {
                self.dots += 1;
                let end = if self.dots.is_multiple_of(88) {
                    "\n"
                } else {
                    ""
                };
                self.raw(&(self.paint(colour, dot) + end));
            }
            Style::Notable | Style::Progress
                if !notable && test.verdict != Verdict::ExpectedDivergence => {}
            _ => {
                let word = self.paint(colour, word);
                self.line(
                    &[
                        "test ",
                        &one_line(label),
                        " ... ",
                        &word,
                        &one_line(&detail(test, expected)),
                    ]
                    .concat(),
                );
            }
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.flush();
    }
}

/// What follows the verdict on a test's line.
fn detail(test: &TestRecord, expected: &Expectation) -> String {
    let first_line =
        |text: &str| clip(text.trim().lines().next().unwrap_or_default(), 100).into_owned();
    let reason = || {
        expected
            .entry()
            .map(|entry| first_line(&entry.reason.0))
            .unwrap_or_default()
    };
    let mut detail = match (test.verdict, test.outcome) {
        (Verdict::Pass, _) | (Verdict::Skipped, Outcome::Guarded) => String::new(),
        (Verdict::Skipped, _) if test.message.is_empty() => String::new(),
        (Verdict::Skipped, _) => format!(", {}", first_line(&test.message)),
        (Verdict::ExpectedDivergence, Outcome::Withheld | Outcome::Skip) => {
            format!(" (not run: {})", reason())
        }
        (Verdict::ExpectedDivergence, outcome) => format!(" ({outcome}: {})", reason()),
        (Verdict::UnexpectedPass, _) => {
            format!(" (unexpected pass: expected {})", expected.outcomes)
        }
        (Verdict::UnexpectedFailure, outcome) if test.message.is_empty() => {
            format!(" (unexpected failure: {outcome})")
        }
        (Verdict::UnexpectedFailure, outcome) => {
            format!(
                " (unexpected failure: {outcome}, {})",
                first_line(&test.message)
            )
        }
    };
    for refusal in &test.measures.refusals {
        detail += &format!(" (the guard refused {refusal})");
    }
    detail
}
