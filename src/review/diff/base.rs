//! The manifest as it was at a git revision.

use std::process::Command;

use crate::error::{Error, Result};
use crate::manifest::Manifest;

/// Where the file did not exist yet, every test was expected to pass.
pub(crate) fn manifest_at(revision: &str, now: &Manifest) -> Result<Manifest> {
    let git = |args: &[&str]| match Command::new("git").arg("-C").arg(now.folder()).args(args).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => Err(Error::Input(format!(
            "git cannot show `{revision}`: {}\nIn CI the base must be fetched; with actions/checkout, set fetch-depth: 0.",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
        Err(why) => Err(Error::Environment(format!("git cannot be run: {why}"))),
    };
    let commit = git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
    let file = format!("./{}", now.source.path.file_name().unwrap_or_default().to_string_lossy());
    let text = match git(&["ls-tree", commit.trim(), "--", &file])?.is_empty() {
        true => "version = 1".to_owned(),
        false => git(&["cat-file", "blob", &format!("{}:{file}", commit.trim())])?,
    };
    Manifest::parse(&now.source.path.with_file_name(format!("{}@{}", &file[2..], &commit[..12])), &text)
}
