//! Problems in a manifest, and how they are shown: file, line, column and the source line.

use std::path::PathBuf;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Renderer, Snippet};

use crate::text::{self, words};

/// A range of bytes in the manifest's text.
pub(crate) type Span = std::ops::Range<usize>;

/// The most findings that are drawn with their source lines.
const MOST_DRAWN: usize = 200;

/// A manifest's text, with `\n` line ends and no byte-order mark.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub(crate) fn new(path: PathBuf, saved: &str) -> Self {
        let text = saved.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Self {
            path,
            text,
            line_starts,
        }
    }

    /// The line that holds a byte, counted from 1.
    pub(crate) fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// The whole lines that `span` touches, with the last one's newline.
    pub(crate) fn lines(&self, span: &Span) -> Span {
        let after = self
            .line_starts
            .get(self.line(span.end.saturating_sub(1).max(span.start)));
        self.line_starts[self.line(span.start) - 1]..after.copied().unwrap_or(self.text.len())
    }

    /// `expectations.toml:12`.
    pub(crate) fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line(offset))
    }
}

words! {
    pub(crate) enum Level as "level" {
        Error = "error",
        Warning = "warning",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub level: Level,
    pub message: String,
    pub span: Span,
    /// Another place that is part of the problem.
    pub other: Option<Span>,
    pub help: Option<String>,
}

impl Finding {
    pub(crate) fn error(span: &Span, message: impl Into<String>) -> Self {
        Self {
            level: Level::Error,
            message: message.into(),
            span: span.clone(),
            other: None,
            help: None,
        }
    }

    pub(crate) fn warning(span: &Span, message: impl Into<String>) -> Self {
        Self {
            level: Level::Warning,
            ..Self::error(span, message)
        }
    }

    pub(crate) fn and(self, other: &Span) -> Self {
        Self {
            other: Some(other.clone()),
            ..self
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

#[derive(Debug)]
pub(crate) struct Findings {
    pub source: Arc<Source>,
    pub list: Vec<Finding>,
}

impl Findings {
    /// Errors first, and then in the file's order. Of those at the same places, the first is kept.
    pub(crate) fn new(source: &Arc<Source>, mut list: Vec<Finding>) -> Self {
        list.sort_by_key(|finding| {
            (
                finding.level,
                finding.span.start,
                finding.other.as_ref().map(|span| span.start),
            )
        });
        list.dedup_by(|a, b| {
            a.span == b.span && a.other == b.other && (a.other.is_some() || a.message == b.message)
        });
        Self {
            source: source.clone(),
            list,
        }
    }

    pub(crate) fn render(&self, colour: bool) -> String {
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let path = self.source.path.display().to_string();
        let snippet = |span: &Span| {
            // Only the lines at fault are handed over, so the cost does not grow with the file.
            let lines = self.source.lines(span);
            let within = span.start - lines.start..span.end.min(lines.end) - lines.start;
            let snippet =
                Snippet::source(&self.source.text[lines]).line_start(self.source.line(span.start));
            snippet
                .path(&path)
                .annotation(AnnotationKind::Primary.span(within))
        };
        let mut drawn = Vec::new();
        for finding in self.list.iter().take(MOST_DRAWN) {
            let level = match finding.level {
                Level::Error => annotate_snippets::Level::ERROR,
                Level::Warning => annotate_snippets::Level::WARNING,
            };
            let help = finding
                .help
                .iter()
                .map(|help| annotate_snippets::Level::HELP.message(text::one_line(help)));
            let title = level.primary_title(text::one_line(&finding.message));
            let group = title
                .element(snippet(&finding.span))
                .elements(finding.other.iter().map(snippet))
                .elements(help);
            drawn.push(renderer.render(&[group]));
        }
        if self.list.len() > MOST_DRAWN {
            drawn.push(format!("... and {} more", self.list.len() - MOST_DRAWN));
        }
        drawn.join("\n\n")
    }
}
