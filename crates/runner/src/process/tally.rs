//! The runner's end of a child's tally, which holds the guard's counts.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;

use native::link::Link;
use native::{guard, tally};
use rustix::fs::MemfdFlags;

use super::stream::Piece;

pub(super) struct Tally(File);

impl Tally {
    pub(super) fn new() -> io::Result<Self> {
        let memory = rustix::fs::memfd_create("gpu-expect-tally", MemfdFlags::CLOEXEC)?;
        let file = File::from(memory);
        file.set_len(size_of::<tally::Table>() as u64)?;
        Ok(Self(file))
    }

    /// The value of the variable that leads the guard to its pipe for frames, and to this tally.
    pub(super) fn channel(&self, frames: &File) -> io::Result<String> {
        Ok(format!("{} {}", Link::to(frames)?, Link::to(&self.0)?))
    }

    /// Hands on, as frames, the counts that no process lived to send.
    pub(super) fn give_last_counts(mut self, give: &mut dyn FnMut(Piece)) {
        let mut table = Vec::new();
        // It is memory of our own, so this does not fail.
        let _ = self.0.read_to_end(&mut table);
        for row in tally::rows_in(&table) {
            let pid = row.pid.load(Relaxed);
            // What a test's child held at its end is no leak of the test's.
            if pid != row.program.load(Relaxed) {
                row.set_live(0);
            }
            if let Some(usage) = row.take() {
                give(Piece::Frame {
                    pid: &pid.to_string(),
                    kind: guard::USAGE,
                    text: &usage.to_string(),
                });
            }
        }
    }
}
