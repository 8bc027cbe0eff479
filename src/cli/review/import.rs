//! `import`: turns an existing exclusion list into entries.

use std::path::PathBuf;

use model::error::{Error, Exit, Result};
use model::input::{MAX_FILE_BYTES, read_file};
use model::manifest::{Manifest, OutcomeKey, Parse, Pattern};
use model::outcome::Outcome;
use model::text::{Word, clip, count, one_line};
use review::import::{self, Scope};
use runner::options::ManifestOption;

use super::editing::{TrackingFlags, diff, save};
use crate::cli::output::say;

#[derive(clap::Args)]
#[command(mut_arg("reason", |reason| reason.required(true)))]
pub(crate) struct Import {
    /// The memory models on which the tests diverge, or all
    #[arg(long, required = true, value_name = "MODEL", value_delimiter = ',')]
    #[arg(value_parser = OutcomeKey::parse)]
    on: Vec<OutcomeKey>,
    /// What to expect of the tests. With fail they run, so that a fix shows
    #[arg(long = "as", value_name = "OUTCOME", default_value = "skip", value_parser = ["skip", "fail"], ignore_case = true)]
    outcome: String,

    /// The suite that the list is for [default: every suite]
    #[arg(long, value_name = "NAME", value_parser = Pattern::parse)]
    suite: Option<Pattern>,
    #[command(flatten)]
    tracking: TrackingFlags,
    /// Print the new entry as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    file: ManifestOption,
    /// Names one to a line, a GoogleTest filter, or pytest's --deselect arguments
    #[arg(value_name = "FILE")]
    list: PathBuf,
}

impl Import {
    pub(crate) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        let list = read_file(&self.list, MAX_FILE_BYTES)?;
        let tracking = self.tracking.given().expect("--reason is required");
        let scope = Scope {
            outcome: Outcome::from_word(&self.outcome).map_err(Error::Input)?,
            keys: self.on.iter().copied().collect(),
            suite: self.suite.clone(),
        };
        let import = import::import(&manifest, &list, &scope, &tracking)?;
        if import.added + import.known + import.left.len() == 0 {
            return Err(Error::in_file(&self.list, "it excludes no test"));
        }
        if !self.dry_run {
            save(&manifest, &import.text)?;
        }
        say(&self.describe(&manifest, &import))?;
        Ok(Exit::red_if(!import.left.is_empty()))
    }

    /// The diff of a dry run; what is left; and the totals.
    fn describe(&self, manifest: &Manifest, import: &import::Import) -> String {
        let (mut text, verb) = if self.dry_run {
            (diff(manifest, &import.text), "would add")
        } else {
            (String::new(), "added")
        };
        for left in &import.left {
            let place = format!("{}:{}", self.list.display(), left.line);
            let what = clip(&left.text, 200);
            text += &one_line(&format!("cannot import `{what}` ({place}): {}", left.why));
            text.push('\n');
        }
        if import.added + import.known == 0 {
            text += &format!("{}\n", import::FORMS);
        }
        let path = manifest.source.path.display();
        let added = count(import.added, "pattern");
        let (known, left) = (import.known, import.left.len());
        let state = if self.outcome == "skip" {
            "withheld"
        } else {
            "expected"
        };
        format!("{text}{path}: {verb} {added}; {known} {state} already; {left} left to you\n")
    }
}
