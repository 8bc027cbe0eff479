//! What the commands that write to the manifest have in common.

use model::error::{Error, Result};
use model::manifest::{Deadline, Manifest, Parse, Reason, is_placeholder};
use review::update::{self, Tracking};
use similar::TextDiff;

/// What each new entry says of its reason and its end.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tracking").args(["until", "permanent"]).requires("reason"))]
pub(super) struct TrackingFlags {
    /// Why the new entries' tests diverge
    #[arg(long, value_name = "TEXT", value_parser = parse_reason, requires = "tracking")]
    reason: Option<String>,
    /// Where their fix is tracked
    #[arg(long, value_parser = parse_issue, requires = "reason")]
    issue: Option<String>,
    /// The milestone or date by which they must be fixed
    #[arg(long, value_name = "WHEN", value_parser = Deadline::parse, requires = "issue")]
    until: Option<Deadline>,
    /// They diverge by design
    #[arg(long)]
    permanent: bool,
}

fn parse_reason(text: &str) -> Result<String, String> {
    Reason::parse(text).map(|reason| reason.0)
}

fn parse_issue(text: &str) -> Result<String, String> {
    if is_placeholder(text) {
        return Err("an issue cannot be a placeholder; say where the fix is tracked".into());
    }
    String::parse(text)
}

impl TrackingFlags {
    /// `None` if no reason was given.
    pub(super) fn given(&self) -> Option<Tracking> {
        Some(Tracking {
            reason: self.reason.clone()?,
            issue: self.issue.clone(),
            until: self.until.clone(),
        })
    }
}

/// Replaces the manifest's text, unless it is the same.
pub(super) fn save(manifest: &Manifest, text: &str) -> Result<()> {
    let path = &manifest.source.path;
    if text == manifest.source.text {
        return Ok(());
    }
    update::save(path, text)
        .map_err(|why| Error::Environment(format!("{} cannot be written: {why}", path.display())))
}

/// What saving this text would change, as a unified diff.
pub(super) fn diff(manifest: &Manifest, text: &str) -> String {
    let path = manifest.source.path.to_string_lossy();
    let diff = TextDiff::from_lines(manifest.source.text.as_str(), text);
    diff.unified_diff().header(&path, &path).to_string()
}
