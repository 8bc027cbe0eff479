//! `update`: writes the edits that some runs call for.

use std::path::PathBuf;

use similar::TextDiff;

use crate::cli::output::say;
use crate::error::{Error, Exit, Result};
use crate::manifest::{Deadline, Manifest, Parse, Reason};
use crate::options::ManifestOption;
use crate::report::read::{self, Report};
use crate::review::update::{self, Tracking};
use crate::text::{count, one_line};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tracking").args(["until", "permanent"]).requires("reason"))]
pub(crate) struct Update {
    /// Why the new entries' tests diverge
    #[arg(long, value_name = "TEXT", value_parser = parse_reason, requires = "tracking")]
    reason: Option<String>,
    /// Where their fix is tracked
    #[arg(long, value_parser = String::parse, requires = "reason")]
    issue: Option<String>,
    /// The milestone or date by which they must be fixed
    #[arg(long, value_name = "WHEN", value_parser = Deadline::parse, requires = "issue")]
    until: Option<Deadline>,
    /// They diverge by design
    #[arg(long)]
    permanent: bool,
    /// Print the edits as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept reports from the simulator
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

fn parse_reason(text: &str) -> Result<String, String> {
    Reason::parse(text).map(|reason| reason.0)
}

impl Update {
    pub(crate) fn execute(self) -> Result<Exit> {
        let path = Manifest::locate(self.file.manifest.as_deref())?;
        let saved = Manifest::read(&path)?;
        let manifest = Manifest::parse(&path, &saved)?;
        let reports = read::load(&self.reports)?;
        reports.iter().try_for_each(|report| self.accept(report))?;

        let tracking = self.reason.clone().map(|reason| Tracking {
            reason,
            issue: self.issue.clone(),
            until: self.until.clone(),
        });
        let update = update::update(&manifest, &reports, tracking.as_ref())?;
        if !self.dry_run && update.text != manifest.source.text {
            update::save(&path, &update::as_saved(&update.text, &saved)).map_err(|why| {
                Error::Environment(format!("{} cannot be written: {why}", path.display()))
            })?;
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
        let path = manifest.source.path.to_string_lossy();
        let (mut text, verb): (String, _) = if self.dry_run {
            let diff = TextDiff::from_lines(&manifest.source.text, &update.text);
            let text = diff.unified_diff().header(&path, &path).to_string();
            (text, "would make")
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
