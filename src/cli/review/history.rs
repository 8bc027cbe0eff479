//! `history`: what changed across nights?

use std::path::{Path, PathBuf};

use model::error::{Exit, Result};
use model::manifest::{Parse, Pattern};
use model::report::read;
use review::history;
use review::runs::Order;

use super::shared::{Format, show};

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
        let order = Order::new(read::load(&self.reports)?, Path::new("."))?;
        let history = history::history(&order, self.test.as_ref());
        show(&history, |history, page| history.write(page), self.format)?;
        Ok(Exit::Green)
    }
}
