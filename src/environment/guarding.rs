//! Loads the guard into children, and makes sure of it where tests must not run without.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use super::Environment;
use crate::device::{MemoryModel, Os, probe};
use crate::error::{Error, Result};
use crate::manifest::MemoryLimit;
use crate::native::{guard, install};
use crate::process::{Invocation, run_to_end};

pub(crate) struct Guard {
    library: PathBuf,
    config: guard::Config,
    /// A simulated run's ledger, which has no name on disk.
    _ledger: Option<OwnedFd>,
}

impl Guard {
    pub(super) fn new(environment: &Environment, limit: MemoryLimit) -> Result<Option<Self>> {
        let machine = &environment.machine;
        let Some(budget) = limit
            .bytes(machine.host_bytes())
            .filter(|_| environment.skipped.is_none())
        else {
            return Ok(None);
        };
        let own = machine.is_simulated().then(ledger_in_memory).transpose();
        let own = own.map_err(|why| {
            Error::Environment(format!("the guard's ledger cannot be made: {why}"))
        })?;
        let ledger = match &own {
            Some(file) => format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()),
            None => environment
                .folders
                .lock_dir()?
                .join("ledger-1")
                .to_string_lossy()
                .into_owned(),
        };
        let on_card = machine
            .devices
            .iter()
            .map(|device| match device.memory_model {
                MemoryModel::Unified => 0,
                _ if machine.host.os == Some(Os::Wsl) => device.memory_bytes,
                _ => u64::MAX,
            });
        let (token, card, real) = (
            environment.token.clone(),
            on_card.min().unwrap_or(u64::MAX),
            own.is_none(),
        );
        let library = install::GUARD
            .install(&environment.folders.for_libraries())?
            .join(install::GUARD_FILE);
        Ok(Some(Self {
            library,
            config: guard::Config {
                token,
                budget,
                card,
                real,
                check_only: false,
                ledger,
            },
            _ledger: own,
        }))
    }

    pub(crate) fn budget(&self) -> u64 {
        self.config.budget
    }

    pub(super) fn apply(&self, invocation: &mut Invocation) {
        invocation.surround("LD_PRELOAD", "", &self.library);
        // AddressSanitizer would refuse to start behind a preloaded library.
        invocation.surround("ASAN_OPTIONS", "verify_asan_link_order=0", "");
        invocation.set(guard::VARIABLE, self.config.encode());
        let program = invocation
            .resolve(&invocation.program)
            .and_then(|path| path.canonicalize().ok());
        invocation.set(
            guard::PROGRAM,
            program
                .as_ref()
                .and_then(|path| path.file_name())
                .unwrap_or_default(),
        );
        invocation.output_variable = Some(guard::CHANNEL);
    }
}

fn ledger_in_memory() -> io::Result<OwnedFd> {
    // SAFETY: the name is a C string, and a new descriptor is ours alone.
    unsafe {
        match libc::memfd_create(c"gpu-expect-ledger".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            fd => Ok(OwnedFd::from_raw_fd(fd)),
        }
    }
}

impl Environment {
    /// Whether a test must not run unguarded. With the guard off, only `max-allocs` insists.
    pub(crate) fn needs_guard(&self, has_max_allocs: bool) -> bool {
        has_max_allocs || (self.guard.is_some() && self.machine.risks_the_host())
    }

    /// Shows that the guard attaches to these suites, without running any of their code.
    pub(crate) fn check_guard<'a>(
        &self,
        programs: impl Iterator<Item = (&'a str, &'a Invocation)>,
    ) -> Result<()> {
        let mut launcher_checked = None;
        for (suite, invocation) in programs {
            let Some(guard) = &self.guard else {
                return Err(unguarded(suite, "memory-limit is off"));
            };
            if let Ok(Some(why)) = cannot_preload(invocation) {
                return Err(unguarded(suite, why));
            }
            let launcher = &invocation.launcher;
            if !launcher.is_empty() && launcher_checked.replace(launcher) != Some(launcher) {
                self.check_launcher(guard, invocation)
                    .map_err(|why| unguarded(suite, &why))?;
            }
        }
        Ok(())
    }

    pub(super) fn check_launcher(&self, guard: &Guard, like: &Invocation) -> Result<(), String> {
        let mut invocation = self.prepare(
            &self.own_probe(like).map_err(|why| why.to_string())?,
            self.all_cards(),
        );
        invocation.set(
            guard::VARIABLE,
            guard::Config {
                check_only: true,
                ..guard.config.clone()
            }
            .encode(),
        );
        let finished = run_to_end(&invocation, &self.token, self.start_limit, &mut |_| {});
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
pub(crate) fn unguarded(suite: &str, why: &str) -> Error {
    let dropped = "a launcher must pass on LD_PRELOAD and the GPU_EXPECT_GUARD* variables, to a machine that has the library";
    Error::Environment(format!(
        "the guard is not attached to {suite}: {}.\nIt is needed on unified memory, under WSL, and for `max-allocs`. \
         To run unprotected, set memory-limit = \"off\" and use no `max-allocs`.",
        if why.is_empty() { dropped } else { why }
    ))
}

fn open(invocation: &Invocation) -> io::Result<File> {
    File::open(
        invocation
            .resolve(&invocation.program)
            .ok_or(io::ErrorKind::NotFound)?,
    )
}

/// A script's interpreter and commands have the guard, but none of them is the test program.
pub(crate) fn is_script(invocation: &Invocation) -> bool {
    let mut start = [0; 2];
    open(invocation)
        .and_then(|file| file.read_exact_at(&mut start, 0))
        .is_ok()
        && start == *b"#!"
}

/// Why the loader would ignore `LD_PRELOAD` for this program.
fn cannot_preload(invocation: &Invocation) -> io::Result<Option<&'static str>> {
    const PT_INTERP: u64 = 3;
    let file = open(invocation)?;
    let number = |at: u64, len: usize| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes[..len], at)
            .map(|()| u64::from_le_bytes(bytes))
    };
    // A 64-bit, little-endian ELF file.
    if number(0, 6)? != u64::from_le_bytes(*b"\x7fELF\x02\x01\0\0") {
        return Ok(None);
    }
    if file.metadata()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0 {
        return Ok(Some("it is a set-user-ID or set-group-ID program"));
    }
    let (headers, size, count) = (number(0x20, 8)?, number(0x36, 2)?, number(0x38, 2)?);
    let dynamic = (0..count).any(|index| {
        number(headers.saturating_add(index * size), 4).is_ok_and(|kind| kind == PT_INTERP)
    });
    Ok((!dynamic).then_some("it is linked statically"))
}
