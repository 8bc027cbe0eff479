//! `update`: writes the edits that some runs call for.

use std::path::PathBuf;

use crate::cli::output::say;
use crate::error::{Error, Exit, Result};
use crate::manifest::{Deadline, Manifest, Parse, Reason};
use crate::options::ManifestOption;
use crate::report::read;
use crate::review::update;
use crate::text::{count, one_line, toml_string};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tracking").args(["until", "permanent"]).requires("reason"))]
pub(crate) struct Update {
    /// Why the new entries' tests diverge
    #[arg(long, value_name = "TEXT", value_parser = |text: &str| Reason::parse(text).map(|reason| reason.0), requires = "tracking")]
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

impl Update {
    pub(crate) fn execute(self) -> Result<Exit> {
        let path = Manifest::locate(self.file.manifest.as_deref())?;
        let saved = Manifest::read(&path)?;
        let (manifest, reports) = (Manifest::parse(&path, &saved)?, read::load(&self.reports)?);
        for report in &reports {
            if report.run.simulated && !self.allow_simulated {
                return Err(Error::in_file(
                    &report.path,
                    "it is simulated, so it shows nothing of a real device; --allow-simulated accepts it",
                ));
            }
            if !report.complete && !self.allow_incomplete {
                return Err(Error::in_file(
                    &report.path,
                    "it is incomplete: its run was cut off; --allow-incomplete accepts it",
                ));
            }
        }
        let update = update::update(&manifest, &reports, &self.tracking())?;
        let mut text = String::new();
        if self.dry_run {
            let name = path.to_string_lossy();
            text += &similar::TextDiff::from_lines(&manifest.source.text, &update.text)
                .unified_diff()
                .header(&name, &name)
                .to_string();
        } else if update.text != manifest.source.text {
            update::save(&path, &update::as_saved(&update.text, &saved)).map_err(|why| {
                Error::Environment(format!("{} cannot be written: {why}", path.display()))
            })?;
        }
        text.extend(
            update
                .done
                .iter()
                .filter(|_| !self.dry_run)
                .map(|line| one_line(line) + "\n"),
        );
        text.extend(
            update
                .left
                .iter()
                .map(|line| format!("cannot edit {}\n", one_line(line))),
        );
        let verb = if self.dry_run { "would make" } else { "made" };
        say(&format!(
            "{text}{}: {verb} {}; {} left to you\n",
            path.display(),
            count(update.done.len(), "edit"),
            update.left.len()
        ))?;
        Ok(Exit::red_if(!update.left.is_empty()))
    }

    /// The lines that end each new entry.
    fn tracking(&self) -> Option<String> {
        let issue = self
            .issue
            .as_deref()
            .map(|issue| format!("issue = {}\n", toml_string(issue)))
            .unwrap_or_default();
        let deadline = match &self.until {
            Some(Deadline::Date(date)) => format!("until = {date}"),
            Some(milestone) => format!("until = {}", toml_string(&milestone.to_string())),
            None => "permanent = true".into(),
        };
        Some(format!(
            "reason = {}\n{issue}{deadline}\n",
            toml_string(self.reason.as_deref()?)
        ))
    }
}
