//! `run`: runs a suite as it is, and judges each test.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use clap::builder::PossibleValue;
use frameworks::kinds::{self, Kind};
use frameworks::prefix::Prefix;
use frameworks::running::recorder;
use model::error::{Error, Exit, Result};
use model::manifest::{Manifest, Parse, Pattern};
use model::text::one_line;
use runner::console::Style;
use runner::environment::probe;
use runner::framework::{Preferences, UserCommand};
use runner::options::{Options, Words};
use runner::process::Invocation;
use runner::recording;
use runner::schedule::{self, Debugger, RunConfig};

use super::choices::one_of;
use super::output::say;

/// Flags that a command to rerun one test leaves out: they would hide that
/// test, or overwrite this run's files. Each takes a value.
const NOT_FOR_RERUNS: [&str; 6] = [
    "--only",
    "--rerun",
    "--timings",
    "--shard",
    "--report",
    "--junit",
];

/// This program is also its own probe, and Cargo's runner.
pub(super) fn as_helper() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    match args.next()?.to_str()? {
        probe::ARGUMENT => Some(probe::main(args.next()?.to_str()?)),
        recorder::ARGUMENT => Some(recorder::main(args)),
        _ => None,
    }
}

#[derive(clap::Args)]
pub(super) struct Run {
    /// The kind of suite [default: told from the program]
    #[arg(long, value_parser = one_of(kinds::ALL, kind_value), ignore_case = true)]
    kind: Option<&'static Kind>,
    /// Another name for the suite, for entries' `suite` and for the report
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Print what would run where, and what is withheld and why
    #[arg(long)]
    dry_run: bool,
    /// What the command selects is the whole suite, so min-passed applies
    #[arg(long)]
    full: bool,
    /// Run only the test of this exact name, among those that the command selects
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Run only the withheld tests that match, each alone and under the guard, to see if they are fixed
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::parse)]
    try_withheld: Option<Pattern>,
    /// Start no more tests after the first red verdict
    #[arg(long)]
    fail_fast: bool,
    /// Run the one selected test behind this command, such as "cuda-gdb --args"
    #[arg(
        long,
        value_name = "COMMAND",
        value_parser = Words::parse,
        conflicts_with_all = ["repeat", "blame"]
    )]
    debugger: Option<Words>,
    #[command(flatten)]
    options: Options,
    /// A tool's command such as `cargo test ...`, a test program with its arguments, or several programs
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Run {
    pub(super) fn execute(mut self) -> Result<Exit> {
        let mut rerun = self.rerun();
        match kinds::prefix(&self.command) {
            Prefix::None => {}
            Prefix::Around(words) => return Err(self.start_again_behind(words)),
            Prefix::Each(words) => {
                let launcher = self
                    .options
                    .reaching
                    .launcher
                    .get_or_insert(Words(Vec::new()));
                rerun.extend_from_slice(&self.command[..words]);
                launcher.0.extend(self.command.drain(..words));
            }
        }
        let judging = &self.options.judging;
        if !self.dry_run && self.debugger.is_none() {
            let words = self.command.iter().map(String::as_str);
            recording::check_outputs(judging, self.options.inputs().chain(words))?;
        }
        let manifest = Manifest::load(judging.file.manifest.as_deref())?;
        let is_watched = std::io::stdout().is_terminal() && std::env::var_os("CI").is_none();
        let command = UserCommand {
            words: &self.command,
            launcher: self.options.reaching.launcher_words(),
            rerun,
            manifest: &manifest,
            style: if is_watched {
                Style::Progress
            } else {
                Style::Lines
            },
        };
        let mut config = RunConfig {
            manifest: &manifest,
            options: &self.options,
            preferences: Preferences {
                dry_run: self.dry_run,
                ..Preferences::new(command.style)
            },
            suites: Vec::new(),
            suite_name: self.suite.clone(),
            command: self.command.clone(),
            probe_like: command.launched(),
            run_id: None,
            must_select: true,
            trial: self.try_withheld.clone(),
            only: self.only.clone(),
            rerun_prefix: String::new(),
            debugger: self
                .debugger
                .clone()
                .map(|words| Debugger::Command(words.0)),
        };
        let mut report = schedule::PendingReport::open(&config)?;
        let expansion = kinds::expand(&command, self.kind);
        let mut expansion = expansion.map_err(|why| report.abandon(&config, why))?;
        for note in &expansion.notes {
            say(&format!("note: {}\n", one_line(note)))?;
        }
        config.apply_suite_name(expansion.suites.iter_mut());
        config.suites = expansion.suites;
        config.probe_like = expansion.probe_like;
        config.preferences = expansion.preferences;
        config.preferences.dry_run |= self.dry_run;
        config.preferences.is_full |= self.full;
        if self.fail_fast {
            config.preferences.most_failures = Some(1);
        }
        schedule::run(&config, report, expansion.list)
    }

    /// Turns `run -- env A=1 ctest` into `env A=1 gpu-expect run -- ctest`. It returns only if that fails.
    fn start_again_behind(&self, words: usize) -> Error {
        let (launcher, command) = self.command.split_at(words);
        let mut ours: Vec<_> = std::env::args_os().collect();
        ours.truncate(ours.len() - self.command.len());
        if let Ok(this) = std::env::current_exe() {
            ours[0] = this.into();
        }
        let again = Invocation::of(&launcher[0])
            .with_args(&launcher[1..])
            .with_args(ours);
        let why = again.with_args(command).command().exec();
        Error::in_file(launcher[0].as_ref(), why)
    }

    /// This command up to the suite's, for rerunning one test.
    fn rerun(&self) -> Vec<String> {
        let all: Vec<String> = std::env::args_os()
            .map(|arg| arg.to_string_lossy().into_owned())
            .collect();
        let mut ours = all[1..all.len() - self.command.len()].iter();
        let mut kept = vec!["gpu-expect".to_owned()];
        while let Some(arg) = ours.next() {
            let flag = arg.split('=').next().unwrap_or_default();
            if NOT_FOR_RERUNS.contains(&arg.as_str()) {
                ours.next();
            } else if !NOT_FOR_RERUNS.contains(&flag)
                && !["--", "--blame", "--full"].contains(&flag)
            {
                kept.push(arg.clone());
            }
        }
        kept.push("--".into());
        kept
    }
}

fn kind_value(kind: &Kind) -> PossibleValue {
    PossibleValue::new(kind.name).help(kind.about)
}
