//! Decides whether a test that has a result runs again, and why.

use std::rc::Rc;

use model::outcome::{Attempt, Outcome};
use model::report::Measures;
use model::text::{self, count};
use model::verdict::{self, Verdict};

use super::bisect::{Bisect, Cause, Next};
use super::context::RunContext;
use super::job::{Investigation, Isolation, Job, PlannedTest};
use super::subtests::Subtest;
use crate::batch::Conclusion;
use crate::framework::{Repeat, Role};
use crate::pool::CardSet;

/// What becomes of a job after a process has concluded it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Then {
    Finish,
    /// It runs again, before the tests that wait.
    RunNext,
    /// It runs again, after them.
    RunLater,
}

/// Adds what one process made of the job. `predecessors` gives the tests that ran
/// before it there.
pub(super) fn after<'a>(
    context: &RunContext<'a>,
    job: &mut Job<'a>,
    (mut conclusion, cards): (Conclusion, CardSet),
    predecessors: impl FnOnce() -> Vec<Rc<PlannedTest<'a>>>,
) -> Then {
    if job.subtests.is_checking_parent() {
        let mut failures = job.subtests.end_check(conclusion.attempts);
        job.attempts.append(&mut failures);
        return Then::Finish;
    }
    let round = job.subtests.end_round(job.name(), &mut conclusion.attempts);
    if let Some(investigation) = job.investigation.take() {
        return after_experiment(context, job, investigation, conclusion);
    }
    // What something else killed may have been about to take the host down.
    let may_run_again = !conclusion.killed && !job.subtests.has_killed_one;
    let has_just_failed = has_failure(&conclusion.attempts);
    let was_first = conclusion.tests_before == 0;
    measure(context, job, conclusion, cards);
    if !may_run_again {
        return Then::Finish;
    }

    let (expected, schedule) = (
        context.expectation(job),
        &context.program_of(&job.test).schedule,
    );
    let asked = &context.config.options.repeating;
    let is_new_red = has_just_failed
        && verdict::judge(&expected, &job.attempts).0 == Verdict::UnexpectedFailure
        && !job.was_investigated;
    let then = if verdict::deserves_retry(&expected, &job.attempts)
        || subtest_deserves_retry(context, job, &round)
    {
        Then::RunNext
    } else if is_new_red
        && schedule.role != Role::Fixture
        && (asked.blame || (schedule.isolates_tests && !was_first))
    {
        begin_investigation(job, predecessors(), asked.blame);
        Then::RunNext
    } else {
        repeat_if_asked(context, job)
    };
    let then = if then == Then::Finish && may_hide_a_failure(context, job) {
        job.subtests.check_parent();
        job.isolation = Isolation::Alone;
        Then::RunNext
    } else {
        then
    };
    // One card judges all of its attempts.
    if then != Then::Finish && !job.measures.cards.is_empty() {
        job.request.allowed = cards;
    }
    then
}

/// A subtest can only run again with its top-level test.
fn subtest_deserves_retry(context: &RunContext, job: &Job, round: &[usize]) -> bool {
    round.iter().any(|index| {
        let subtest = &job.subtests.all[*index];
        let expected = context.expectation_of_subtest(job, &subtest.name);
        expected.is_ok_and(|expected| verdict::deserves_retry(&expected, &subtest.attempts))
    })
}

/// Go does not say whether a parent failed by itself too. That matters where its
/// subtests' failures are all expected, and shows when it runs without them. After
/// a subtest's crash it has done so already.
fn may_hide_a_failure(context: &RunContext, job: &Job) -> bool {
    let is_green = |subtest: &Subtest| {
        let expected = context.expectation_of_subtest(job, &subtest.name);
        expected.is_ok_and(|expected| !verdict::judge(&expected, &subtest.attempts).0.is_red())
    };
    let mut attempts = job
        .subtests
        .all
        .iter()
        .flat_map(|subtest| &subtest.attempts);
    job.attempts.last().is_some_and(|attempt| attempt.inherited)
        && attempts.any(|attempt| attempt.outcome == Outcome::Fail && !attempt.inherited)
        && job.subtests.all.iter().all(is_green)
}

fn has_failure(attempts: &[Attempt]) -> bool {
    attempts.iter().any(|attempt| attempt.outcome.is_failure())
}

fn measure(context: &RunContext, job: &mut Job, mut conclusion: Conclusion, cards: CardSet) {
    if !context.environment.machine.devices.is_empty() {
        job.measures.cards = cards.iter().collect();
    }
    job.attempts.append(&mut conclusion.attempts);
    copy_measures(context, conclusion, &mut job.measures);
}

pub(super) fn copy_measures(context: &RunContext, conclusion: Conclusion, measures: &mut Measures) {
    if let Some((began, duration)) = conclusion.time {
        measures.started_us = Some(context.clock.since_1970(began).as_micros() as u64);
        measures.duration_us = Some(duration.as_micros() as u64);
    }
    measures.allocations = conclusion.usage.map(|usage| usage.allocations);
    measures.peak_bytes = conclusion.usage.map(|usage| usage.peak_bytes);
    measures.leaked_bytes = conclusion.usage.map(|usage| usage.leaked_bytes);
    measures.refusals = conclusion.refusals;
    measures.notes.extend(conclusion.notes);
    if !conclusion.caused_by.is_empty() && measures.caused_by.is_empty() {
        let holders = text::some_of(&conclusion.caused_by, 5);
        measures.notes.push(format!(
            "it ran out of memory, while much was still held that earlier tests had allocated: {holders}"
        ));
        measures.caused_by = conclusion.caused_by;
    }
}

/// `--repeat`.
fn repeat_if_asked(context: &RunContext, job: &mut Job) -> Then {
    let by_option = context.config.options.repeating.repeat.map(Repeat::times);
    let Some(repeat) = by_option.or(context.config.preferences.repeat) else {
        return Then::Finish;
    };
    let judged: Vec<&Attempt> = job
        .attempts
        .iter()
        .filter(|attempt| !attempt.set_aside)
        .collect();
    let tries: Vec<&[&Attempt]> = judged.chunk_by(|_, next| next.continues_a_try()).collect();
    let has_run = judged.iter().any(|attempt| attempt.outcome.was_executed());
    if !has_run || context.program_of(&job.test).schedule.role == Role::Fixture {
        return Then::Finish;
    }
    let failed = tries
        .iter()
        .filter(|ranks| ranks.iter().any(|attempt| attempt.outcome.is_failure()))
        .count();
    job.measures.failure_rate = Some(failed as f64 / tries.len() as f64);
    let last = tries.last().into_iter().copied().flatten();
    let is_settled = last
        .map(|attempt| attempt.outcome)
        .max_by_key(|outcome| outcome.is_failure())
        .is_some_and(repeat.until);
    if tries.len() < repeat.times as usize && !is_settled {
        // A tool repeats a test at once, before those that depend on it.
        return if by_option.is_some() {
            Then::RunLater
        } else {
            Then::RunNext
        };
    }
    if failed > 0 {
        let attempts = count(tries.len(), "attempt");
        let percent = 100 * failed / tries.len();
        job.measures
            .notes
            .push(format!("it failed in {failed} of {attempts} ({percent}%)"));
    }
    Then::Finish
}

fn begin_investigation<'a>(job: &mut Job<'a>, predecessors: Vec<Rc<PlannedTest<'a>>>, blame: bool) {
    job.was_investigated = true;
    job.investigation = Some(Box::new(Investigation {
        bisect: Bisect::new(predecessors.len(), blame),
        predecessors,
        usual_isolation: std::mem::replace(&mut job.isolation, Isolation::Alone),
        alone: None,
    }));
}

fn after_experiment<'a>(
    context: &RunContext<'a>,
    job: &mut Job<'a>,
    mut investigation: Box<Investigation<'a>>,
    conclusion: Conclusion,
) -> Then {
    let (has_failed, was_killed) = (has_failure(&conclusion.attempts), conclusion.killed);
    investigation.alone.get_or_insert(conclusion);
    match investigation.bisect.next(has_failed) {
        Next::Run(_) if was_killed => Then::Finish,
        Next::Run(indexes) => {
            job.isolation = Isolation::After(investigation.tests_at(&indexes));
            job.investigation = Some(investigation);
            Then::RunNext
        }
        Next::Done(cause) => {
            close_investigation(context, job, *investigation, cause);
            if was_killed {
                Then::Finish
            } else {
                repeat_if_asked(context, job)
            }
        }
    }
}

fn close_investigation<'a>(
    context: &RunContext<'a>,
    job: &mut Job<'a>,
    mut investigation: Investigation<'a>,
    cause: Cause,
) {
    let blame = context.config.options.repeating.blame;
    let mut alone = investigation.alone.take().expect("it ran alone first");
    match cause {
        Cause::FailsAlone if blame => {
            job.measures
                .notes
                .push("it fails alone too, so no other test is to blame".into());
        }
        Cause::FailsAlone => {}
        Cause::DoesNotRepeat => {
            let note = "the failure does not repeat, alone or after the same tests, so it is flaky";
            job.measures.notes.push(note.into());
            // A skip alone shows nothing, and a pass cannot clear a red.
            alone
                .attempts
                .retain(|attempt| attempt.outcome == Outcome::Pass);
            job.attempts.append(&mut alone.attempts);
        }
        Cause::FailsAfter { tests, is_smallest } => {
            let causes = investigation.tests_at(&tests);
            let names: Vec<&str> = causes.iter().map(|test| test.name.name.as_str()).collect();
            // The tool would have run it alone, so that attempt decides.
            if context.program_of(&job.test).schedule.isolates_tests {
                let last = job
                    .attempts
                    .iter()
                    .rposition(|attempt| !attempt.continues_a_try())
                    .unwrap_or(0);
                job.attempts[last..]
                    .iter_mut()
                    .for_each(|attempt| attempt.set_aside = true);
                let cards = job.request.allowed;
                measure(context, job, alone, cards);
            }
            let shown = text::some_of(&names, 5);
            job.measures.notes.push(match (is_smallest, blame) {
                (true, _) => format!("it passes alone, and fails after {shown}"),
                (false, true) => format!(
                    "it passes alone, and fails after {shown}; \
                     the search for fewer reached its limit of runs"
                ),
                (false, false) => format!(
                    "it failed after {} in one process, and passes alone; --blame names the cause",
                    count(names.len(), "other test")
                ),
            });
            if blame {
                job.measures.caused_by = names.iter().map(|name| (*name).to_owned()).collect();
                job.fails_after = names;
            }
        }
    }
    job.isolation = investigation.usual_isolation;
}
