//! `cargo test ...`: lets Cargo build, and learns how it would start each test program.
//!
//! Cargo is given this program as its runner, which only writes down what it was handed. So the
//! arguments, working directory and environment are Cargo's own, in every version of it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::program::{Kind, Program};
use crate::error::{Error, Result};
use crate::process::Invocation;
use crate::run::Suite;
use crate::text::{quoted, toml_string};

/// Followed by the file to write to, the target's triple, and the command that Cargo would run.
pub(crate) const ARGUMENT: &str = "--gpu-expect-record";

const TARGET_FLAGS: [&str; 10] = [
    "--lib",
    "--bin",
    "--bins",
    "--test",
    "--tests",
    "--example",
    "--examples",
    "--bench",
    "--benches",
    "--all-targets",
];

#[derive(Serialize, Deserialize)]
struct Recorded {
    triple: OsString,
    command: Vec<OsString>,
    folder: OsString,
    env: Vec<(OsString, OsString)>,
}

/// The runner's side.
pub(crate) fn record(mut args: impl Iterator<Item = OsString>) -> ExitCode {
    let (file, triple) = (
        args.next().unwrap_or_default(),
        args.next().unwrap_or_default(),
    );
    let written = std::env::current_dir().and_then(|folder| {
        let recorded = Recorded {
            triple,
            command: args.collect(),
            folder: folder.into(),
            env: std::env::vars_os().collect(),
        };
        std::fs::File::options()
            .append(true)
            .open(file)?
            .write_all(&serde_json::to_vec(&recorded)?)
    });
    written.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

pub(crate) struct Built {
    pub programs: Vec<Program>,
    /// What `cargo test` would run, and we do not.
    pub left_out: Vec<String>,
}

/// The values of a flag, given as `--flag value` or `--flag=value`.
fn values<'a>(args: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    args.iter()
        .enumerate()
        .filter_map(move |(index, arg)| match arg.strip_prefix(flag)? {
            "" => Some(args.get(index + 1).map_or("", String::as_str)),
            rest => rest.strip_prefix('='),
        })
}

/// `command` begins with Cargo itself. `rerun` is our own command, up to that.
pub(crate) fn build(command: &[String], launcher: &[OsString], rerun: &[String]) -> Result<Built> {
    let (own, for_tests) = command.split_at(
        command
            .iter()
            .position(|arg| arg == "--")
            .unwrap_or(command.len()),
    );
    let has = |flag| values(own, flag).next().is_some();
    for (refused, why) in [
        (
            !own.iter().any(|arg| arg == "test" || arg == "t")
                || own.iter().any(|arg| arg == "nextest"),
            "only `cargo test` can be run; for nextest, give its JUnit file to `gpu-expect check`",
        ),
        (
            has("--doc"),
            "doc tests cannot be listed or withheld; give the output of `cargo test --doc` to `gpu-expect check`",
        ),
        (
            has("--no-run"),
            "with --no-run there is nothing to judge; --dry-run shows the plan",
        ),
        (
            values(own, "--config").any(|value| value.contains("runner")),
            "a runner in --config would be replaced; give it as --launcher",
        ),
    ] {
        if refused {
            return Err(Error::Input(why.into()));
        }
    }
    let mut left_out = Vec::new();
    let mut cargo = own.to_vec();
    if !TARGET_FLAGS.iter().any(|flag| has(flag)) {
        cargo.push("--tests".into());
        left_out.push(
            "doc tests are left out; give the output of `cargo test --doc` to `gpu-expect check`"
                .into(),
        );
    }
    let cannot = |why: &dyn std::fmt::Display| {
        Error::Environment(format!("{} cannot be run: {why}", own[0]))
    };
    // Built without `--tests`, which would leave out the examples that a test may start.
    let status = Command::new(&own[0])
        .args(&own[1..])
        .arg("--no-run")
        .status()
        .map_err(|why| cannot(&why))?;
    if !status.success() {
        return Err(Error::Input(format!(
            "the build failed ({status}), so no test was run"
        )));
    }

    let config = cargo_config2::Config::load().map_err(|why| cannot(&why))?;
    let targets = config
        .build_target_for_config(values(own, "--target"))
        .map_err(|why| cannot(&why))?;
    let file = tempfile::NamedTempFile::new().map_err(|why| cannot(&why))?;
    let this = std::env::current_exe().map_err(|why| cannot(&why))?;
    let mut runners = BTreeMap::new();
    for target in &targets {
        let words = [
            &*this.to_string_lossy(),
            ARGUMENT,
            &file.path().to_string_lossy(),
            target.triple(),
        ]
        .map(toml_string);
        cargo.extend([
            "--config".into(),
            format!(
                "target.{}.runner=[{}]",
                toml_string(target.triple()),
                words.join(",")
            ),
        ]);
        let runner = config.runner(target).map_err(|why| cannot(&why))?;
        let words: Vec<OsString> = runner
            .into_iter()
            .flat_map(|runner| [runner.path.into()].into_iter().chain(runner.args))
            .collect();
        runners.insert(OsString::from(target.triple()), words);
    }
    let output = Command::new(&cargo[0])
        .args(&cargo[1..])
        .args(for_tests)
        .output()
        .map_err(|why| cannot(&why))?;
    if !output.status.success() {
        return Err(cannot(&format!(
            "{}\n{}",
            output.status,
            quoted(&String::from_utf8_lossy(&output.stderr))
        )));
    }

    let mut programs = Vec::new();
    for recorded in
        serde_json::Deserializer::from_reader(std::io::BufReader::new(file.as_file())).into_iter()
    {
        let Recorded {
            triple,
            mut command,
            folder,
            env,
        } = recorded.map_err(|why| cannot(&why))?;
        let program = PathBuf::from(&folder).join(command.remove(0));
        let (name, kind) = (
            Suite::name_of(&program),
            Kind::of_file(&program)?.unwrap_or(Kind::Exe),
        );
        if kind == Kind::Exe {
            left_out.push(format!(
                "{name} has a harness of its own, so it counts as one test"
            ));
        }
        let invocation = Invocation {
            launcher: launcher
                .iter()
                .chain(runners.get(&triple).into_iter().flatten())
                .cloned()
                .collect(),
            folder: Some(folder.into()),
            env: env
                .into_iter()
                .map(|(name, value)| (name, Some(value)))
                .collect(),
            ..Invocation::of(program).with_args(command)
        };
        // Cargo's own filter is among the program's arguments, and would select more than one test.
        let filter = invocation
            .args
            .first()
            .filter(|arg| !for_tests.iter().any(|given| *arg == given.as_str()));
        let place = own
            .iter()
            .rposition(|arg| filter.is_some_and(|filter| filter == arg.as_str()));
        let without_filter = own
            .iter()
            .enumerate()
            .filter(|(index, _)| Some(*index) != place)
            .map(|(_, arg)| arg);
        let rerun = rerun
            .iter()
            .chain(without_filter)
            .cloned()
            .chain(["--".into()])
            .collect();
        programs.push(Program {
            name,
            kind,
            invocation,
            rerun,
        });
    }
    Ok(Built { programs, left_out })
}
