//! A run from end to end, for the harness and for `gpu-expect run` alike.

use super::plan::Setting;
use super::runner;
use super::selection::Manner;
use super::site::Site;
use super::suite::Suite;
use crate::device::{Machine, probe};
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
pub(crate) fn conduct(order: &Order, list: impl FnOnce(&Site) -> Result<Vec<Suite>>) -> Result<Exit> {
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
            ..RunRecord::new(machine.clone(), &options.judging.labels, commit.take().and_then(|git| git.join().ok()?))
        };
        Recorder::begin(manifest, &options.judging, &order.title, run, Console::new(order.manner.look))
    };
    // A broken environment leaves a report too, so that an audit does not take an older one for the newest.
    let mut abandon = |machine: &Machine, error: Error| {
        let is_broken = matches!(error, Error::Environment(_)) && !order.manner.dry_run;
        match is_broken.then(|| begin(machine, false)) {
            Some(Ok(recorder)) => recorder.abandon(error),
            _ => error,
        }
    };

    let site = Site::survey(Some(manifest), options, &order.like);
    let site = site.map_err(|why| abandon(&Machine { host: probe::host(), ..Machine::default() }, why))?;
    let mut suites = list(&site).map_err(|why| abandon(&site.machine, why))?;
    if let Some(shard) = options.shard {
        suites.iter_mut().flat_map(|suite| &mut suite.tests).for_each(|test| test.selected &= shard.holds(&test.name));
    }
    let setting = Setting::new(order, &site, &suites)?;
    let mut plan = setting.plan()?;
    plan.warnings.extend(site.warnings.iter().cloned());
    let selects_nothing = order.must_select && plan.jobs.is_empty() && options.shard.is_none();
    if order.manner.dry_run {
        setting.show(&plan, &mut Console::new(order.manner.look));
        return Ok(Exit::red_if(selects_nothing));
    }

    let mut recorder = begin(&site.machine, site.skipped.is_some())?;
    let sizes = suites.iter().map(|suite| SuiteRecord {
        suite: suite.name.clone(),
        size: Some(suite.tests.len()),
        selected: suite.tests.iter().filter(|test| test.selected).count(),
    });
    recorder.announce("running", &sizes.collect::<Vec<_>>())?;
    plan.warnings.iter().for_each(|warning| recorder.console.warn(warning));
    if selects_nothing {
        recorder.error(ErrorRecord::new("", "no test was selected", order.manner.filters.join(" ")))?;
    }
    let to_start = plan.jobs.iter().filter(|job| job.attempts.is_empty());
    let mut guarded: Vec<usize> =
        to_start.filter(|job| site.needs_guard(job.max_allocs.is_some())).map(|job| job.suite).collect();
    guarded.dedup();
    let ran = site
        .check_guard(guarded.iter().map(|suite| &suites[*suite]))
        .and_then(|()| runner::run(&setting, plan, &mut recorder));
    match ran {
        Ok(()) => recorder.finish(setting.all_tests()),
        Err(error) => Err(recorder.abandon(error)),
    }
}
