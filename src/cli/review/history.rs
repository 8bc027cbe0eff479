//! `history`: what changed across nights?

use std::path::{Path, PathBuf};

use model::error::{Exit, Result};
use model::github;
use model::manifest::{Parse, Pattern};
use model::report::read;
use review::history;
use review::runs::Order;

use super::shared::{json, page};
use crate::cli::output::{print, say};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

#[derive(clap::Args)]
pub(crate) struct History {
    /// Only the tests that match this name or pattern
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::parse)]
    test: Option<Pattern>,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Reports, or folders of them
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
}

impl History {
    pub(crate) fn execute(self) -> Result<Exit> {
        let order = Order::new(read::load(&self.reports)?, Path::new("."));
        let history = history::history(&order, self.test.as_ref());
        let in_words = |markdown| page(markdown, |page| history.write(page));
        github::summarise(|| in_words(true));
        match self.format {
            Format::Json => print(&json(&history))?,
            format => say(&in_words(format == Format::Markdown))?,
        }
        Ok(Exit::Green)
    }
}
