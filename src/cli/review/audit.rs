//! `audit`: may this milestone be cut?

use std::path::PathBuf;

use model::device::Required;
use model::error::{Exit, Result};
use model::manifest::Milestone;
use model::report::read;
use review::audit;
use review::runs::Order;
use runner::options::ManifestOption;

use super::shared::{Format, show, summarise};
use crate::cli::output::print;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum AuditFormat {
    #[value(alias = "table")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

#[derive(clap::Args)]
pub(crate) struct Audit {
    /// The release to be cut, such as 0.68.0
    #[arg(long, value_parser = Milestone::parse)]
    milestone: Milestone,
    /// Also fail on entries that no real device's report covers
    #[arg(long)]
    strict: bool,
    /// Accept reports that are all from the simulator
    #[arg(long)]
    allow_simulated: bool,
    /// Demand a real device's run of each of these memory models
    #[arg(long, value_name = "MODELS", value_delimiter = ',', value_parser = Required::parse)]
    require: Vec<Required>,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: AuditFormat,
    #[command(flatten)]
    file: ManifestOption,
    /// Reports, or folders of them
    #[arg(value_name = "REPORT")]
    reports: Vec<PathBuf>,
}

impl Audit {
    pub(crate) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        let question = audit::Question {
            milestone: &self.milestone,
            strict: self.strict,
            allow_simulated: self.allow_simulated,
            unread: &read::unread(&self.reports)?,
            require: &self.require,
            with_matrix: self.format == AuditFormat::Html,
        };
        let reports = match self.format {
            AuditFormat::Html => read::load_with_output(&self.reports)?,
            _ => read::load(&self.reports)?,
        };
        let order = Order::new(reports, manifest.folder())?;
        let audit = audit::audit(&manifest, &order, &question)?;
        // Freeing millions of results one by one would only delay the exit.
        std::mem::forget(order);
        audit.annotate(&manifest.source.path);
        let write = audit::Audit::write;
        match self.format {
            AuditFormat::Text => show(&audit, write, Format::Text)?,
            AuditFormat::Markdown => show(&audit, write, Format::Markdown)?,
            AuditFormat::Json => show(&audit, write, Format::Json)?,
            AuditFormat::Html => {
                summarise(&audit, write);
                print(&audit.to_html(&manifest, self.strict))?;
            }
        }
        Ok(Exit::red_if(audit.is_blocked))
    }
}
