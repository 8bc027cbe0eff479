//! The manifest as it was at a git revision.

use std::process::Command;

use crate::error::{Error, Result};
use crate::manifest::Manifest;

pub(crate) struct Base {
    pub revision: String,
    pub manifest: Manifest,
    /// Why an empty manifest stands in for it.
    pub note: Option<String>,
}

/// Where the file did not exist or could not be read, every test was expected to pass.
pub(crate) fn manifest_at(revision: &str, now: &Manifest) -> Result<Base> {
    // Of a symbolic link, git stores only where it leads.
    let path = now
        .source
        .path
        .canonicalize()
        .map_err(|why| Error::in_file(&now.source.path, why))?;
    let git = |args: &[&str]| match Command::new("git")
        .arg("-C")
        .arg(path.with_file_name(""))
        .args(args)
        .output()
    {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        Ok(output) => Err(Error::Input(format!(
            "git cannot show `{revision}`: {}\nIn CI the base must be fetched; with actions/checkout, set fetch-depth: 0.",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
        Err(why) => Err(Error::Environment(format!("git cannot be run: {why}"))),
    };
    let commit = git(&[
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ])?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let shown = now
        .source
        .path
        .with_file_name(format!("{name}@{}", &commit[..12]));
    let stored = match git(&["ls-tree", commit.trim(), "--", &format!("./{name}")])?.is_empty() {
        true => Err("does not exist"),
        false => Manifest::parse(
            &shown,
            &git(&["cat-file", "blob", &format!("{}:./{name}", commit.trim())])?,
        )
        .map_err(|_| "has errors"),
    };
    let note = stored
        .as_ref()
        .err()
        .map(|why| format!("At {revision}, {name} {why}, so it is taken to be empty."));
    Ok(Base {
        revision: revision.to_owned(),
        manifest: stored.or_else(|_| Manifest::parse(&shown, "version = 1"))?,
        note,
    })
}
