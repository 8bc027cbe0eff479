//! `update`: writes the edits that some runs call for.

use std::path::PathBuf;

use model::error::{Error, Exit, Result};
use model::manifest::Manifest;
use model::report::read::{self, Report};
use model::text::{count, one_line};
use review::runs::Order;
use review::update;
use runner::options::ManifestOption;

use super::editing::{TrackingFlags, diff, save};
use crate::cli::output::say;

#[derive(clap::Args)]
pub(crate) struct Update {
    #[command(flatten)]
    tracking: TrackingFlags,
    /// Print the edits as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept reports from the simulator, and let a pass by a profile remove a name
    #[arg(long)]
    allow_simulated: bool,
    /// Accept reports of runs that were cut off
    #[arg(long)]
    allow_incomplete: bool,
    #[command(flatten)]
    file: ManifestOption,
    /// Reports, or folders of them
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
}

impl Update {
    pub(crate) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        let reports = read::load(&self.reports)?;
        reports.iter().try_for_each(|report| self.accept(report))?;

        let order = Order::new(reports, manifest.folder())?;
        for warning in order.warnings() {
            say(&format!("warning: {}\n", one_line(&warning)))?;
        }
        let tracking = self.tracking.given();
        let update = update::update(&manifest, &order, tracking.as_ref(), self.allow_simulated)?;
        if !self.dry_run {
            save(&manifest, &update.text)?;
        }
        say(&self.describe(&manifest, &update))?;
        Ok(Exit::red_if(!update.left.is_empty()))
    }

    /// Refuses a report that needs a flag which was not given.
    fn accept(&self, report: &Report) -> Result<()> {
        let why = if report.run.simulated && !self.allow_simulated {
            "it is simulated, so it shows nothing of a real device; --allow-simulated accepts it"
        } else if !report.complete && !self.allow_incomplete {
            "it is incomplete: its run was cut off; --allow-incomplete accepts it"
        } else {
            return Ok(());
        };
        Err(Error::in_file(&report.path, why))
    }

    /// The edits, as a list or a diff; what is left; and the totals.
    fn describe(&self, manifest: &Manifest, update: &update::Update) -> String {
        let path = manifest.source.path.display();
        let (mut text, verb) = if self.dry_run {
            (diff(manifest, &update.text), "would make")
        } else {
            let lines = update.done.iter().map(|line| one_line(line) + "\n");
            (lines.collect(), "made")
        };
        for line in &update.left {
            text += &format!("cannot edit {}\n", one_line(line));
        }
        let (edits, left) = (count(update.done.len(), "edit"), update.left.len());
        format!("{text}{path}: {verb} {edits}; {left} left to you\n")
    }
}
