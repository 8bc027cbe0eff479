//! Makes sure of the guard, where tests must not run without it.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use model::error::{Error, Result};
use native::guard;
use rustix::fs::Mode;

use super::guarding::Guard;
use super::probe;
use super::state::Environment;
use crate::process::{Invocation, run_to_end};

impl Environment {
    /// Whether a test must not run unguarded. With the guard off, only `max-allocs` insists.
    pub fn needs_guard(&self, has_max_allocs: bool) -> bool {
        has_max_allocs || (self.guard.is_some() && self.machine.risks_the_host())
    }

    /// Shows that the guard attaches to these suites, without running any of their code.
    pub fn check_guard<'a>(
        &self,
        programs: impl Iterator<Item = (&'a str, &'a Invocation)>,
    ) -> Result<()> {
        let mut launcher_checked = None;
        for (suite, invocation) in programs {
            let Some(guard) = &self.guard else {
                return Err(unguarded(suite, "memory-limit is off"));
            };
            if let Ok(Some(obstacle)) = cannot_preload(invocation) {
                return Err(unguarded(suite, obstacle.why()));
            }
            let launcher = &invocation.launcher;
            if !launcher.is_empty() && launcher_checked.replace(launcher) != Some(launcher) {
                self.check_launcher(guard, invocation)
                    .map_err(|why| unguarded(suite, &why))?;
            }
        }
        Ok(())
    }

    /// Starts our own probe behind the launcher of `like`, to see the guard attach there.
    pub(super) fn check_launcher(&self, guard: &Guard, like: &Invocation) -> Result<(), String> {
        let probe = self.probe_invocation(like).map_err(|why| why.to_string())?;
        let mut invocation = self.prepare(&probe, self.all_cards());
        guard.attach_only(&mut invocation);
        let finished = run_to_end(&invocation, &self.token, self.start_limit);
        match finished.frames(guard::ATTACHED).max() {
            Some("") => Ok(()),
            Some(problem) => Err(problem.into()),
            None if finished.frames(probe::ANSWER).next().is_some() => Err(String::new()),
            // The launcher will not start our program. The first test process shows the answer.
            None => Ok(()),
        }
    }
}

/// `why` is empty if the guard just never spoke.
pub fn unguarded(suite: &str, why: &str) -> Error {
    const DROPPED: &str = "a launcher must pass on LD_PRELOAD and the GPU_EXPECT_GUARD* \
        variables, to a machine that has the library";
    let why = if why.is_empty() { DROPPED } else { why };
    Error::Environment(format!(
        "the guard is not attached to {suite}: {why}.\n\
         It is needed on unified memory, under WSL, and for `max-allocs`. \
         To run unprotected, set memory-limit = \"off\" and use no `max-allocs`."
    ))
}

fn open(invocation: &Invocation) -> io::Result<File> {
    let path = invocation.resolve(&invocation.program);
    File::open(path.ok_or(io::ErrorKind::NotFound)?)
}

fn read_at<const LEN: usize>(file: &File, offset: u64) -> io::Result<[u8; LEN]> {
    let mut bytes = [0; LEN];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

/// Whether the program begins with `#!`. Its interpreter and commands have the
/// guard, but none of them need be the test program.
pub fn is_script(invocation: &Invocation) -> bool {
    let start = open(invocation).and_then(|file| read_at(&file, 0));
    start.is_ok_and(|start| start == *b"#!")
}

/// Whether the program is an ELF file that no loader starts.
pub fn is_static(invocation: &Invocation) -> bool {
    matches!(cannot_preload(invocation), Ok(Some(NoPreload::Static)))
}

/// Why `LD_PRELOAD` has no effect on a program.
enum NoPreload {
    Static,
    SetId,
}

impl NoPreload {
    fn why(self) -> &'static str {
        match self {
            Self::Static => "it is linked statically",
            Self::SetId => "it is a set-user-ID or set-group-ID program",
        }
    }
}

fn cannot_preload(invocation: &Invocation) -> io::Result<Option<NoPreload>> {
    const ELF_64_BIT_LITTLE_ENDIAN: [u8; 6] = *b"\x7fELF\x02\x01";
    let file = open(invocation)?;
    if read_at(&file, 0)? != ELF_64_BIT_LITTLE_ENDIAN {
        return Ok(None);
    }
    let mode = Mode::from_raw_mode(file.metadata()?.mode());
    if mode.intersects(Mode::SUID | Mode::SGID) {
        return Ok(Some(NoPreload::SetId));
    }
    Ok((!names_a_loader(&file)?).then_some(NoPreload::Static))
}

/// Whether an ELF file has a `PT_INTERP` segment.
///
/// The harness needs this too, and four fields do not pay for an ELF library
/// in every user's build.
fn names_a_loader(elf: &File) -> io::Result<bool> {
    const E_PHOFF: u64 = 0x20;
    const E_PHENTSIZE: u64 = 0x36;
    const E_PHNUM: u64 = 0x38;
    const PT_INTERP: u32 = 3;
    let table = u64::from_le_bytes(read_at(elf, E_PHOFF)?);
    let entry_bytes = u64::from(u16::from_le_bytes(read_at(elf, E_PHENTSIZE)?));
    let entries = u64::from(u16::from_le_bytes(read_at(elf, E_PHNUM)?));
    Ok((0..entries).any(|index| {
        let kind = read_at(elf, table.saturating_add(index * entry_bytes));
        kind.is_ok_and(|kind| u32::from_le_bytes(kind) == PT_INTERP)
    }))
}
