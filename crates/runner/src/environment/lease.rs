//! Hands a lease down to a run that is started under `run` or `exec`.
//!
//! Such a run would otherwise wait for the cards that its own ancestor holds.

use std::path::PathBuf;

use crate::process::Invocation;

/// The UUIDs of the cards that an ancestor holds, between commas.
const CARDS: &str = "GPU_EXPECT_LEASED_CARDS";
/// A folder in which the runs under that ancestor lease its cards among
/// themselves. It exists for as long as the ancestor's lease does.
const FOLDER: &str = "GPU_EXPECT_LEASED_DIR";

/// Cards that a process above this one holds.
pub(super) struct InheritedLease {
    pub uuids: Vec<String>,
    /// `None` under a test, whose runs are the test's own affair.
    pub lock_dir: Option<PathBuf>,
}

impl InheritedLease {
    pub(super) fn of_this_process() -> Option<Self> {
        let uuids = std::env::var(CARDS).ok()?;
        let lock_dir = std::env::var_os(FOLDER).map(PathBuf::from);
        // A daemon may outlive the `exec` that started it, and keeps its variables.
        if lock_dir.as_ref().is_some_and(|folder| !folder.is_dir()) {
            return None;
        }
        Some(Self {
            uuids: uuids.split(',').map(String::from).collect(),
            lock_dir,
        })
    }
}

/// Tells a child that these cards are held for it.
pub(super) fn hand_down(child: &mut Invocation, uuids: &[&str]) {
    child.set(CARDS, uuids.join(","));
    child.unset(FOLDER);
}

/// The folder in which the runs under a child share its lease. It goes when this is dropped.
pub struct SharedLease(PathBuf);

impl SharedLease {
    pub(super) fn new(child: &mut Invocation, folder: PathBuf) -> std::io::Result<Self> {
        std::fs::create_dir(&folder)?;
        child.set(FOLDER, &folder);
        Ok(Self(folder))
    }
}

impl Drop for SharedLease {
    fn drop(&mut self) {
        // What is left of it does no harm.
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
