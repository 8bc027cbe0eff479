//! The manifest as it was at a git revision.

use std::path::Path;

use model::error::{Error, Result};
use model::git::{self, GitError};
use model::input::decode;
use model::manifest::Manifest;

pub struct Base {
    pub revision: String,
    pub manifest: Manifest,
    /// Why an empty manifest stands in for it.
    pub note: Option<String>,
}

/// Reads the file of `now` as git has it at `revision`.
///
/// Where it did not exist or had errors, every test was expected to pass.
pub fn manifest_at(revision: &str, now: &Manifest) -> Result<Base> {
    let named = &now.source.path;
    // Of a symbolic link, git stores only where it leads.
    let path = named.canonicalize();
    let path = path.map_err(|why| Error::in_file(named, why))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let git = |args: &[&str]| ask_git(&path.with_file_name(""), revision, args);

    let as_commit = format!("{revision}^{{commit}}");
    let commit = git(&["rev-parse", "--verify", "--end-of-options", &as_commit])?;
    let commit = commit.trim();
    let shown = named.with_file_name(format!("{name}@{}", &commit[..12]));
    let empty_because = |why: &str| {
        let note = format!("At {revision}, {name} {why}, so it is taken to be empty.");
        Ok(Base {
            revision: revision.to_owned(),
            manifest: Manifest::parse(&shown, "version = 1")?,
            note: Some(note),
        })
    };

    if git(&["ls-tree", commit, "--", &format!("./{name}")])?.is_empty() {
        return empty_because("does not exist");
    }
    let saved = git(&["cat-file", "blob", &format!("{commit}:./{name}")])?;
    let Ok(manifest) = Manifest::parse(&shown, &saved) else {
        return empty_because("has errors");
    };
    Ok(Base {
        revision: revision.to_owned(),
        manifest,
        note: None,
    })
}

/// Runs git in `folder` to learn about `revision`, and gives what it printed.
fn ask_git(folder: &Path, revision: &str, args: &[&str]) -> Result<String> {
    match git::run(folder, args) {
        Ok(output) => Ok(decode(&output).unwrap_or_default()),
        Err(GitError::Failed(said)) => Err(Error::Input(format!(
            "git cannot show `{revision}`: {said}\n\
             In CI the base must be fetched; with actions/checkout, set fetch-depth: 0."
        ))),
        Err(GitError::Absent(why)) => Err(Error::Environment(format!("git cannot be run: {why}"))),
    }
}
