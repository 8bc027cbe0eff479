//! `lint`: is the manifest sound?

use std::path::PathBuf;

use model::error::{Exit, Result};
use model::finding::Level;
use model::github;
use model::manifest::Milestone;
use model::report::read;
use model::text::count;
use review::lint;
use runner::console::Console;
use runner::options::ManifestOption;

use crate::cli::output::say;

#[derive(clap::Args)]
pub(crate) struct Lint {
    #[command(flatten)]
    file: ManifestOption,
    /// Exit 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Also warn of entries that are due at this milestone
    #[arg(long, value_parser = Milestone::parse)]
    milestone: Option<Milestone>,
    /// Reports, or folders of them, whose tests the patterns are checked against
    #[arg(value_name = "REPORT")]
    reports: Vec<PathBuf>,
}

impl Lint {
    pub(crate) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        let findings = lint::lint(
            &manifest,
            &read::load(&self.reports)?,
            self.milestone.as_ref(),
        )?;
        github::annotate_findings(&findings);
        let errors = findings
            .list
            .iter()
            .filter(|finding| finding.level == Level::Error)
            .count();
        let (drawn, warnings) = (
            findings.render(Console::plain().has_colour()),
            findings.list.len() - errors,
        );
        let totals = [
            count(manifest.entries.len(), "entry"),
            count(errors, "error"),
            count(warnings, "warning"),
        ]
        .join(", ");
        say(&format!(
            "{drawn}{}{}: {totals}\n",
            if drawn.is_empty() { "" } else { "\n\n" },
            manifest.source.path.display()
        ))?;
        Ok(if errors > 0 {
            Exit::BadInput
        } else {
            Exit::red_if(self.deny_warnings && warnings > 0)
        })
    }
}
