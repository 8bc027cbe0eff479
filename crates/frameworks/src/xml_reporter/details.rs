//! Turns the elements inside a test case back into text that a person can read.
//!
//! ```text
//! copy.cc:12: Failure
//!   | CHECK( bytes == 4 )
//!   | with expansion: 3 == 4
//! ```

use runner::batch::Sink;

use super::scanner::{Tag, unescaped};

/// Begins each line that says why a test failed or skipped.
const REASON: &str = "  | ";
/// Begins each line of a warning, or of an assertion that held.
const REMARK: &str = "    ";

/// The reasons in a test's output, without the source lines that they came from.
pub(super) fn reasons(output: &str) -> Option<String> {
    let lines = output.lines().filter_map(|line| line.strip_prefix(REASON));
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

#[derive(Default)]
pub(super) struct Details {
    /// The elements that are open, outermost first.
    open: Vec<&'static str>,
    /// What begins each line of the outermost element.
    margin: &'static str,
    /// The macro of the assertion that is open, such as `CHECK`.
    assertion: String,
    /// What goes before the next line of text.
    label: &'static str,
}

impl Details {
    pub(super) fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Whether the open element says why a test failed or skipped.
    pub(super) fn is_a_reason(&self) -> bool {
        self.is_open() && self.margin == REASON
    }

    pub(super) fn tag(&mut self, tag: Tag, sink: &mut dyn Sink) {
        if tag.begins() {
            self.begin(tag, sink);
        }
        if tag.ends() {
            let depth = self.open.iter().rposition(|name| *name == tag.name);
            self.open.truncate(depth.unwrap_or(self.open.len()));
        }
    }

    fn begin(&mut self, tag: Tag, sink: &mut dyn Sink) {
        if !self.is_open() {
            let Some((heading, margin)) = style_of(tag) else {
                return;
            };
            self.margin = margin;
            let location = tag.attribute("filename").zip(tag.attribute("line"));
            if let Some(((file, line), heading)) = location.zip(heading) {
                sink.output(&format!("{file}:{line}: {heading}\n"));
            }
        }
        if tag.name == "Expression" {
            self.assertion = tag.attribute("type").unwrap_or_default();
        }
        self.label = match tag.name {
            "Expanded" => "with expansion: ",
            "Exception" if !tag.is_true("crash") => "threw: ",
            "ExpectedException" | "ExpectedExceptionString" => "expected: ",
            _ => "",
        };
        self.open.push(tag.name);
    }

    /// Takes at most one line of an open element's text.
    pub(super) fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        let text = unescaped(text);
        if self.margin.is_empty() {
            return sink.output(text.trim_start_matches('\n').trim_end_matches(' '));
        }
        let (margin, text) = (self.margin, text.trim());
        if text.is_empty() {
            return;
        }
        let line = match self.open.last() {
            Some(&"Original") => format!("{margin}{}( {text} )\n", self.assertion),
            _ => format!("{margin}{}{text}\n", std::mem::take(&mut self.label)),
        };
        sink.output(&line);
    }
}

/// The heading and the margin of an element that holds text.
fn style_of(tag: Tag) -> Option<(Option<&'static str>, &'static str)> {
    let kind = tag.attribute("type").unwrap_or_default();
    Some(match tag.name {
        "StdOut" | "StdErr" => (None, ""),
        // Catch2 writes these before the assertion that they belong to.
        "Info" => (None, REASON),
        "Expression" if tag.is_true("success") => (Some("Passed"), REMARK),
        "Expression" if kind.starts_with("WARN") => (Some("Warning"), REMARK),
        "Message" if !kind.contains("ERROR") => (Some("Message"), REMARK),
        "Warning" => (Some("Warning"), REMARK),
        "Skip" => (Some("Skipped"), REASON),
        "Expression" | "Message" | "Failure" | "Exception" | "FatalErrorCondition" => {
            (Some("Failure"), REASON)
        }
        _ => return None,
    })
}
