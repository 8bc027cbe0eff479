//! The folders that runs share: one for locks, and those that may hold our libraries.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::report::output_folder;

pub(super) struct Folders {
    named: Option<PathBuf>,
    project: PathBuf,
    launched: bool,
}

impl Folders {
    pub(super) fn new(named: Option<PathBuf>, project: &Path, launched: bool) -> Self {
        Self {
            named,
            project: project.to_owned(),
            launched,
        }
    }

    pub(super) fn lock_dir(&self) -> Result<PathBuf> {
        // SAFETY: it only reads.
        let user = unsafe { libc::geteuid() };
        // Not TMPDIR: CI gives each job its own, and the jobs must find each other.
        let folder = self
            .named
            .clone()
            .unwrap_or_else(|| format!("/tmp/gpu-expect-{user}").into());
        let mode = if self.named.is_some() { 0o777 } else { 0o700 };
        let made = DirBuilder::new()
            .recursive(true)
            .mode(mode)
            .create(&folder)
            .and_then(|()| {
                // Children load libraries from it, so in a shared place it must be our own.
                match self.named.is_some() || folder.symlink_metadata()?.uid() == user {
                    true => std::path::absolute(&folder),
                    false => Err(std::io::Error::other("it belongs to another user")),
                }
            });
        made.map_err(|why| {
            Error::Environment(format!(
                "the lock folder {} cannot be used: {why}\nName another with --lock-dir.",
                folder.display()
            ))
        })
    }

    /// In order of preference.
    pub(super) fn for_libraries(&self) -> Vec<PathBuf> {
        let mut places: Vec<PathBuf> = self.lock_dir().into_iter().collect();
        // A launcher may lead to another machine, which shares the build folder but not /tmp.
        places.insert(
            if self.launched { 0 } else { places.len() },
            output_folder(&self.project),
        );
        places
    }
}
