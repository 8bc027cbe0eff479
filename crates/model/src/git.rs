//! Asks git about the repository that holds a folder.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::debug;

#[derive(Debug)]
pub enum GitError {
    /// git cannot be run.
    Absent(std::io::Error),
    /// With what it said.
    Failed(String),
}

/// What `git ARGS` prints in `folder`.
pub fn run(folder: &Path, args: &[&str]) -> Result<Vec<u8>, GitError> {
    debug!("command: git -C {} {}", folder.display(), args.join(" "));
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(args).stdin(Stdio::null());
    // Even a question would take the lock on the index, and fail a commit that is made meanwhile.
    git.env("GIT_OPTIONAL_LOCKS", "0");
    // Only its words tell a folder outside any repository from one that it refuses to read.
    git.env("LC_ALL", "C");
    let output = git.output().map_err(GitError::Absent)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(GitError::Failed(said.trim().to_owned()));
    }
    Ok(output.stdout)
}

/// The same as trimmed text. `None` without git, or outside a repository.
pub fn ask(folder: &Path, args: &[&str]) -> Option<String> {
    let output = run(folder, args).ok()?;
    Some(String::from_utf8_lossy(&output).trim().to_owned())
}

/// The same, where a repository that git cannot read must not pass for none.
pub fn ask_if_inside(folder: &Path, args: &[&str]) -> Result<Option<String>, String> {
    let has_repository = || {
        let folder = folder.canonicalize().unwrap_or_default();
        folder.ancestors().any(|above| above.join(".git").exists())
    };
    match run(folder, args) {
        Ok(output) => Ok(Some(String::from_utf8_lossy(&output).into())),
        Err(GitError::Absent(why)) if has_repository() => Err(format!("it cannot be run: {why}")),
        Err(GitError::Failed(said)) if !said.contains("not a git repository") => Err(said),
        Err(_) => Ok(None),
    }
}

/// The commit that is checked out, or else the one that CI names.
pub fn head(folder: &Path) -> Option<String> {
    let mut variables = ["GITHUB_SHA", "CI_COMMIT_SHA"].into_iter();
    ask(folder, &["rev-parse", "HEAD"])
        .or_else(|| variables.find_map(|name| std::env::var(name).ok()))
}

/// When the commit that is checked out was made.
pub fn head_time(folder: &Path) -> Option<SystemTime> {
    let seconds = ask(
        folder,
        &["log", "-1", "--no-show-signature", "--format=%ct"],
    )?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?))
}

/// Whether tracked files have edits that are not committed.
pub fn is_dirty(folder: &Path) -> bool {
    let edits = ask(folder, &["status", "--porcelain", "--untracked-files=no"]);
    edits.is_some_and(|edits| !edits.is_empty())
}

/// The working directory, from the root of the repository that holds `folder`, or
/// else from `folder`. Outside that, it is absolute.
pub fn working_folder(folder: &Path) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_default();
    let (here, folder) = (real(Path::new(".")), real(folder));
    let root = ask(&folder, &["rev-parse", "--show-toplevel"]);
    let inside = here.strip_prefix(root.map_or(folder, Into::into));
    match inside.unwrap_or(&here).to_string_lossy() {
        empty if empty.is_empty() => ".".into(),
        path => path.into(),
    }
}
