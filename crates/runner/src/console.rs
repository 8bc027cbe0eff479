//! The console's view of a run: libtest's lines, with one more kind of verdict.

use std::borrow::Cow;
use std::io::Write;

use anstyle::AnsiColor::{Cyan, Green, Red, Yellow};
use model::error::Error;
use model::github;
use model::manifest::Expectation;
use model::outcome::Outcome;
use model::report::TestRecord;
use model::text::{clip, one_line};
use model::verdict::Verdict;

/// As many as libtest prints.
const DOTS_PER_LINE: usize = 88;
/// Output is written once this much of it is waiting.
const MOST_PENDING_BYTES: usize = 1 << 16;

const CLEAR_LINE: &str = "\r\x1b[2K";
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

/// Which tests get a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A line for each test.
    Lines,
    /// A character for each test, and a line for each red one.
    Dots,
    /// A line for each test that did not simply pass.
    Notable,
    /// As `Notable`, above a line of progress that is redrawn.
    Progress,
    /// As `Notable`, on standard error. Standard output is for libtest's JSON events.
    Json,
}

/// The user's choices for the console.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub style: Style,
    /// `None` leaves it to the terminal and to `NO_COLOR`.
    pub colour: Option<bool>,
    /// Show what passing tests printed too.
    pub show_output: bool,
}

impl Look {
    const PLAIN: Self = Self {
        style: Style::Lines,
        colour: None,
        show_output: false,
    };
}

/// What the terminal's current line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CurrentLine {
    Empty,
    /// Dots, or a test's output with no newline yet.
    Unfinished,
    /// The line of progress, which is erased before anything else is written.
    Progress,
}

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Error,
}

/// What a person reads, buffered until [`Console::flush`].
pub struct Console {
    pub look: Look,
    stream: Stream,
    colour: bool,
    pending: String,
    current_line: CurrentLine,
    dots: usize,
    in_actions: bool,
    copy: Option<std::fs::File>,
}

/// Tells why a command could not give its answer, on standard error.
pub fn print_error(error: &Error) {
    let mut text = match error {
        Error::Manifest(findings) => {
            github::annotate_findings(findings);
            findings.render(true)
        }
        other => format!("error: {other}"),
    };
    if github::is_active() {
        text = github::defused(&text);
    }
    // With standard error closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

impl Console {
    pub fn new(look: Look) -> Self {
        match look.style {
            Style::Json => Self::on(Stream::Error, look),
            _ => Self::on(Stream::Output, look),
        }
    }

    /// From now on, all that it prints goes to this file too.
    pub fn copy_to(&mut self, path: &std::path::Path) -> std::io::Result<()> {
        self.copy = Some(std::fs::File::create(path)?);
        Ok(())
    }

    fn on(stream: Stream, look: Look) -> Self {
        let by_terminal = match stream {
            Stream::Output => anstream::AutoStream::choice(&std::io::stdout()),
            Stream::Error => anstream::AutoStream::choice(&std::io::stderr()),
        };
        Self {
            colour: look
                .colour
                .unwrap_or(by_terminal != anstream::ColorChoice::Never),
            stream,
            look,
            pending: String::new(),
            current_line: CurrentLine::Empty,
            dots: 0,
            copy: None,
            in_actions: github::is_active(),
        }
    }

    /// A console with a line for each test.
    pub fn plain() -> Self {
        Self::new(Look::PLAIN)
    }

    /// A console for when standard output is another program's.
    pub fn on_stderr() -> Self {
        Self::on(Stream::Error, Look::PLAIN)
    }

    pub fn has_colour(&self) -> bool {
        self.colour
    }

    pub fn paint(&self, colour: anstyle::AnsiColor, text: &str) -> String {
        let style = colour.on_default();
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    /// Writes text as it is, such as what a test prints under `--nocapture`.
    pub fn raw(&mut self, text: &str) {
        if self.current_line == CurrentLine::Progress {
            self.pending += CLEAR_LINE;
        }
        self.pending += text;
        if let Some(copy) = &mut self.copy {
            // A full disk fails the report, which says so.
            let _ = std::io::Write::write_all(copy, model::text::without_colour(text).as_bytes());
        }
        self.current_line = if text.ends_with('\n') {
            CurrentLine::Empty
        } else {
            CurrentLine::Unfinished
        };
        if self.pending.len() > MOST_PENDING_BYTES {
            self.flush();
        }
    }

    /// Writes text on lines of its own, which CI cannot take for commands.
    pub fn line(&mut self, text: &str) {
        if self.current_line == CurrentLine::Unfinished {
            self.raw("\n");
        }
        if self.in_actions {
            self.raw(&github::defused(text));
        } else {
            self.raw(text);
        }
        self.raw("\n");
    }

    pub fn warn(&mut self, text: &str) {
        let warning = self.paint(Yellow, "warning");
        self.line(&format!("{warning}: {}", one_line(text)));
    }

    /// Draws the line of progress again.
    pub(crate) fn progress(&mut self, text: &str) {
        if self.look.style == Style::Progress && self.current_line != CurrentLine::Unfinished {
            // The line must not wrap, so that one carriage return undoes it.
            self.pending += &format!("{CLEAR_LINE}{WRAP_OFF}{}{WRAP_ON}", one_line(text));
            self.current_line = CurrentLine::Progress;
        }
    }

    /// Writes what is waiting. A closed pipe does not stop a run: the report and
    /// the exit code still count.
    pub fn flush(&mut self) {
        if !self.pending.is_empty() {
            let out: &mut dyn Write = match self.stream {
                Stream::Output => &mut std::io::stdout().lock(),
                Stream::Error => &mut std::io::stderr().lock(),
            };
            let _ = out
                .write_all(self.pending.as_bytes())
                .and_then(|()| out.flush());
            self.pending.clear();
        }
    }

    /// Shows a test's result, in the way that the style asks for.
    pub(crate) fn test(&mut self, label: &str, test: &TestRecord, expected: &Expectation) {
        let (word, dot, colour) = match (test.verdict, test.outcome) {
            (Verdict::Pass, _) => ("ok", ".", Green),
            (Verdict::Skipped, Outcome::Guarded) => ("guarded", "g", Yellow),
            (Verdict::Skipped, _) => ("ignored", "i", Yellow),
            (Verdict::ExpectedDivergence, _) => ("expected-divergence", "d", Cyan),
            (Verdict::UnexpectedPass | Verdict::UnexpectedFailure, _) => ("FAILED", "F", Red),
        };
        let needs_attention = test.verdict.is_red() || !test.measures.refusals.is_empty();
        let gets_a_line = match self.look.style {
            Style::Lines => true,
            Style::Dots => needs_attention,
            Style::Notable | Style::Progress | Style::Json => {
                needs_attention || test.verdict == Verdict::ExpectedDivergence
            }
        };
        if gets_a_line {
            let (label, word) = (one_line(label), self.paint(colour, word));
            let detail = detail(test, expected);
            self.line(&format!("test {label} ... {word}{}", one_line(&detail)));
        } else if self.look.style == Style::Dots {
            self.dot(&self.paint(colour, dot));
        }
    }

    fn dot(&mut self, dot: &str) {
        self.raw(dot);
        self.dots += 1;
        if self.dots.is_multiple_of(DOTS_PER_LINE) {
            self.raw("\n");
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.flush();
    }
}

/// What follows the verdict on a test's line.
pub(crate) fn detail(test: &TestRecord, expected: &Expectation) -> String {
    let reason = || first_line(test.reason(expected));
    let message = match test.message.as_str() {
        "" => String::new(),
        message => format!(", {}", first_line(message)),
    };
    let mut detail = match (test.verdict, test.outcome) {
        (Verdict::Pass, _) | (Verdict::Skipped, Outcome::Guarded) => String::new(),
        (Verdict::Skipped, _) => message,
        (Verdict::ExpectedDivergence, Outcome::Withheld | Outcome::Skip) => {
            format!(" (not run: {})", reason())
        }
        (Verdict::ExpectedDivergence, outcome) => format!(" ({outcome}: {})", reason()),
        (Verdict::UnexpectedPass, _) => {
            format!(" (unexpected pass: expected {})", expected.outcomes)
        }
        (Verdict::UnexpectedFailure, outcome) => {
            format!(" (unexpected failure: {outcome}{message})")
        }
    };
    for refusal in &test.measures.refusals {
        detail += &format!(" (the guard refused {refusal})");
    }
    detail
}

fn first_line(text: &str) -> Cow<'_, str> {
    clip(text.trim().lines().next().unwrap_or_default(), 100)
}
