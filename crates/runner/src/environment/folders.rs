//! The folders that runs share: one for locks, and those that may hold our libraries.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use model::error::{Error, Result};

use crate::recording::output_folder;

pub(super) struct Folders {
    /// From `--lock-dir`.
    given_lock_dir: Option<PathBuf>,
    project: PathBuf,
    has_launcher: bool,
}

impl Folders {
    pub(super) fn new(given_lock_dir: Option<PathBuf>, project: &Path, has_launcher: bool) -> Self {
        Self {
            given_lock_dir,
            project: project.to_owned(),
            has_launcher,
        }
    }

    /// The lock folder's absolute path. It is made if need be.
    pub(super) fn lock_dir(&self) -> Result<PathBuf> {
        let (folder, made) = match &self.given_lock_dir {
            Some(folder) => (folder.clone(), std::fs::create_dir_all(folder)),
            None => (private_dir(), make_private(&private_dir())),
        };
        made.and_then(|()| std::path::absolute(&folder))
            .map_err(|why| unusable_lock_dir(&folder, why))
    }

    /// The folders that may hold the guard and the simulator, best first.
    pub(super) fn for_libraries(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        match self.lock_dir() {
            Ok(folder) if only_we_can_write(&folder) => folders.push(folder),
            // Whoever can write there could put code of their own into our tests.
            Ok(_shared) if make_private(&private_dir()).is_ok() => folders.push(private_dir()),
            _ => {}
        }
        folders.push(output_folder(&self.project));
        // A launcher may lead to another machine, which shares the build folder but not /tmp.
        if self.has_launcher {
            folders.reverse();
        }
        folders
    }
}

pub(crate) fn unusable_lock_dir(folder: &Path, why: io::Error) -> Error {
    Error::Environment(format!(
        "the lock folder {} cannot be used: {why}\nName another with --lock-dir.",
        folder.display()
    ))
}

/// Not under TMPDIR: CI gives each job its own, and the jobs must find each other.
fn private_dir() -> PathBuf {
    format!("/tmp/gpu-expect-{}", user_id()).into()
}

fn only_we_can_write(folder: &Path) -> bool {
    const GROUP_AND_OTHERS_WRITE: u32 = 0o022;
    folder
        .metadata()
        .is_ok_and(|facts| facts.uid() == user_id() && facts.mode() & GROUP_AND_OTHERS_WRITE == 0)
}

fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Makes a folder in a shared place. Children load libraries from it, so it must be our own.
fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    if folder.symlink_metadata()?.uid() != user_id() {
        return Err(io::Error::other("it belongs to another user"));
    }
    Ok(())
}
