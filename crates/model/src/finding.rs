//! Problems in a manifest, and how they are shown: with the file, the line and
//! column, and the line's text.

use std::path::PathBuf;
use std::sync::Arc;

use annotate_snippets::{Annotation, AnnotationKind, Group, Renderer, Snippet};

use crate::text::{self, words};

/// A range of bytes in the manifest's text.
pub type Span = std::ops::Range<usize>;

/// The most findings that are drawn with their source lines.
const MOST_DRAWN: usize = 200;

/// A manifest's text, with `\n` line ends .
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(path: PathBuf, saved: &str) -> Self {
        let text = saved.replace("\r\n", "\n");
        let after_newlines = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(after_newlines).collect();
        Self {
            path,
            text,
            line_starts,
        }
    }

    /// The line that holds a byte, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// The whole lines that `span` touches, with the last one's newline.
    pub fn lines(&self, span: &Span) -> Span {
        let last_byte = span.end.saturating_sub(1).max(span.start);
        let start = self.line_starts[self.line(span.start) - 1];
        let next_start = self.line_starts.get(self.line(last_byte));
        start..next_start.copied().unwrap_or(self.text.len())
    }

    /// `expectations.toml:12`.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line(offset))
    }
}

words! {
    pub enum Level as "level" {
        Error = "error",
        Warning = "warning",
    }
}

/// One problem, at a place in the manifest.
#[derive(Clone, Debug)]
pub struct Finding {
    pub level: Level,
    pub message: String,
    pub span: Span,
    /// Another place that is part of the problem.
    pub other: Option<Span>,
    pub help: Option<String>,
}

impl Finding {
    pub fn error(span: &Span, message: impl Into<String>) -> Self {
        Self {
            level: Level::Error,
            message: message.into(),
            span: span.clone(),
            other: None,
            help: None,
        }
    }

    pub fn warning(span: &Span, message: impl Into<String>) -> Self {
        Self {
            level: Level::Warning,
            ..Self::error(span, message)
        }
    }

    /// Adds the other place that is part of the problem.
    pub fn and(self, other: &Span) -> Self {
        Self {
            other: Some(other.clone()),
            ..self
        }
    }

    /// Adds advice on what to do.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Whether both tell of one problem. Two places clash only once, though the
    /// message may name any of the tests that they share.
    fn repeats(&self, other: &Self) -> bool {
        let same_places = self.span == other.span && self.other == other.other;
        same_places && (self.other.is_some() || self.message == other.message)
    }
}

/// The problems of one manifest.
#[derive(Debug)]
pub struct Findings {
    pub source: Arc<Source>,
    pub list: Vec<Finding>,
}

impl Findings {
    /// Puts errors first, then follows the file's order, and drops repeats.
    pub fn new(source: &Arc<Source>, mut list: Vec<Finding>) -> Self {
        list.sort_by_key(|finding| {
            let other_start = finding.other.as_ref().map(|span| span.start);
            (finding.level, finding.span.start, other_start)
        });
        list.dedup_by(|later, earlier| later.repeats(earlier));
        Self {
            source: source.clone(),
            list,
        }
    }

    /// Draws the findings as a compiler does.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let mut drawn = Vec::new();
        for finding in self.list.iter().take(MOST_DRAWN) {
            drawn.push(renderer.render(&[self.group(finding)]));
        }
        if self.list.len() > MOST_DRAWN {
            drawn.push(format!("... and {} more", self.list.len() - MOST_DRAWN));
        }
        drawn.join("\n\n")
    }

    fn group<'a>(&'a self, finding: &'a Finding) -> Group<'a> {
        let level = match finding.level {
            Level::Error => annotate_snippets::Level::ERROR,
            Level::Warning => annotate_snippets::Level::WARNING,
        };
        let help = finding.help.as_deref().map(text::one_line);
        level
            .primary_title(text::one_line(&finding.message))
            .element(self.snippet(&finding.span))
            .elements(finding.other.as_ref().map(|span| self.snippet(span)))
            .elements(help.map(|help| annotate_snippets::Level::HELP.message(help)))
    }

    /// The lines at fault. Only they are handed over, so that the cost does not
    /// grow with the file.
    fn snippet(&self, span: &Span) -> Snippet<'_, Annotation<'_>> {
        let lines = self.source.lines(span);
        let within = span.start - lines.start..span.end.min(lines.end) - lines.start;
        Snippet::source(&self.source.text[lines])
            .line_start(self.source.line(span.start))
            .path(self.source.path.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(within))
    }
}
