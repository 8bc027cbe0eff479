//! Loads the guard into children.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use model::device::{Device, Machine, MemoryModel};
use model::error::{Error, Result};
use model::manifest::MemoryLimit;
use native::{guard, install};
use rustix::fs::MemfdFlags;

use super::folders::Folders;
use crate::process::{Invocation, path_to};

pub struct Guard {
    library: PathBuf,
    config: guard::Config,
    /// Filling the memory could take the host down, so the watchdog looks on.
    is_watched: bool,
    /// A simulated run's ledger, which has no name on disk.
    _ledger: Option<OwnedFd>,
}

impl Guard {
    /// Installs the guard for a run whose frames begin with `token`. `None` if the limit is off.
    pub(super) fn new(
        machine: &Machine,
        token: &str,
        folders: &Folders,
        limit: MemoryLimit,
    ) -> Result<Option<Self>> {
        let Some(budget) = limit.bytes(machine.host_bytes()) else {
            return Ok(None);
        };
        let private_ledger = machine.is_simulated().then(ledger_in_memory).transpose()?;
        let ledger = match &private_ledger {
            Some(file) => path_to(file),
            None => format!("{}/ledger-1", folders.lock_dir()?.display()),
        };
        let folder = install::GUARD
            .install(&folders.for_libraries())
            .map_err(Error::Environment)?;
        Ok(Some(Self {
            library: folder.join(install::GUARD_FILE),
            config: guard::Config {
                token: token.to_owned(),
                budget,
                card: card_bytes(machine),
                real: !machine.is_simulated(),
                check_only: false,
                ledger,
            },
            is_watched: machine.risks_the_host(),
            _ledger: private_ledger,
        }))
    }

    pub fn budget(&self) -> u64 {
        self.config.budget
    }

    pub(super) fn apply(&self, invocation: &mut Invocation) {
        invocation.bequeath("LD_PRELOAD", &self.library);
        // AddressSanitizer would refuse to start behind a preloaded library, and GCC 12's
        // misreads our thread-local storage at exit.
        invocation.bequeath("ASAN_OPTIONS", "verify_asan_link_order=0");
        invocation.bequeath("ASAN_OPTIONS", "intercept_tls_get_addr=0");
        invocation.memory_budget = self.is_watched.then_some(self.config.budget);
        invocation.set(guard::VARIABLE, self.config.encode());
        let program = invocation
            .resolve(&invocation.program)
            .and_then(|path| path.canonicalize().ok());
        let file_name = program.as_ref().and_then(|path| path.file_name());
        invocation.set(guard::PROGRAM, file_name.unwrap_or_default());
        invocation.output_variable = Some(guard::CHANNEL);
        // An outer run's values must not show through, and the guard can
        // change only a variable that exists.
        for name in [guard::MARKERS, guard::EAGER] {
            if !invocation.env.contains_key(OsStr::new(name)) {
                invocation.set(name, "");
            }
        }
    }

    /// Makes a prepared child exit before `main`, once it has said that the guard is attached.
    pub(super) fn attach_only(&self, invocation: &mut Invocation) {
        let config = guard::Config {
            check_only: true,
            ..self.config.clone()
        };
        invocation.set(guard::VARIABLE, config.encode());
    }
}

fn ledger_in_memory() -> Result<OwnedFd> {
    rustix::fs::memfd_create("gpu-expect-ledger", MemfdFlags::CLOEXEC)
        .map_err(|why| Error::Environment(format!("the guard's ledger cannot be made: {why}")))
}

/// How much device memory may be live before more of it comes out of host memory.
fn card_bytes(machine: &Machine) -> u64 {
    let of_device = |device: &Device| match device.memory_model {
        MemoryModel::Unified => 0,
        _ if machine.is_wsl() => device.memory_bytes,
        _ => u64::MAX,
    };
    let smallest = machine.devices.iter().map(of_device).min();
    smallest.unwrap_or(u64::MAX)
}
