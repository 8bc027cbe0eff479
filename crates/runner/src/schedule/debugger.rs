//! Runs the one selected test for a debugger: in the foreground, with no time limit.
//!
//! The plan decides as in any run, so a withheld test is never started. No
//! verdict is given, since a person may have changed the test's course.

use std::process::ExitStatus;

use model::error::{Error, Result};
use model::outcome::Outcome;
use model::text::{one_line, some_of};
use native::guard;

use super::config::Debugger;
use super::context::RunContext;
use super::foreground::Foreground;
use super::job::Job;
use super::plan::Plan;
use crate::console::Console;
use crate::framework::{Placement, Role};
use crate::process::replace_this_process;

/// Runs the test behind `debugger`, between its fixtures, and gives the debugger's exit status.
pub(super) fn debug<'a>(
    context: &RunContext<'a>,
    plan: &Plan<'a>,
    debugger: &Debugger,
) -> Result<ExitStatus> {
    let test = the_one_test(context, plan)?;
    let mut console = Console::on_stderr();
    for line in context.environment.machine.header() {
        console.line(&line);
    }
    for warning in &plan.warnings {
        console.warn(warning);
    }
    console.flush();

    let session = Session { context, plan };
    let mut fixtures: Vec<&Job> = plan.to_start.iter().collect();
    fixtures.retain(|job| job.test.program != test.test.program);
    let debugged = session
        .run_what_precedes(test, &mut fixtures)
        .and_then(|()| session.run(test, Some(debugger)));
    // What is left cleans up, however the test did.
    while !fixtures.is_empty() {
        let cleanup = fixtures.remove(0);
        let cleaned = session
            .run_what_precedes(cleanup, &mut fixtures)
            .and_then(|()| session.run_fixture(cleanup));
        if let Err(why) = cleaned {
            console.warn(&why.to_string());
        }
    }
    debugged
}

/// The job to debug. A tool selects a test's fixtures with it, and they do not count.
fn the_one_test<'p, 'a>(context: &RunContext<'a>, plan: &'p Plan<'a>) -> Result<&'p Job<'a>> {
    let is_test = |job: &&Job| context.program_of(&job.test).schedule.role == Role::Test;
    let all = || plan.to_start.iter().chain(&plan.not_to_start);
    let mut selected: Vec<&Job> = all().filter(is_test).collect();
    if selected.is_empty() {
        selected = all().collect();
    }
    // The withheld subtests of a test are selected with it.
    if let [only] = &plan.to_start[..] {
        selected.retain(|job| !job.test.name.held_by.contains(&only.test.name.name));
    }
    match selected[..] {
        [job] if job.attempts.is_empty() => Ok(job),
        [job] => Err(Error::Input(why_not_started(context, job))),
        [] => Err(Error::Input(
            "--debugger needs one test, but no test is selected".into(),
        )),
        _ => Err(Error::Input(format!(
            "--debugger needs one test, but {} tests are selected: {}\n\
             Narrow the suite's own filter; --dry-run shows what it selects.",
            selected.len(),
            some_of(selected.iter().map(|job| one_line(job.name())), 5)
        ))),
    }
}

fn why_not_started<'a>(context: &RunContext<'a>, job: &Job<'a>) -> String {
    let (name, attempt) = (one_line(job.name()), &job.attempts[0]);
    if attempt.outcome != Outcome::Withheld {
        let why = match attempt.message.as_str() {
            "" => "it is ignored",
            message => message,
        };
        return format!("`{name}` would not be started: {why}");
    }
    let mut text = format!("`{name}` is withheld on this device, and so is not started");
    if let Some(entry) = context.expectation(job).entry() {
        text += &format!(" ({})", context.config.manifest.cite(entry));
    }
    text
}

struct Session<'s, 'a> {
    context: &'s RunContext<'a>,
    plan: &'s Plan<'a>,
}

impl<'a> Session<'_, 'a> {
    /// Takes the fixtures that go before `job` out of `waiting`, and runs them.
    fn run_what_precedes(&self, job: &Job<'a>, waiting: &mut Vec<&Job<'a>>) -> Result<()> {
        let schedule = &self.context.program_of(&job.test).schedule;
        let is_required = |other: &&Job| schedule.requires.contains(&other.test.program);
        if let Some(absent) = self.plan.not_to_start.iter().find(is_required)
            && !absent.has_done_its_work()
        {
            return Err(Error::Input(why_not_started(self.context, absent)));
        }
        let precedes =
            |other: &&Job| is_required(other) || schedule.after.contains(&other.test.program);
        while let Some(index) = waiting.iter().position(precedes) {
            let fixture = waiting.remove(index);
            let done = self
                .run_what_precedes(fixture, waiting)
                .and_then(|()| self.run_fixture(fixture));
            if is_required(&fixture) {
                done?;
            }
        }
        Ok(())
    }

    fn run_fixture(&self, job: &Job<'a>) -> Result<()> {
        match self.run(job, None)? {
            status if status.success() => Ok(()),
            status => Err(Error::Environment(format!(
                "the fixture `{}` failed ({status})",
                one_line(job.name())
            ))),
        }
    }

    /// Leases the job's cards, and runs it to its end.
    fn run(&self, job: &Job<'a>, debugger: Option<&Debugger>) -> Result<ExitStatus> {
        let environment = self.context.environment;
        let limit = self.context.config.options.leasing.lock_timeout.0;
        let foreground =
            Foreground::lease(environment, self.plan.pool.idle(), &job.request, limit)?;
        let listed = self.context.program_of(&job.test);
        let mut invocation = foreground.prepare(&listed.program.invocation);
        if let Some(Debugger::Command(words)) = debugger {
            invocation.launcher.extend(words.iter().map(Into::into));
        }
        let placement = Placement {
            environment,
            cards: foreground.cards(),
            is_alone: true,
        };
        listed
            .adapter
            .select_for_debugger(&mut invocation, job.name(), placement);
        if let Some(Debugger::Attached) = debugger {
            // No process is left to read what the guard says.
            invocation.unset(guard::CHANNEL);
            let why = replace_this_process(&invocation);
            return Err(Error::Environment(format!(
                "`{invocation}` cannot be started: {why}"
            )));
        }
        foreground.run(&invocation)
    }
}
