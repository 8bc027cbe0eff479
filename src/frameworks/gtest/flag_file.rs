//! Gives a filter in a file, where it is too long for an argument. So a program
//! of any size needs only one process.

use std::cell::Cell;
use std::fs;

use tempfile::TempDir;

use super::flags;
use crate::process::Invocation;

pub(super) struct FlagFiles {
    folder: TempDir,
    written: Cell<usize>,
}

impl FlagFiles {
    pub(super) fn new() -> Option<Self> {
        Some(Self {
            folder: tempfile::tempdir().ok()?,
            written: Cell::new(0),
        })
    }

    pub(super) fn set_filter(&self, invocation: &mut Invocation, filter: &str) {
        let number = self.written.replace(self.written.get() + 1);
        let path = self.folder.path().join(number.to_string());
        // Half a filter may end in the name of a withheld test. Without its
        // file, GoogleTest stops and says so.
        if fs::write(&path, format!("--gtest_filter={filter}\n")).is_err() {
            let _ = fs::remove_file(&path);
        }
        // This holds if the file is not read.
        flags::set(invocation, "filter", flags::NOTHING);
        flags::set(invocation, "flagfile", &path.to_string_lossy());
    }
}
