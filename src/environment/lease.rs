//! Hands a lease down to a run that is started under `run` or `exec`.
//!
//! Such a run would otherwise wait for the cards that its own ancestor holds.

use std::path::{Path, PathBuf};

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

/// Makes the runs under `child` share its lease through lock files in `folder`.
#[expect(dead_code)]
pub(super) fn share_in(child: &mut Invocation, folder: &Path) {
    child.set(FOLDER, folder);
}
