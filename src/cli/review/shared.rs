//! How the review commands print their answers.

use model::error::Result;
use model::github;
use review::Page;

use crate::cli::output::{print, say};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    #[value(alias = "table")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

/// Prints an answer, which `write` puts in words. In GitHub Actions those also go to the job summary.
pub(super) fn show<T: serde::Serialize>(
    answer: &T,
    write: fn(&T, &mut Page),
    format: Format,
) -> Result<()> {
    summarise(answer, write);
    match format {
        Format::Json => {
            print(&(serde_json::to_string_pretty(answer).expect("it is plain data") + "\n"))
        }
        format => say(&in_words(answer, write, format == Format::Markdown)),
    }
}

pub(super) fn summarise<T>(answer: &T, write: fn(&T, &mut Page)) {
    github::summarise(|| in_words(answer, write, true));
}

fn in_words<T>(answer: &T, write: fn(&T, &mut Page), markdown: bool) -> String {
    let mut page = Page::new(markdown);
    write(answer, &mut page);
    page.text
}
