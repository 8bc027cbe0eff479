//! `run`, `probe` and `doctor`: the commands that reach a device.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{print, say};
use crate::device::{Machine, probe};
use crate::environment::Environment;
use crate::error::{Error, Exit, Result};
use crate::manifest::{Manifest, TimeLimit};
use crate::options::{Options, Reaching};
use crate::process::Invocation;
use crate::report::{self, Recorder, RunRecord, Style};
use crate::run::kinds::{Kind, Program, cargo};
use crate::run::{Manner, Order, Suite, conduct, unprobed};

/// This program is also its own probe, and Cargo's runner.
pub(super) fn as_helper() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    match args.next()?.to_str()? {
        probe::ARGUMENT => Some(probe::main(args.next()?.to_str()?)),
        cargo::ARGUMENT => Some(cargo::record(args)),
        _ => None,
    }
}

fn launched(reaching: &Reaching) -> Invocation {
    Invocation {
        launcher: reaching.launcher_words(),
        ..Invocation::default()
    }
}

#[derive(clap::Args)]
pub(super) struct Run {
    /// The kind of suite [default: told from the program]
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<Kind>,
    /// Print what would run where, and what is withheld and why
    #[arg(long)]
    dry_run: bool,
    /// Start no more tests after the first red verdict
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    options: Options,
    /// `cargo test ...`, a test program with its arguments, or with --kind exe several programs
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Run {
    pub(super) fn execute(self) -> Result<Exit> {
        let judging = &self.options.judging;
        if !self.dry_run {
            report::forget_earlier(
                judging,
                self.options
                    .inputs()
                    .chain(self.command.iter().map(String::as_str)),
            )?;
        }
        let manifest = Manifest::load(judging.file.manifest.as_deref())?;
        let programs = self.programs().map_err(|why| match self.dry_run {
            true => why,
            false => {
                let run = RunRecord::new(
                    unprobed(),
                    &judging.labels,
                    RunRecord::commit_in(manifest.folder()),
                );
                Recorder::unstarted(&manifest, judging, "run", run, why)
            }
        })?;
        let style = if std::io::stdout().is_terminal() && std::env::var_os("CI").is_none() {
            Style::Progress
        } else {
            Style::Lines
        };
        let leader = programs
            .iter()
            .find(|program| program.kind != Kind::Exe)
            .or(programs.first());
        let mut manner =
            leader.map_or_else(|| Ok(Manner::new(style)), |program| program.manner(style))?;
        (manner.dry_run, manner.fail_fast) = (
            manner.dry_run || self.dry_run,
            manner.fail_fast || self.fail_fast,
        );
        let order = Order {
            manifest: &manifest,
            options: &self.options,
            manner,
            title: match &programs[..] {
                [] => "run".into(),
                [one] => one.name.clone(),
                [first, rest @ ..] => format!("{}-and-{}-more", first.name, rest.len()),
            },
            like: leader.map_or_else(
                || launched(&self.options.reaching),
                |program| program.invocation.clone(),
            ),
            run_id: None,
            must_select: true,
            rerun_prefix: String::new(),
        };
        conduct(&order, |environment| {
            programs
                .into_iter()
                .map(|program| program.list(environment, manifest.has_skip()))
                .collect()
        })
    }

    fn programs(&self) -> Result<Vec<Program>> {
        let like = launched(&self.options.reaching);
        let rerun = self.rerun();
        let is_cargo = Path::new(&self.command[0])
            .file_name()
            .is_some_and(|name| name == "cargo");
        if self.kind.map_or(is_cargo, |kind| kind == Kind::Cargo) {
            let built = cargo::build(&self.command, &like.launcher, &rerun)?;
            built
                .left_out
                .iter()
                .try_for_each(|note| say(&format!("note: {}\n", crate::text::one_line(note))))?;
            return Ok(built.programs);
        }
        let program = |name: &String, args: &[String]| {
            // A bare name is looked for here too: nobody installs their tests.
            let path: PathBuf = if Path::new(name).is_file() {
                Path::new(".").join(name.trim_start_matches("./"))
            } else {
                name.into()
            };
            let file = like
                .resolve(&path)
                .ok_or_else(|| Error::in_file(&path, "there is no such program"))?;
            let kind = self
                .kind
                .map_or_else(|| Kind::of_file(&file), |kind| Ok(Some(kind)))?;
            let kind = kind.ok_or_else(|| {
                Error::in_file(
                    &path,
                    "it is neither a libtest nor a GoogleTest program; name its kind with --kind",
                )
            })?;
            let own = args
                .iter()
                .filter(|_| kind == Kind::Gtest)
                .filter(|arg| !arg.starts_with("--gtest_filter"));
            let rerun = rerun.iter().chain([name]).chain(own).cloned().collect();
            Ok(Program {
                name: Suite::name_of(&path),
                kind,
                invocation: Invocation {
                    program: path,
                    ..like.clone()
                }
                .with_args(args),
                rerun,
            })
        };
        match self.kind {
            Some(Kind::Exe) => self.command.iter().map(|name| program(name, &[])).collect(),
            _ => Ok(vec![program(&self.command[0], &self.command[1..])?]),
        }
    }

    /// This command up to the suite's, less the flags that would hide one test or overwrite this run's files.
    fn rerun(&self) -> Vec<String> {
        let all: Vec<String> = std::env::args_os()
            .map(|arg| arg.to_string_lossy().into_owned())
            .collect();
        let (mut own, mut kept) = (
            all[1..all.len() - self.command.len()].iter(),
            vec!["gpu-expect".to_owned()],
        );
        while let Some(arg) = own.next() {
            match arg
                .split_once('=')
                .map_or((arg.as_str(), false), |(flag, _)| (flag, true))
            {
                ("--shard" | "--report" | "--junit", false) => drop(own.next()),
                ("--shard" | "--report" | "--junit" | "--", _) => {}
                _ => kept.push(arg.clone()),
            }
        }
        kept.push("--".into());
        kept
    }
}

#[derive(clap::Args)]
pub(super) struct Probe {
    /// Print a device file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reaching: Reaching,
}

impl Probe {
    pub(super) fn execute(self) -> Result<Exit> {
        let like = launched(&self.reaching);
        let mut environment =
            Environment::new(&self.reaching, Path::new("."), &like, TimeLimit::DEFAULT);
        match &self.reaching.simulate {
            Some(device) => {
                environment.simulate(Machine::load(device)?, &self.reaching, &like, true)?
            }
            None => environment.probe(&like)?,
        }
        if environment.machine.devices.is_empty() {
            return Err(Error::Environment(format!(
                "no device: {}.\n`gpu-expect probe --simulate gb10` shows a simulated one.",
                environment.absent
            )));
        }
        environment
            .warnings
            .iter()
            .for_each(|warning| anstream::eprintln!("warning: {warning}"));
        if self.json {
            print(&environment.machine.to_device_file())
        } else {
            say(&environment.machine.describe())
        }
        .map(|()| Exit::Green)
    }
}

#[derive(clap::Args)]
pub(super) struct Doctor {
    #[command(flatten)]
    options: Options,
}

impl Doctor {
    pub(super) fn execute(self) -> Result<Exit> {
        let named = self.options.judging.file.manifest.as_deref();
        let manifest = Manifest::locate(named)
            .ok()
            .map(|path| Manifest::load(Some(&path)))
            .transpose()?;
        let like = launched(&self.options.reaching);
        let mut lines =
            Environment::survey(manifest.as_ref(), &self.options, &like)?.examine(&like)?;
        lines.insert(
            0,
            format!(
                "manifest: {}",
                manifest.map_or("none found".into(), |manifest| manifest
                    .source
                    .path
                    .display()
                    .to_string())
            ),
        );
        say(&(lines.join("\n") + "\nok: tests can run here\n")).map(|()| Exit::Green)
    }
}
