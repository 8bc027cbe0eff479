//! `--dry-run`: shows the plan.

use std::collections::HashMap;

use model::outcome::Outcome;
use model::text::one_line;

use super::context::RunContext;
use super::job::Job;
use super::plan::{Plan, describe};
use crate::console::Console;
use crate::framework::ProgramId;
use crate::pool::Request;

pub(super) fn show<'a>(context: &RunContext<'a>, plan: &Plan<'a>, console: &mut Console) {
    for line in context.environment.machine.header() {
        console.line(&line);
    }
    for warning in &plan.warnings {
        console.warn(warning);
    }
    let all = plan.to_start.iter().chain(&plan.not_to_start);
    let jobs: HashMap<_, _> = all
        .map(|job| ((job.test.program, job.name()), job))
        .collect();
    let mut places = HashMap::new();
    for (index, listed) in ProgramId::enumerate(context.programs) {
        if listed.selected().next().is_none() {
            continue;
        }
        let (suite, command) = (&listed.suite().name, listed.program.invocation.to_string());
        console.line(&format!(
            "\nsuite {}: {}",
            one_line(suite),
            one_line(&command)
        ));
        for test in listed.selected() {
            let job = jobs[&(index, test.name.name.as_str())];
            let place = places
                .entry(&job.request)
                .or_insert_with(|| place(context, plan, &job.request));
            let (verb, detail) = plan_in_words(context, job, place);
            console.line(&one_line(&format!("  {verb:8} {}  ({detail})", job.name())));
        }
    }
    let count = |outcome| {
        let jobs = plan.not_to_start.iter();
        jobs.filter(|job| job.attempts[0].outcome == outcome)
            .count()
    };
    console.line(&format!(
        "\ndry run: {} would run; {} withheld; {} skipped",
        plan.to_start.len(),
        count(Outcome::Withheld),
        count(Outcome::Skip)
    ));
}

/// What becomes of the job, in a word, and why or how.
fn plan_in_words<'a>(context: &RunContext<'a>, job: &Job<'a>, place: &str) -> (String, String) {
    let expected = context.expectation(job);
    match job.attempts.first() {
        Some(attempt) if attempt.outcome == Outcome::Withheld => {
            let why = expected
                .entry()
                .map(|entry| context.config.manifest.cite(entry));
            ("withhold".into(), why.unwrap_or_default())
        }
        Some(attempt) => (attempt.outcome.to_string(), attempt.message.clone()),
        None => {
            let fresh = if job.needs_own_process() {
                ", in a fresh process"
            } else {
                ""
            };
            ("run".into(), format!("{place}{fresh}; expects {expected}"))
        }
    }
}

fn place(context: &RunContext, plan: &Plan, request: &Request) -> String {
    if context.environment.machine.devices.is_empty() {
        return "with no device".into();
    }
    if context.environment.launcher_places {
        return "where the launcher puts it".into();
    }
    let (_, cards) = plan.pool.capacity(request);
    let cards: Vec<String> = cards.iter().map(|card| card.to_string()).collect();
    format!("{}, of cards {}", describe(request), cards.join(", "))
}
