//! A run from end to end, for the harness and for `gpu-expect run` alike.

use std::collections::HashMap;

use model::error::{Error, Exit, Result};
use model::manifest::Resolvers;
use model::names::Named;
use model::report::{ErrorRecord, SuiteRecord, read};

use super::config::{Debugger, RunConfig};
use super::context::RunContext;
use super::pending::PendingReport;
use super::plan::Plan;
use super::timings::Timings;
use super::{debugger, dry_run, narrow, runner, skips};
use crate::console::{Console, print_error};
use crate::environment::Environment;
use crate::framework::{Feed, ListedProgram, Lister, Listing, ProgramId, Test};
use crate::process::{exit_like, interrupt};
use crate::recording::Recorder;

/// Probes the machine, lists the tests with `list`, and runs and judges them.
///
/// With a debugger, this process ends as that does.
pub fn run(
    config: &RunConfig,
    mut report: PendingReport,
    list: impl FnOnce(&Lister) -> Result<Listing>,
) -> Result<Exit> {
    let mut config = config.clone();
    let ended = run_to_end(&mut config, &mut report, list);
    let ended = ended.map_err(|why| report.abandon(&config, why));
    if let (Some(_), Err(error)) = (interrupt::caught(), &ended) {
        print_error(error);
    }
    interrupt::obey();
    ended
}

fn run_to_end(
    config: &mut RunConfig,
    report: &mut PendingReport,
    list: impl FnOnce(&Lister) -> Result<Listing>,
) -> Result<Exit> {
    let (manifest, options) = (config.manifest, config.options);
    let mut environment = Environment::survey(Some(manifest), options, &config.probe_like)?;
    report.probed(&environment.machine)?;
    let resolvers = withhold(config, &mut environment)?;
    let lister = Lister {
        environment: &environment,
        manifest,
        resolvers: &resolvers,
        suite_alias: config.suite_name.as_deref(),
    };
    let mut listing = list(&lister)?;
    if let Some(amend) = listing.amendment.take() {
        amend(&mut config.preferences);
    }
    let config = &*config;
    config.apply_suite_name(
        listing
            .programs
            .iter_mut()
            .map(|listed| &mut listed.program.suite),
    );
    let left_out = left_out(&listing.programs, config);
    let selection = select(&mut listing.programs, &lister, config, report)?;

    take_turns(
        &mut listing.programs,
        config,
        environment.machine.devices.len(),
    );
    let context = RunContext::new(config, &lister, &listing.programs)?;
    let account = skips::unaccounted(&context, &lister, listing.left_out.as_deref());
    let mut plan = Plan::new(&context, account, selection.timings.as_ref())?;
    plan.warnings.extend(selection.warning);
    if config.preferences.dry_run {
        report.withdraw();
        dry_run::show(&context, &plan, &mut Console::new(config.preferences.look));
        return Ok(Exit::red_if(selection.is_empty));
    }
    match &config.debugger {
        // With nothing to stop in, the usual run says what became of the test.
        Some(Debugger::Attached) if plan.to_start.is_empty() => {}
        Some(how) => {
            check_guard(&context, &plan)?;
            exit_like(debugger::debug(&context, &plan, how)?);
        }
        None => {}
    }

    let suites = suite_records(context.programs, left_out);
    let cut_by = selection
        .timings
        .filter(|_| options.shard.is_some())
        .map(|timings| timings.hash);
    let mut recorder = report.begin(config, &environment, &suites, cut_by)?;
    recorder.may_only_skip = !config.must_select;
    for listed in context.programs {
        listed
            .junit
            .iter()
            .for_each(|path| recorder.write_junit(path, Some(listed.suite())));
    }
    config
        .preferences
        .header
        .iter()
        .for_each(|line| recorder.console.line(&model::text::one_line(line)));
    recorder.announce("running", &suites)?;
    if selection.is_empty {
        let message = "no test was selected, \
                       not counting those that are ignored or that no filter can reach";
        recorder.error(ErrorRecord::new("", message, config.filters().join(" ")))?;
    }
    match execute(&context, plan, &mut recorder) {
        Ok(()) => {
            let subtests = context.subtests.take();
            let subtests = subtests
                .iter()
                .map(|(program, name)| (context.programs[*program].suite(), name));
            let tests = context.all_tests().chain(subtests);
            let names = tests.clone().map(|(_, test)| test.name.as_str());
            let matches = tests.flat_map(|(suite, test)| manifest.matching_in(suite, test));
            let path = recorder.path().to_owned();
            let exit = recorder.finish(names, matches)?;
            if let Some((folder, write)) = &config.preferences.own_results {
                for report in read::load_with_output(&[path])? {
                    write(&report, folder).map_err(|why| Error::in_file(folder, why))?;
                }
            }
            Ok(exit)
        }
        Err(error) => Err(recorder.abandon(error)),
    }
}

/// Finds the skips that apply, and arms the tripwire with them.
fn withhold<'m>(config: &RunConfig<'m>, environment: &mut Environment) -> Result<Resolvers<'m>> {
    let labels = &config.options.judging.labels;
    let mut resolvers = config
        .manifest
        .under(config.checker(), &environment.machine, labels)?;
    environment.withhold(&resolvers)?;
    if config.trial.is_some() && environment.guard.is_none() {
        return Err(Error::Input(
            "--try-withheld needs the guard, and memory-limit is off".into(),
        ));
    }
    resolvers.trial.clone_from(&config.trial);
    Ok(resolvers)
}

/// Tests overlap only if the tool or the manifest asks for that. Otherwise each sees
/// every card, as under its own tool. The harness uses all cards at once.
fn take_turns(programs: &mut [ListedProgram], config: &RunConfig, cards: usize) {
    let preferences = &config.preferences;
    let is_asked = preferences.threads > Some(1) || preferences.slots > Some(1);
    if is_asked || config.manifest.slots().is_some() {
        return;
    }
    let seen = config
        .manifest
        .gpus()
        .unwrap_or(u32::MAX)
        .min(cards.max(1) as u32);
    for listed in programs
        .iter_mut()
        .filter(|listed| listed.adapter.may_assume_one_process())
    {
        listed.schedule.serial = true;
        listed.schedule.gpus = listed.schedule.gpus.max(Some(seen));
    }
}

/// What came of narrowing the listing.
struct Selection {
    /// No shard would have a test to run, and that is red here.
    is_empty: bool,
    timings: Option<Timings>,
    warning: Option<String>,
}

fn select(
    programs: &mut [ListedProgram],
    lister: &Lister,
    config: &RunConfig,
    report: &PendingReport,
) -> Result<Selection> {
    let options = config.options;
    if let Some(reports) = &report.to_rerun {
        narrow::to_rerun(programs, reports);
    }
    if !config.only.is_empty() {
        narrow::to_names(programs, &config.only);
    }
    if config.trial.is_some() {
        narrow::to_trial(programs, lister.resolvers);
    }
    let mut selection = Selection {
        is_empty: config.must_select && !selects_a_test(programs, config),
        timings: None,
        warning: None,
    };
    if let Some(path) = &options.timings {
        let machine = &lister.environment.machine;
        selection.timings = Timings::read(path, programs, machine, report.commit())?;
        selection.warning = (selection.timings.is_none()).then(|| {
            format!(
                "{} has no timings for these tests, so none are used",
                path.display()
            )
        });
    }
    if let Some(shard) = options.shard {
        narrow::to_shard(programs, shard, selection.timings.as_ref());
    }
    Ok(selection)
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

/// For each program: every spelling of the tests that the suite's own filters leave out.
fn left_out(programs: &[ListedProgram], config: &RunConfig) -> Vec<Vec<String>> {
    // Under nextest, each process has a filter for its one test.
    let is_left_out = |test: &&Test| !test.selected && config.run_id.is_none();
    let of_program = |listed: &ListedProgram| {
        let tests = listed.tests.iter().filter(is_left_out);
        tests
            .flat_map(|test| test.name.spellings())
            .map(String::from)
            .collect()
    };
    programs.iter().map(of_program).collect()
}

/// One record for each suite, however many programs it has.
fn suite_records(programs: &[ListedProgram], left_out: Vec<Vec<String>>) -> Vec<SuiteRecord> {
    let (mut records, mut indexes) = (Vec::new(), HashMap::new());
    for (listed, left_out) in programs.iter().zip(left_out) {
        let index = *indexes.entry(listed.suite()).or_insert_with(|| {
            records.push(SuiteRecord::new(listed.suite(), Some(0), 0));
            records.len() - 1
        });
        let record = &mut records[index];
        let so_far = record.size.filter(|_| !listed.is_partly_listed);
        record.size = so_far.map(|size| size + listed.tests.len());
        record.selected += listed.selected().count();
        record.left_out.extend(left_out);
    }
    records
}

fn execute<'a>(
    context: &'a RunContext<'a>,
    plan: Plan<'a>,
    recorder: &mut Recorder<'a>,
) -> Result<()> {
    for warning in &plan.warnings {
        recorder.console.warn(warning);
    }
    check_guard(context, &plan)?;
    runner::run(context, plan, recorder)
}

/// Shows that the guard attaches to each program that must not run without it.
fn check_guard(context: &RunContext, plan: &Plan) -> Result<()> {
    let tests = plan.to_start.iter().map(|job| &job.test);
    let guarded = tests.filter(|test| test.limits.needs_guard);
    let mut ids: Vec<ProgramId> = guarded.map(|test| test.program).collect();
    ids.dedup();
    let programs = ids.into_iter().map(|id| &context.programs[id].program);
    let named = programs.map(|program| (program.suite.name.as_str(), &program.invocation));
    context.environment.check_guard(named)
}
