//! `init`, `lint`, `explain`, `diff`, `update` and `audit`.

use std::io::Write;
use std::path::PathBuf;

use super::{print, say};
use crate::error::{Error, Exit, Result};
use crate::finding::Level;
use crate::manifest::{Deadline, FILE_NAME, Manifest, Milestone, Parse, Reason};
use crate::options::{ManifestOption, Required};
use crate::report::{Console, github, read};
use crate::review::{Page, STARTING_MANIFEST, audit, diff, explain, lint, update};
use crate::text::{count, one_line, toml_string};

impl ManifestOption {
    fn load(&self) -> Result<Manifest> {
        Manifest::load(self.manifest.as_deref())
    }
}

fn page(markdown: bool, write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(markdown);
    write(&mut page);
    page.text
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}

#[derive(clap::Args)]
pub(super) struct Init {
    /// The file to write
    #[arg(long, env = "GPU_EXPECT_MANIFEST", value_name = "FILE", default_value = FILE_NAME)]
    manifest: PathBuf,
}

impl Init {
    pub(super) fn execute(self) -> Result<Exit> {
        let written = std::fs::File::create_new(&self.manifest)
            .and_then(|mut file| file.write_all(STARTING_MANIFEST.as_bytes()));
        written.map_err(|why| Error::in_file(&self.manifest, why))?;
        say(&format!(
            "wrote {}\nNext: gpu-expect run -- cargo test\n",
            self.manifest.display()
        ))
        .map(|()| Exit::Green)
    }
}

#[derive(clap::Args)]
pub(super) struct Lint {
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
    pub(super) fn execute(self) -> Result<Exit> {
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

#[derive(clap::Args)]
pub(super) struct Explain {
    /// The test's whole name
    test: String,
    /// Only this profile or device file [default: the manifest's devices, or every profile]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// The suite that the test is in
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Switch on a label
    #[arg(long = "label", env = "GPU_EXPECT_LABEL", value_name = "WORD", value_delimiter = ',', value_parser = String::parse)]
    labels: Vec<String>,
    #[command(flatten)]
    file: ManifestOption,
}

impl Explain {
    pub(super) fn execute(self) -> Result<Exit> {
        let question = explain::Question {
            test: self.test.trim(),
            suite: self.suite.as_deref(),
            device: self.device.as_deref(),
            labels: &self.labels,
        };
        let mut page = Page::new(false);
        let exit = explain::explain(&self.file.load()?, &question, &mut page)?;
        say(&page.text).map(|()| exit)
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum DiffFormat {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

#[derive(clap::Args)]
pub(super) struct Diff {
    /// The git revision to compare the manifest with
    #[arg(long, value_name = "REV")]
    base: String,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: DiffFormat,
    #[command(flatten)]
    file: ManifestOption,
    /// Reports, or folders of them, in which to count the tests behind each pattern
    #[arg(value_name = "REPORT")]
    reports: Vec<PathBuf>,
}

impl Diff {
    pub(super) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        let diff = diff::diff(
            diff::manifest_at(&self.base, &manifest)?,
            &manifest,
            &read::load(&self.reports)?,
        )?;
        github::summarise(|| page(true, |page| diff.write(page)));
        match self.format {
            DiffFormat::Json => print(&json(&diff)),
            format => say(&page(format == DiffFormat::Markdown, |page| {
                diff.write(page)
            })),
        }
        .map(|()| Exit::Green)
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tracking").args(["until", "permanent"]).requires("reason"))]
pub(super) struct Update {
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
    pub(super) fn execute(self) -> Result<Exit> {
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
pub(super) struct Audit {
    /// The release to be cut, such as 0.68.0
    #[arg(long, value_parser = Milestone::parse)]
    milestone: Milestone,
    /// Also fail on entries that no real device's report covers
    #[arg(long)]
    strict: bool,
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
    pub(super) fn execute(self) -> Result<Exit> {
        let (manifest, with_matrix) = (self.file.load()?, self.format == AuditFormat::Html);
        let question = audit::Question {
            milestone: &self.milestone,
            strict: self.strict,
            require: &self.require,
            with_matrix,
        };
        let audit = audit::audit(&manifest, &read::load(&self.reports)?, &question)?;
        audit.annotate(&manifest.source.path);
        github::summarise(|| page(true, |page| audit.write(page)));
        match self.format {
            AuditFormat::Html => print(&audit.to_html()),
            AuditFormat::Json => print(&json(&audit)),
            format => say(&page(format == AuditFormat::Markdown, |page| {
                audit.write(page)
            })),
        }
        .map(|()| Exit::red_if(!audit.may_cut))
    }
}
