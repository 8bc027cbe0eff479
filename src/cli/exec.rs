//! `exec`: runs any command as a test would be run.

use std::convert::Infallible;
use std::ffi::OsString;
use std::num::NonZeroUsize;

use model::device::Required;
use model::error::Result;
use model::manifest::Manifest;
use runner::options::{Leasing, ManifestOption, Options, Reaching};
use runner::process::{Invocation, exit_like};

#[derive(clap::Args)]
pub(super) struct Exec {
    /// Lease this many cards [default: all that are visible]
    #[arg(long, value_name = "N")]
    gpus: Option<NonZeroUsize>,
    #[command(flatten)]
    file: ManifestOption,
    /// Demand a real device with this memory model: discrete, unified, coherent or any
    #[arg(long, env = "GPU_EXPECT_REQUIRE", value_name = "MODEL", value_parser = Required::parse)]
    require: Option<Required>,
    #[command(flatten)]
    reaching: Reaching,
    #[command(flatten)]
    leasing: Leasing,
    /// A program and its arguments. Nothing that it runs is withheld
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Exec {
    /// Ends this process as the command ends, unless that cannot be started.
    pub(super) fn execute(self) -> Result<Infallible> {
        let named = self.file.manifest.as_deref();
        let manifest = match named.is_some() || Manifest::locate(None).is_ok() {
            true => Some(Manifest::load(named)?),
            false => None,
        };
        let command = Invocation {
            launcher: self.reaching.launcher_words(),
            ..Invocation::of(&self.command[0]).with_args(&self.command[1..])
        };
        let mut options = Options {
            reaching: self.reaching,
            leasing: self.leasing,
            ..Options::unset()
        };
        options.judging.require = self.require;
        let gpus = self.gpus.map(NonZeroUsize::get);
        exit_like(runner::schedule::exec(
            manifest.as_ref(),
            &options,
            &command,
            gpus,
        )?)
    }
}
