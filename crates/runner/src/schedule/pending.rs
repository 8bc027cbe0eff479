//! The report of a run that has not begun. It is opened before the build and the
//! probe, so that even a run which is killed there leaves one that blocks.

use std::thread::JoinHandle;

use model::device::Machine;
use model::error::{Error, Result};
use model::git;
use model::report::read::{self, Report};
use model::report::{RunRecord, SuiteRecord};

use super::config::RunConfig;
use crate::console::Console;
use crate::environment::{Environment, probe};
use crate::process::start_spawner;
use crate::recording::{Recorder, ReportFile};

pub struct PendingReport {
    /// What is known so far.
    run: RunRecord,
    /// `None` where no test is to be judged.
    file: Option<ReportFile>,
    /// Asks git, which is slow in a large tree, while the probe runs. Not under a debugger:
    /// gdb hangs if we `exec` while another thread starts a child.
    is_dirty: Option<JoinHandle<bool>>,
    /// A [`Recorder`] has taken it over.
    has_begun: bool,
    /// Those that `--rerun` names. They are read before this one lies among them.
    pub(super) to_rerun: Option<Vec<Report>>,
}

impl PendingReport {
    pub fn open(config: &RunConfig) -> Result<Self> {
        // Every run begins here, while this process is still small.
        start_spawner();
        let (options, folder) = (config.options, config.manifest.folder().to_owned());
        config.manifest.check_labels(&options.judging.labels)?;
        let to_rerun = options
            .repeating
            .rerun
            .clone()
            .map(|path| read::load(&[path]));
        let unprobed = Machine {
            host: probe::host(),
            ..Machine::default()
        };
        let launcher = options.reaching.launcher.clone();
        let mut report = Self {
            run: RunRecord {
                shard: options.shard,
                run_id: config.run_id.clone(),
                command: config.command.clone(),
                rerun: to_rerun.is_some() || !config.only.is_empty(),
                trial: config.trial.is_some(),
                checker: config.checker(),
                launcher: launcher.map(|words| words.0).unwrap_or_default(),
                ..RunRecord::new(unprobed, &options.judging.labels, &folder)
            },
            file: None,
            has_begun: false,
            to_rerun: to_rerun.transpose()?,
            is_dirty: config
                .debugger
                .is_none()
                .then(|| std::thread::spawn(move || git::is_dirty(&folder))),
        };
        if !config.preferences.dry_run && config.debugger.is_none() {
            report.learn(config, &meant_suites(config));
            let (judging, project) = (&options.judging, config.manifest.folder());
            report.file = Some(ReportFile::open(judging, project, &report.run)?);
        }
        Ok(report)
    }

    pub(super) fn commit(&self) -> Option<&str> {
        self.run.commit.as_deref()
    }

    fn learn(&mut self, config: &RunConfig, suites: &[SuiteRecord]) {
        self.run.filters = config.filters();
        self.run.full = config.preferences.is_full;
        self.run.suites_hash = RunRecord::hash_of(suites);
    }

    pub(super) fn probed(&mut self, machine: &Machine) -> Result<()> {
        self.run.simulated = machine.is_simulated();
        self.run.machine = machine.clone();
        self.file
            .as_mut()
            .map_or(Ok(()), |file| file.draft(&self.run))
    }

    /// The tool's own options have asked for no verdict, as `--collect-only` does.
    pub(super) fn withdraw(&mut self) {
        if let Some(file) = self.file.take() {
            file.withdraw();
        }
    }

    /// `timings` is the hash of those that cut the shards.
    pub(super) fn begin<'a>(
        &mut self,
        config: &RunConfig<'a>,
        environment: &Environment,
        suites: &[SuiteRecord],
        timings: Option<String>,
    ) -> Result<Recorder<'a>> {
        self.has_begun = true;
        self.run.skipped = environment.skipped.is_some();
        self.run.timings = timings;
        self.recorder(config, suites)
    }

    /// Ends the report of a run that cannot begin. One that has begun ends its own.
    pub fn abandon(&mut self, config: &RunConfig, error: Error) -> Error {
        if self.has_begun || config.preferences.dry_run || config.debugger.is_some() {
            self.withdraw();
            return error;
        }
        let meant = meant_suites(config);
        match self.recorder(config, &meant) {
            Ok(recorder) => recorder.abandon_unbegun(&meant, error),
            Err(_) => error,
        }
    }

    fn recorder<'a>(
        &mut self,
        config: &RunConfig<'a>,
        suites: &[SuiteRecord],
    ) -> Result<Recorder<'a>> {
        self.learn(config, suites);
        let asked = self.is_dirty.take().and_then(|git| git.join().ok());
        self.run.dirty = asked.unwrap_or_else(|| git::is_dirty(config.manifest.folder()));
        let (manifest, judging) = (config.manifest, &config.options.judging);
        let file = match self.file.take() {
            Some(file) => file,
            None => ReportFile::open(judging, manifest.folder(), &self.run)?,
        };
        let mut console = Console::new(config.preferences.look);
        if let Some(path) = &config.preferences.log {
            console
                .copy_to(path)
                .map_err(|why| Error::in_file(path, why))?;
        }
        let file = file.named(&config.title(), &self.run)?;
        let mut recorder = Recorder::begin(manifest, judging, file, self.run.clone(), console);
        if let Some(path) = &config.preferences.junit {
            recorder.write_junit(path, None);
        }
        Ok(recorder)
    }
}

fn meant_suites(config: &RunConfig) -> Vec<SuiteRecord> {
    let meant = config.suites.iter();
    meant
        .map(|suite| SuiteRecord::new(suite, None, 0))
        .collect()
}
