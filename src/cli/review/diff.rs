//! `diff`: what stops or starts gating?

use std::path::PathBuf;

use model::error::{Exit, Result};
use model::report::read;
use review::diff;
use runner::options::ManifestOption;

use super::shared::{Format, show};

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// The git revision to compare the manifest with
    #[arg(long, value_name = "REV")]
    base: String,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    file: ManifestOption,
    /// Reports, or folders of them, in which to count the tests behind each pattern
    #[arg(value_name = "REPORT")]
    reports: Vec<PathBuf>,
}

impl Diff {
    pub(crate) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        let diff = diff::diff(
            diff::manifest_at(&self.base, &manifest)?,
            &manifest,
            &read::load(&self.reports)?,
        )?;
        show(&diff, |diff, page| diff.write(page), self.format)?;
        Ok(Exit::Green)
    }
}
