//! A run from end to end, for the harness and for `gpu-expect run` alike.

use super::plan::Setting;
use super::runner;
use super::selection::Manner;
use super::suite::{Feed, Suite};
use crate::device::{Machine, probe};
use crate::environment::Environment;
use crate::error::{Error, Exit, Result};
use crate::manifest::Manifest;
use crate::options::Options;
use crate::process::Invocation;
use crate::report::{Console, ErrorRecord, Recorder, RunRecord, SuiteRecord};

/// What was asked for.
pub(crate) struct Order<'a> {
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    pub manner: Manner,
    /// Names the report.
    pub title: String,
    /// The launcher, working directory and environment that the probe must share with the tests.
    pub like: Invocation,
    /// Set when this process is one of a nextest run.
    pub run_id: Option<String>,
    /// libtest is green when a filter selects nothing; `run` is not.
    pub must_select: bool,
    /// Goes before the command that reruns a test, such as variables.
    pub rerun_prefix: String,
}

/// `list` finds the suites' tests, once it is known how to start their programs.
pub(crate) fn conduct(
    order: &Order,
    list: impl FnOnce(&Environment) -> Result<Vec<Suite>>,
) -> Result<Exit> {
    let (manifest, options) = (order.manifest, order.options);
    manifest.check_labels(&options.judging.labels)?;
    let folder = manifest.folder().to_owned();
    let mut commit = Some(std::thread::spawn(move || RunRecord::commit_in(&folder)));
    let mut begin = |machine: &Machine, skipped: bool| {
        let run = RunRecord {
            filters: order.manner.filters.clone(),
            shard: options.shard,
            run_id: order.run_id.clone(),
            skipped,
            ..RunRecord::new(
                machine.clone(),
                &options.judging.labels,
                commit.take().and_then(|git| git.join().ok()?),
            )
        };
        Recorder::begin(
            manifest,
            &options.judging,
            &order.title,
            run,
            Console::new(order.manner.look),
        )
    };
    let mut abandon = |machine: &Machine, error: Error| match (!order.manner.dry_run)
        .then(|| begin(machine, false))
    {
        Some(Ok(recorder)) => recorder.abandon(error),
        _ => error,
    };

    let environment = Environment::survey(Some(manifest), options, &order.like)
        .map_err(|why| abandon(&unprobed(), why))?;
    let mut suites = list(&environment).map_err(|why| abandon(&environment.machine, why))?;
    // A shard may be empty, but not all of them.
    let selects_nothing = order.must_select && !selects_a_test(&suites, &order.manner);
    if let Some(shard) = options.shard {
        suites
            .iter_mut()
            .flat_map(|suite| &mut suite.tests)
            .for_each(|test| test.selected &= shard.holds(&test.name));
    }
    let setting = Setting::new(order, &environment, &suites)
        .map_err(|why| abandon(&environment.machine, why))?;
    let mut plan = setting
        .plan()
        .map_err(|why| abandon(&environment.machine, why))?;
    plan.warnings.extend(environment.warnings.iter().cloned());
    if order.manner.dry_run {
        setting.show(&plan, &mut Console::new(order.manner.look));
        return Ok(Exit::red_if(selects_nothing));
    }

    let mut recorder = begin(&environment.machine, environment.skipped.is_some())?;
    let sizes = suites.iter().map(|suite| SuiteRecord {
        suite: suite.name.clone(),
        size: Some(suite.tests.len()),
        selected: suite.tests.iter().filter(|test| test.selected).count(),
    });
    recorder.announce("running", &sizes.collect::<Vec<_>>())?;
    plan.warnings
        .iter()
        .for_each(|warning| recorder.console.warn(warning));
    if selects_nothing {
        let message =
            "no test was selected, not counting those that are ignored or that no filter can reach";
        recorder.error(ErrorRecord::new(
            "",
            message,
            order.manner.filters.join(" "),
        ))?;
    }
    let to_start = plan.jobs.iter().filter(|job| job.attempts.is_empty());
    let mut guarded: Vec<usize> = to_start
        .filter(|job| environment.needs_guard(job.max_allocs.is_some()))
        .map(|job| job.suite)
        .collect();
    guarded.dedup();
    let ran = environment
        .check_guard(
            guarded
                .iter()
                .map(|suite| (suites[*suite].name.as_str(), &suites[*suite].invocation)),
        )
        .and_then(|()| runner::run(&setting, plan, &mut recorder));
    match ran {
        Ok(()) => recorder.finish(setting.all_tests()),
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

/// An executable runs whatever the filter says, so it shows nothing about the filter.
fn selects_a_test(suites: &[Suite], manner: &Manner) -> bool {
    let counted = suites
        .iter()
        .filter(|suite| manner.filters.is_empty() || suite.adapter.feed(false) != Feed::Itself);
    counted
        .flat_map(|suite| &suite.tests)
        .any(|test| test.selected && test.ignored.is_none())
}
