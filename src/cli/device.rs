//! `probe` and `doctor`: the commands that reach a device and run no test.

use std::path::Path;

use model::device::Machine;
use model::error::{Error, Exit, Result};
use model::manifest::{Manifest, TimeLimit};
use runner::environment::Environment;
use runner::options::{Options, Reaching};
use runner::process::Invocation;

use super::output::{print, say};

fn launched(reaching: &Reaching) -> Invocation {
    Invocation {
        launcher: reaching.launcher_words(),
        ..Invocation::default()
    }
}

#[derive(clap::Args)]
pub(super) struct Probe {
    /// Print a device file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reaching: Reaching,
}

impl Probe {
    pub(super) fn execute(self) -> Result<Exit> {
        let like = launched(&self.reaching);
        let mut environment =
            Environment::new(&self.reaching, Path::new("."), &like, TimeLimit::DEFAULT);
        match &self.reaching.simulate {
            Some(device) => {
                environment.simulate(Machine::load(device)?, &self.reaching, &like, true)?
            }
            None => environment.probe(&like)?,
        }
        if environment.machine.devices.is_empty() {
            return Err(Error::Environment(format!(
                "no device: {}.\n`gpu-expect probe --simulate gb10` shows a simulated one.",
                environment.absent
            )));
        }
        environment
            .warnings
            .iter()
            .for_each(|warning| anstream::eprintln!("warning: {warning}"));
        if self.json {
            print(&environment.machine.to_device_file())
        } else {
            say(&environment.machine.describe())
        }
        .map(|()| Exit::Green)
    }
}

#[derive(clap::Args)]
pub(super) struct Doctor {
    #[command(flatten)]
    options: Options,
}

impl Doctor {
    pub(super) fn execute(self) -> Result<Exit> {
        let named = self.options.judging.file.manifest.as_deref();
        let manifest = Manifest::locate(named)
            .ok()
            .map(|path| Manifest::load(Some(&path)))
            .transpose()?;
        let like = launched(&self.options.reaching);
        let mut lines =
            Environment::survey(manifest.as_ref(), &self.options, &like)?.examine(&like)?;
        lines.insert(
            0,
            format!(
                "manifest: {}",
                manifest.map_or("none found".into(), |manifest| manifest
                    .source
                    .path
                    .display()
                    .to_string())
            ),
        );
        say(&(lines.join("\n") + "\nok: tests can run here\n")).map(|()| Exit::Green)
    }
}
