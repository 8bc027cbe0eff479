//! Learns the machine, and checks that it can run tests at all.

use std::path::Path;

use model::checker::Checker;
use model::debug;
use model::device::{Machine, Required};
use model::error::{Error, Result};
use model::manifest::{Manifest, MemoryLimit, NoDevice, TimeLimit};

use super::guarding::Guard;
use super::state::Environment;
use crate::options::{Options, Words};
use crate::process::{Invocation, run_to_end};

impl Environment {
    /// Learns the machine as `like` would find it. An error says why it cannot run tests.
    pub fn survey(
        manifest: Option<&Manifest>,
        options: &Options,
        like: &Invocation,
    ) -> Result<Self> {
        let test_limit = match options.timeout {
            Some(limit) => limit.0,
            None => manifest.map_or(TimeLimit::DEFAULT, |manifest| {
                manifest.timeout_under(Checker::of(&like.launcher))
            }),
        };
        let project = manifest.map_or(Path::new("."), Manifest::folder);
        let mut environment = Self::new(&options.reaching, project, like, test_limit);

        environment.find_machine(options, like)?;
        environment.inherit_lease();
        if let Some(required) = options.judging.require {
            environment.require(required)?;
        }
        if environment.machine.devices.is_empty() {
            environment.go_without_device(manifest, options, like)?;
            environment.inherit_lease();
        }
        if environment.skipped.is_some() {
            return Ok(environment);
        }

        let memory_limit = match options.leasing.memory_limit {
            Some(limit) => limit,
            None => manifest.map_or(MemoryLimit::DEFAULT, Manifest::memory_limit),
        };
        let (machine, token) = (&environment.machine, &environment.token);
        environment.guard = Guard::new(machine, token, &environment.folders, memory_limit)?;
        match &environment.guard {
            Some(guard) => debug!("guard: a budget of {} bytes", guard.budget()),
            None => debug!("guard: off"),
        }
        if let Some(canary) = &options.canary {
            environment.run_canary(canary, like)?;
        }
        Ok(environment)
    }

    fn find_machine(&mut self, options: &Options, like: &Invocation) -> Result<()> {
        // A launcher may lead to a machine that cannot run the probe. This one
        // can, and a file may describe another: its skips would be the wrong ones.
        let given = options
            .leasing
            .device
            .as_ref()
            .filter(|_| !like.launcher.is_empty());
        let reaching = &options.reaching;
        match (&reaching.simulate, given) {
            (Some(model), _) => {
                self.simulate(Machine::load(model)?, reaching, like, given.is_none())?
            }
            (None, Some(given)) => self.machine = Machine::load(given)?,
            (None, None) => self.probe(like)?,
        }
        if options.leasing.device.is_some() && given.is_none() {
            let note = "--device is not used, since with no launcher the machine is probed";
            if self.machine.devices.is_empty() {
                self.absent += &format!(" ({note})");
            } else {
                self.warnings.push(note.into());
            }
        }
        Ok(())
    }

    fn require(&self, required: Required) -> Result<()> {
        let Some(mut message) = self.machine.unlike(required.0) else {
            return Ok(());
        };
        if !self.absent.is_empty() {
            message += &format!(": {}", self.absent);
        }
        Err(Error::Environment(message))
    }

    /// Does what `no-device` says.
    fn go_without_device(
        &mut self,
        manifest: Option<&Manifest>,
        options: &Options,
        like: &Invocation,
    ) -> Result<()> {
        // A device file's path is relative to where it was written down.
        let (choice, folder) = match (&options.leasing.no_device, manifest) {
            (Some(choice), _) => (choice.clone(), Path::new("")),
            (None, Some(manifest)) => (manifest.no_device(), manifest.folder()),
            (None, None) => (NoDevice::default(), Path::new("")),
        };
        let absent = match self.absent.as_str() {
            "" => "the device file lists no device",
            absent => absent,
        };
        match choice {
            NoDevice::Simulate(model) => {
                let model = Machine::load_from(&model, folder)?;
                self.simulate(model, &options.reaching, like, true)
            }
            NoDevice::Skip => {
                self.skipped = Some(format!("no device: {absent}"));
                Ok(())
            }
            NoDevice::Run => Ok(()),
            NoDevice::Fail => Err(Error::Environment(format!(
                "no device: {absent}.\n\
                 To go on without one, set GPU_EXPECT_SIMULATE=gb10 (or --simulate, before the `--`), \
                 or `no-device` in [run] to \"simulate:gb10\", \"skip\" or \"run\"."
            ))),
        }
    }

    /// Runs the user's command that must succeed before any test starts.
    fn run_canary(&self, command: &Words, like: &Invocation) -> Result<()> {
        let [program, args @ ..] = &command.0[..] else {
            return Ok(());
        };
        if program.eq_ignore_ascii_case("off") {
            return Ok(());
        }
        let canary = Invocation {
            program: program.into(),
            args: args.iter().map(Into::into).collect(),
            ..like.clone()
        };
        let canary = self.prepare(&canary, self.all_cards());
        let finished = run_to_end(&canary, &self.token, self.start_limit);
        if finished.succeeded() {
            return Ok(());
        }
        let diagnosis = self.diagnose_helper("the canary failed.", &canary, &finished);
        Err(Error::Environment(diagnosis))
    }
}
