//! A run from end to end, for the harness and for `gpu-expect run` alike.

use std::collections::HashMap;
use std::thread::JoinHandle;

use super::config::RunConfig;
use super::context::RunContext;
use super::plan::Plan;
use super::{dry_run, runner};
use crate::device::{Machine, probe};
use crate::environment::Environment;
use crate::error::{Error, Exit, Result};
use crate::frameworks::running::{Feed, ListedProgram, Lister, Listing};
use crate::report::{Console, ErrorRecord, Recorder, RunRecord, SuiteRecord};

/// Probes the machine, lists the tests with `list`, and runs and judges them.
pub(crate) fn run(
    config: &RunConfig,
    list: impl FnOnce(&Lister) -> Result<Listing>,
) -> Result<Exit> {
    let (manifest, options) = (config.manifest, config.options);
    manifest.check_labels(&options.judging.labels)?;
    let mut report = PendingReport::new(config);
    let environment = Environment::survey(Some(manifest), options, &config.probe_like)
        .map_err(|why| report.abandon(&unprobed(), why))?;
    let machine = &environment.machine;
    let lister = Lister {
        environment: &environment,
        manifest,
    };
    let mut listing = list(&lister).map_err(|why| report.abandon(machine, why))?;
    // A shard may be empty, but not all of them.
    let selects_nothing = config.must_select && !selects_a_test(&listing.programs, config);
    keep_only_this_shard(&mut listing.programs, config);

    let context = RunContext::new(config, &environment, &listing.programs)
        .map_err(|why| report.abandon(machine, why))?;
    let plan = Plan::new(&context).map_err(|why| report.abandon(machine, why))?;
    if config.preferences.dry_run {
        dry_run::show(&context, &plan, &mut Console::new(config.preferences.look));
        return Ok(Exit::red_if(selects_nothing));
    }

    let mut recorder = report.begin(machine, environment.skipped.is_some())?;
    recorder.announce("running", &suite_records(context.programs))?;
    for warning in &plan.warnings {
        recorder.console.warn(warning);
    }
    if selects_nothing {
        let message = "no test was selected, \
                       not counting those that are ignored or that no filter can reach";
        let filters = config.preferences.filters.join(" ");
        recorder.error(ErrorRecord::new("", message, filters))?;
    }
    match check_guard(&context, &plan).and_then(|()| runner::run(&context, plan, &mut recorder)) {
        Ok(()) => recorder.finish(context.all_tests()),
        Err(error) => Err(recorder.abandon(error)),
    }
}

/// This host, before anything is known of its devices.
pub(crate) fn unprobed() -> Machine {
    Machine {
        host: probe::host(),
        ..Machine::default()
    }
}

/// The report of a run, until it is known on which machine.
struct PendingReport<'a> {
    config: &'a RunConfig<'a>,
    /// Asks git for the commit, while the probe runs.
    commit: Option<JoinHandle<Option<String>>>,
}

impl<'a> PendingReport<'a> {
    fn new(config: &'a RunConfig<'a>) -> Self {
        let folder = config.manifest.folder().to_owned();
        let commit = std::thread::spawn(move || RunRecord::commit_in(&folder));
        Self {
            config,
            commit: Some(commit),
        }
    }

    /// `skipped` says that every test is skipped for want of a device.
    fn begin(&mut self, machine: &Machine, skipped: bool) -> Result<Recorder<'a>> {
        let config = self.config;
        let judging = &config.options.judging;
        let commit = self.commit.take().and_then(|git| git.join().ok()?);
        let run = RunRecord {
            filters: config.preferences.filters.clone(),
            shard: config.options.shard,
            run_id: config.run_id.clone(),
            skipped,
            ..RunRecord::new(machine.clone(), &judging.labels, commit)
        };
        let console = Console::new(config.preferences.look);
        Recorder::begin(config.manifest, judging, &config.title(), run, console)
    }

    /// Leaves the report of a run that could not begin.
    fn abandon(&mut self, machine: &Machine, error: Error) -> Error {
        if self.config.preferences.dry_run {
            return error;
        }
        match self.begin(machine, false) {
            Ok(recorder) => recorder.abandon(error),
            Err(_) => error,
        }
    }
}

fn selects_a_test(programs: &[ListedProgram], config: &RunConfig) -> bool {
    let is_filtered = !config.preferences.filters.is_empty();
    // A plain executable runs whatever the filter says, so it shows nothing
    // about the filter. One that a tool has chosen does.
    let obeys_filter =
        |listed: &&ListedProgram| listed.feed() != Feed::Itself || listed.schedule.isolates_tests;
    let counted = programs
        .iter()
        .filter(|listed| !is_filtered || obeys_filter(listed));
    counted
        .flat_map(ListedProgram::selected)
        .any(|test| test.ignored.is_none())
}

fn keep_only_this_shard(programs: &mut [ListedProgram], config: &RunConfig) {
    let Some(shard) = config.options.shard else {
        return;
    };
    for listed in programs
        .iter_mut()
        .filter(|listed| !listed.schedule.is_fixture)
    {
        for test in &mut listed.tests {
            test.selected &= shard.holds(&test.name.name);
        }
    }
}

/// One record for each suite, however many programs it has.
fn suite_records(programs: &[ListedProgram]) -> Vec<SuiteRecord> {
    let (mut records, mut places) = (Vec::new(), HashMap::new());
    for listed in programs {
        let place = *places.entry(listed.suite()).or_insert_with(|| {
            records.push(SuiteRecord::new(listed.suite(), Some(0), 0));
            records.len() - 1
        });
        let record = &mut records[place];
        record.size = record.size.map(|size| size + listed.tests.len());
        record.selected += listed.selected().count();
    }
    records
}

/// Shows that the guard attaches to each program that must not run without it.
fn check_guard(context: &RunContext, plan: &Plan) -> Result<()> {
    let tests = plan.to_start.iter().map(|job| &job.test);
    let guarded = tests.filter(|test| test.limits.needs_guard);
    let mut places: Vec<usize> = guarded.map(|test| test.program).collect();
    places.dedup();
    let programs = places
        .into_iter()
        .map(|place| &context.programs[place].program);
    let named = programs.map(|program| (program.suite.name.as_str(), &program.invocation));
    context.environment.check_guard(named)
}
