//! The report of a run that has not begun. Even one that cannot begin leaves a
//! report, so that no audit takes an older run for the newest.

use std::thread::JoinHandle;

use model::device::Machine;
use model::error::{Error, Result};
use model::git;
use model::report::{RunRecord, SuiteRecord};

use super::config::RunConfig;
use crate::console::Console;
use crate::environment::{Environment, probe};
use crate::recording::Recorder;

/// This host, before anything is known of its devices.
pub(super) fn unprobed() -> Machine {
    Machine {
        host: probe::host(),
        ..Machine::default()
    }
}

/// Leaves the report of a run that failed before its probe, as in its build.
pub fn could_not_begin(config: &RunConfig, why: Error) -> Error {
    PendingReport::new(config).abandon(&unprobed(), why)
}

pub(super) struct PendingReport<'a> {
    pub config: &'a RunConfig<'a>,
    /// Asks git for the commit, while the probe runs.
    asking: Option<JoinHandle<Option<String>>>,
    commit: Option<String>,
}

impl<'a> PendingReport<'a> {
    pub(super) fn new(config: &'a RunConfig<'a>) -> Self {
        let folder = config.manifest.folder().to_owned();
        Self {
            config,
            asking: Some(std::thread::spawn(move || git::head(&folder))),
            commit: None,
        }
    }

    pub(super) fn commit(&mut self) -> Option<String> {
        if let Some(git) = self.asking.take() {
            self.commit = git.join().ok().flatten();
        }
        self.commit.clone()
    }

    /// `timings` is the hash of those that cut the shards.
    pub(super) fn begin(
        &mut self,
        environment: &Environment,
        suites: &[SuiteRecord],
        timings: Option<String>,
    ) -> Result<Recorder<'a>> {
        let record = RunRecord {
            skipped: environment.skipped.is_some(),
            timings,
            ..self.record(&environment.machine, suites)
        };
        self.recorder(record)
    }

    pub(super) fn abandon(&mut self, machine: &Machine, error: Error) -> Error {
        if self.config.preferences.dry_run || self.config.debugger.is_some() {
            return error;
        }
        let meant = self.config.suites.iter();
        let meant: Vec<SuiteRecord> = meant
            .map(|suite| SuiteRecord::new(suite, None, 0))
            .collect();
        let record = self.record(machine, &meant);
        match self.recorder(record) {
            Ok(recorder) => recorder.abandon_unbegun(&meant, error),
            Err(_) => error,
        }
    }

    fn record(&mut self, machine: &Machine, suites: &[SuiteRecord]) -> RunRecord {
        let (config, commit) = (self.config, self.commit());
        RunRecord {
            filters: config.filters(),
            shard: config.options.shard,
            run_id: config.run_id.clone(),
            command: config.command.clone(),
            suites_hash: RunRecord::hash_of(suites),
            rerun: config.options.repeating.rerun.is_some(),
            workspace: config.preferences.covers_workspace,
            ..RunRecord::new(machine.clone(), &config.options.judging.labels, commit)
        }
    }

    fn recorder(&self, record: RunRecord) -> Result<Recorder<'a>> {
        let (config, console) = (self.config, Console::new(self.config.preferences.look));
        Recorder::begin(
            config.manifest,
            &config.options.judging,
            &config.title(),
            record,
            console,
        )
    }
}
