//! The reds that have no test to blame, and that nothing has cleared.

use model::names::{Named, SuiteId};
use model::outcome::Outcome;
use model::report::ErrorRecord;
use model::report::read::Report;

use super::jobs::Jobs;
use super::order::ReportId;
use super::pieces::Run;

pub struct RunError<'r> {
    pub report: ReportId,
    pub kind: RunErrorKind<'r>,
}

pub enum RunErrorKind<'r> {
    Error(&'r ErrorRecord),
    /// The run executed no test.
    Idle,
    /// The run never began or never ended, with the reason if it left one.
    Unfinished(Option<&'r ErrorRecord>),
    /// The run lacks some shards or partitions, in words.
    Gap(String),
}

/// Each that stands, the newest first.
pub fn run_errors<'r>(jobs: &Jobs<'r>) -> Vec<RunError<'r>> {
    let mut found = Vec::new();
    for (id, report) in jobs.order.all() {
        let (errors, reason) = report.errors_and_reason();
        let mut kinds: Vec<_> = errors.map(RunErrorKind::Error).collect();
        if !report.has_ended() {
            kinds.push(RunErrorKind::Unfinished(reason));
        }
        let run = jobs.run_of(id);
        if run.reports[0] == id {
            kinds.extend((kinds.is_empty() && is_idle(jobs, run)).then_some(RunErrorKind::Idle));
            kinds.extend(run.gap.clone().map(RunErrorKind::Gap));
        }
        kinds.retain(|kind| !jobs.runs.iter().any(|run| clears(jobs, run, id, kind)));
        found.extend(kinds.into_iter().map(|kind| RunError { report: id, kind }));
    }
    found
}

fn is_idle(jobs: &Jobs, run: &Run) -> bool {
    let head = jobs.order.run(run.reports[0]);
    let reports = run.reports.iter().map(|id| &jobs.order.reports[*id]);
    let tests = reports.clone().flat_map(Report::tests);
    let mut outcomes = tests.flat_map(|(_, test)| test.outcomes());
    // The harness follows libtest, where a filter may select nothing that runs.
    // `check` has no command either, but then it records that a gate failed.
    let must_execute = head.filters.is_empty()
        || reports
            .flat_map(|report| &report.errors)
            .any(|error| error.gate)
        || (!head.command.is_empty() && outcomes.clone().any(|one| one == Outcome::Skip));
    run.has_ended && !head.skipped && must_execute && !outcomes.any(Outcome::was_executed)
}

fn clears(jobs: &Jobs, run: &Run, old: ReportId, kind: &RunErrorKind) -> bool {
    let (order, new) = (jobs.order, run.reports[0]);
    if !run.has_ended || order.is_lacking(new) || (order.run(new).rerun && !order.run(old).rerun) {
        return false;
    }
    let has_errors = |id: &ReportId| order.reports[*id].errors_and_reason().0.next().is_some();
    let was_red = |job| {
        order.all().any(|(id, report)| {
            let is_red = has_errors(&id) || !report.has_ended();
            jobs.job(id) == job && order.same_commit(id, old) && is_red
        })
    };
    let needs_no_change = matches!(kind, RunErrorKind::Unfinished(_) | RunErrorKind::Gap(_));
    let is_repeat = |id: &ReportId| {
        let is_beside = order.has_commit(old) && order.same_commit(*id, old);
        (needs_no_change && is_beside && jobs.is_own_job(*id, old))
            || jobs.may_clear(*id, old, was_red)
    };
    let is_mended = || match kind {
        RunErrorKind::Error(_) => !run.reports.iter().any(has_errors),
        RunErrorKind::Idle => !is_idle(jobs, run),
        RunErrorKind::Unfinished(_) | RunErrorKind::Gap(_) => true,
    };
    // Where the clock decides, another shard's lateness says nothing of this one.
    let shard = order.run(old).shard;
    let twin = run.reports.iter().find(|id| order.run(**id).shard == shard);
    is_repeat(twin.unwrap_or(&new))
        && (jobs.is_same_job(new, old) || does_the_work_of(jobs, run, &order.reports[old], kind))
        && is_mended()
}

/// A new job of some other suite, or of one test, shows nothing of what went wrong.
fn does_the_work_of(jobs: &Jobs, run: &Run, old: &Report, kind: &RunErrorKind) -> bool {
    let head = jobs.order.run(run.reports[0]);
    let ran = |wanted: &SuiteId| {
        let mut suites = run
            .reports
            .iter()
            .flat_map(|id| jobs.order.reports[*id].suites.keys());
        let is_named = |id: &SuiteId| id.spellings().any(|name| name == wanted.name);
        suites.any(|id| id == wanted || (wanted.package.is_none() && is_named(id)))
    };
    let has_its_suites = match kind {
        RunErrorKind::Error(error) if !error.suite.is_empty() => ran(&error.suite_id()),
        // After a failed build, only the command says what was meant.
        _ if old.suites.is_empty() => {
            old.run.command.is_empty() || head.command.first() == old.run.command.first()
        }
        _ => old.suites.keys().all(ran),
    };
    let is_as_wide = head.full || head.filters.is_empty() || !old.run.filters.is_empty();
    head.command == old.run.command && !head.command.is_empty() || has_its_suites && is_as_wide
}
