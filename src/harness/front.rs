//! The process that the user starts: lists the tests, or hands them to the runner.

use std::collections::HashSet;
use std::process::ExitCode;

use clap::{Args, FromArgMatches};
use libtest_mimic::FormatSetting;
use serde_json::json;

use super::registered::Registered;
use super::result::RED;
use super::tracer::is_debugger_attached;
use crate::error::{Error, Exit, Result};
use crate::frameworks::libtest::arguments::{Arguments, trial_of};
use crate::frameworks::running::{ListedProgram, Listing, Neighbours, Program, Test};
use crate::frameworks::worker::{LISTING_KEY, Worker};
use crate::manifest::Manifest;
use crate::names::{SuiteId, program_name};
use crate::options::{Options, ignoring_empty_variables};
use crate::process::Invocation;
use crate::report::{self, Console, Style};
use crate::run::{self, Debugger, RunConfig};

pub(super) fn main(registered: &[Registered], args: Vec<String>) -> ExitCode {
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
    let judged = tests_of(registered).and_then(|tests| match arguments.mimic.list {
        true => Ok(list(tests, &arguments)),
        false => run(tests, &arguments, suite, Invocation::of(program)),
    });
    match judged {
        Ok(Exit::Red) => ExitCode::from(RED),
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            report::print_error(&error);
            ExitCode::from(error.exit() as u8)
        }
    }
}

fn tests_of(registered: &[Registered]) -> Result<Vec<Test>> {
    let mut seen = HashSet::with_capacity(registered.len());
    let mut test = |Registered { name, ignored, .. }: &'_ Registered| match () {
        () if name.is_empty() || name.trim() != name || name.contains(char::is_control) => {
            Err(Error::Input(format!(
                "{name:?} cannot name a test: it is empty, or has a control character or a space at one end"
            )))
        }
        () if !seen.insert(name.clone()) => {
            Err(Error::Input(format!("two tests are named `{name}`")))
        }
        () => Ok(Test {
            ignored: ignored.clone(),
            ..Test::new(name)
        }),
    };
    registered.iter().map(&mut test).collect()
}

/// Neither the device nor the manifest has a say here, so every machine lists the same tests.
fn list(mut tests: Vec<Test>, arguments: &Arguments) -> Exit {
    let reasons: Vec<_> = tests.iter().map(|test| test.ignored.clone()).collect();
    arguments.select(&mut tests);
    let listed = tests.iter().zip(reasons).filter(|(test, _)| test.selected);
    if arguments.mimic.format == Some(FormatSetting::Json) {
        let mut console = Console::plain();
        for (test, reason) in listed {
            let (name, ignore, reason) = (
                json!(test.name.name),
                reason.is_some(),
                json!(reason.unwrap_or_default()),
            );
            console.raw(&format!("{{ \"type\": \"test\", \"event\": \"discovered\", \"name\": {name}, \"ignore\": {ignore}, \"ignore_message\": {reason} }}\n"));
        }
        console.raw(&format!(
            "{{ \"type\": \"suite\", \"event\": \"completed\", \"{LISTING_KEY}\": 1 }}\n"
        ));
    } else {
        // libtest-mimic would panic on a closed pipe, as in `--list | head`.
        // SAFETY: it only restores the signal's default action.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        let listing = libtest_mimic::Arguments {
            list: true,
            ..Default::default()
        };
        let _ = libtest_mimic::run(&listing, listed.map(|(test, _)| trial_of(test)).collect());
    }
    Exit::Green
}

fn options_from_variables() -> Result<Options> {
    let command = ignoring_empty_variables(Options::augment_args(clap::Command::new("harness")));
    let options = command
        .try_get_matches_from(["harness"])
        .and_then(|matches| Options::from_arg_matches(&matches));
    options.map_err(|why| {
        // clap names the flag, and here it can only have been the variable.
        let text = why.to_string();
        let line = text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        let flag = why
            .get(clap::error::ContextKind::InvalidArg)
            .map(ToString::to_string)
            .unwrap_or_default();
        let variable = flag
            .trim_start_matches('-')
            .split(' ')
            .next()
            .unwrap_or_default()
            .replace('-', "_")
            .to_uppercase();
        Error::Input(line.replacen(&format!("'{flag}'"), &format!("GPU_EXPECT_{variable}"), 1))
    })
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
    let (options, preferences) = (
        options_from_variables()?,
        arguments.preferences(Style::Lines)?,
    );
    let variable = |name| std::env::var(name).ok();
    let run_id = variable("NEXTEST_RUN_ID");
    let first_to_run = tests.iter().position(|test| test.ignored.is_none());
    arguments.select(&mut tests);
    let debugger = debugger_for(&tests, &options);
    if run_id.is_none() && debugger.is_none() {
        report::forget_earlier(&options.judging, options.inputs())?;
    }
    let manifest = Manifest::load(options.judging.file.manifest.as_deref())?;
    // nextest starts no process for an ignored test. One process records them all, so that the
    // reports together cover the suite.
    if run_id.is_some()
        && debugger.is_none()
        && first_to_run.is_some_and(|first| tests[first].selected)
    {
        tests
            .iter_mut()
            .filter(|test| test.ignored.is_some())
            .for_each(|test| test.selected = true);
    }
    invocation.launcher = options.reaching.launcher_words();

    let rerun = match variable("CARGO_PKG_NAME") {
        Some(package) => ["cargo", "test", "-p", &package, "--test", &name, "--"]
            .map(String::from)
            .into(),
        None => vec![invocation.program.to_string_lossy().into_owned()],
    };
    let shaping = [
        "MANIFEST",
        "SIMULATE",
        "LABEL",
        "LAUNCHER",
        "DEVICE",
        "NO_DEVICE",
        "TIMEOUT",
        "MEMORY_LIMIT",
        "REQUIRE",
    ];
    let assignment = |name: String| {
        Some(format!(
            "{name}={} ",
            shell_words::quote(&std::env::var(&name).ok()?)
        ))
    };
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
        debugger,
        rerun_prefix: shaping
            .iter()
            .filter_map(|name| assignment(format!("GPU_EXPECT_{name}")))
            .collect(),
    };
    let neighbours = Neighbours(vec![invocation.program.clone()]);
    let program = Program {
        suite,
        invocation,
        rerun,
    };
    let listed = ListedProgram::new(program, Box::new(Worker), tests);
    run::run(&config, |_| {
        Ok(Listing::of(vec![listed]).leaving_out(neighbours))
    })
}
