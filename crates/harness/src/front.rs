//! The process that the user starts: lists the tests, or hands them to the runner.

use std::collections::HashSet;
use std::process::ExitCode;

use model::error::{Error, Exit, Result};
use model::manifest::Manifest;
use model::names::{SuiteId, program_name};
use runner::console::{Console, Style};
use runner::framework::{CargoTargets, ListedProgram, Listing, Program, Test};
use runner::harness::arguments::Arguments;
use runner::harness::worker::Worker;
use runner::options::Options;
use runner::process::Invocation;
use runner::recording;
use runner::schedule::{self, Debugger, RunConfig};

use crate::registered::Registered;
use crate::result::RED;
use crate::tracer::is_debugger_attached;
use crate::{listing, variables};

pub(crate) fn main(registered: &[Registered], args: Vec<String>) -> ExitCode {
    let program = std::env::current_exe().unwrap_or_default();
    let suite = program_name(&program.to_string_lossy()).to_owned();
    let arguments = match Arguments::parse_for(&suite, args.into_iter().map(Into::into)) {
        Ok(arguments) => arguments,
        Err(usage) => {
            // With standard error closed there is nobody to tell.
            let _ = usage.print();
            return ExitCode::from(usage.exit_code() as u8);
        }
    };
    let judged = tests_of(registered).and_then(|tests| {
        if arguments.mimic.list {
            listing::print(tests, &arguments);
            return Ok(Exit::Green);
        }
        run(tests, &arguments, suite, Invocation::of(program))
    });
    match judged {
        Ok(Exit::Red) => ExitCode::from(RED),
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            runner::console::print_error(&error);
            ExitCode::from(error.exit() as u8)
        }
    }
}

/// The tests as the runner takes them, if their names can serve.
fn tests_of(registered: &[Registered]) -> Result<Vec<Test>> {
    let mut seen = HashSet::with_capacity(registered.len());
    let mut tests = Vec::with_capacity(registered.len());
    for Registered { name, ignored, .. } in registered {
        if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
            return Err(Error::Input(format!(
                "{name:?} cannot name a test: it is empty, \
                 or has a control character or a space at one end"
            )));
        }
        if !seen.insert(name) {
            return Err(Error::Input(format!("two tests are named `{name}`")));
        }
        tests.push(Test {
            ignored: ignored.clone(),
            ..Test::new(name)
        });
    }
    Ok(tests)
}

/// The debugger that traces this process, if the selected test can run in it.
fn debugger_for(tests: &[Test], options: &Options) -> Option<Debugger> {
    if !is_debugger_attached() {
        return None;
    }
    let selected = tests.iter().filter(|test| test.selected).count();
    let repeating = &options.repeating;
    let needs_workers =
        options.reaching.launcher.is_some() || repeating.repeat.is_some() || repeating.blame;
    if selected == 1 && !needs_workers {
        return Some(Debugger::Attached);
    }
    Console::on_stderr().warn(
        "tests run in workers, which the debugger does not see. To stop in one, select one \
         test with --exact NAME, and no launcher, repeat or blame.",
    );
    None
}

fn run(
    mut tests: Vec<Test>,
    arguments: &Arguments,
    name: String,
    mut invocation: Invocation,
) -> Result<Exit> {
    let options = variables::options()?;
    let preferences = arguments.preferences(Style::Lines)?;
    let variable = |name| std::env::var(name).ok();
    let run_id = variable("NEXTEST_RUN_ID");
    let first_to_run = tests.iter().position(|test| test.ignored.is_none());
    arguments.select(&mut tests);
    let debugger = debugger_for(&tests, &options);
    if run_id.is_none() && debugger.is_none() {
        recording::check_outputs(&options.judging, options.inputs())?;
    }
    let manifest = Manifest::load(options.judging.file.manifest.as_deref())?;
    // nextest starts no process for an ignored test. One process records them all, so that the
    // reports together cover the suite.
    let is_first = first_to_run.is_some_and(|first| tests[first].selected);
    if run_id.is_some() && is_first && debugger.is_none() {
        for test in &mut tests {
            test.selected |= test.ignored.is_some();
        }
    }
    invocation.launcher = options.reaching.launcher_words();

    let mut rerun: Vec<String> = match variable("CARGO_PKG_NAME") {
        Some(package) => ["cargo", "test", "-p", &package, "--test", &name, "--"]
            .map(String::from)
            .into(),
        None => vec![invocation.program.to_string_lossy().into_owned()],
    };
    rerun.extend(arguments.for_rerun());
    let suite = SuiteId::in_package(&name, variable("CARGO_PKG_NAME").as_deref());
    let config = RunConfig {
        manifest: &manifest,
        options: &options,
        preferences,
        suites: vec![suite.clone()],
        suite_name: None,
        command: Vec::new(),
        probe_like: invocation.clone(),
        run_id,
        must_select: false,
        trial: None,
        only: Vec::new(),
        debugger,
        rerun_prefix: variables::for_rerun(),
    };
    let program = Program {
        suite,
        invocation,
        rerun,
    };
    let listed = ListedProgram::new(program, Box::new(Worker), tests);
    let report = schedule::PendingReport::open(&config)?;
    schedule::run(&config, report, |_| {
        Ok(Listing::of(vec![listed]).leaving_out(CargoTargets))
    })
}
