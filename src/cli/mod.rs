//! The command: arguments in, exit code out.

mod check;
mod choices;
#[cfg(target_os = "linux")]
mod device;
#[cfg(target_os = "linux")]
mod exclusions;
#[cfg(target_os = "linux")]
mod exec;
mod output;
mod review;
#[cfg(target_os = "linux")]
mod run;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use model::error::Exit;
use runner::console::print_error;
use runner::options::ignoring_empty_variables;

use self::output::print;

/// Judges CUDA tests against what each GPU memory model should do
#[derive(clap::Parser)]
#[command(
    name = "gpu-expect",
    version,
    after_help = "Exit codes: 0 all as expected; 1 red; 2 bad manifest, arguments or input; 3 the environment is broken."
)]
enum Command {
    /// Run a suite as it is, and judge each test
    #[cfg(target_os = "linux")]
    Run(Box<run::Run>),
    /// Run any command with the terminal, under a lease, the guard and the simulator
    #[cfg(target_os = "linux")]
    Exec(Box<exec::Exec>),
    /// Print this device's skips in the syntax of a tool that `run` does not drive
    #[cfg(target_os = "linux")]
    Exclusions(exclusions::Exclusions),
    /// Judge results that exist already
    Check(check::Check),
    /// Show each device's facts, and why it has its memory model
    #[cfg(target_os = "linux")]
    Probe(device::Probe),
    /// Check that tests could run here, without running any
    #[cfg(target_os = "linux")]
    Doctor(Box<device::Doctor>),
    /// Write a commented starting manifest
    Init(review::Init),
    /// Find errors and weak spots in the manifest
    Lint(review::Lint),
    /// Show what is expected of one test, where, and which line says so
    Explain(review::Explain),
    /// Show what stops or starts gating since a git revision
    Diff(review::Diff),
    /// Write the edits that some runs call for
    Update(review::Update),
    /// Turn an existing exclusion list into a skip entry
    Import(review::Import),
    /// Decide whether a milestone may be cut
    Audit(review::Audit),
    /// Show what has regressed, been fixed, become flaky or slowed down across nights
    History(review::History),
    /// Print the manifest's JSON Schema, for editors
    Schema,
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    if let Some(exit) = run::as_helper() {
        return exit;
    }
    let matches = ignoring_empty_variables(Command::command()).get_matches();
    let ended = match Command::from_arg_matches(&matches).unwrap_or_else(|usage| usage.exit()) {
        #[cfg(target_os = "linux")]
        Command::Run(run) => run.execute(),
        #[cfg(target_os = "linux")]
        Command::Probe(probe) => probe.execute(),
        #[cfg(target_os = "linux")]
        Command::Doctor(doctor) => doctor.execute(),
        #[cfg(target_os = "linux")]
        Command::Exec(exec) => exec.execute().map(|never| match never {}),
        #[cfg(target_os = "linux")]
        Command::Exclusions(exclusions) => exclusions.execute(),
        Command::Check(check) => check.execute(),
        Command::Init(init) => init.execute(),
        Command::Lint(lint) => lint.execute(),
        Command::Explain(explain) => explain.execute(),
        Command::Diff(diff) => diff.execute(),
        Command::Update(update) => update.execute(),
        Command::Import(import) => import.execute(),
        Command::Audit(audit) => audit.execute(),
        Command::History(history) => history.execute(),
        Command::Schema => {
            print(&format!("{:#}\n", model::manifest::Manifest::schema())).map(|()| Exit::Green)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "gpu-expect", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Exit::Green)
        }
    };
    let exit = ended.unwrap_or_else(|error| {
        print_error(&error);
        error.exit()
    });
    ExitCode::from(exit as u8)
}
