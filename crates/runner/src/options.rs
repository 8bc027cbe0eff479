//! Options that are flags on the command, and `GPU_EXPECT_*` variables for it and the harness.

use std::path::PathBuf;

use model::device::Required;
use model::manifest::{Manifest, MemoryLimit, NoDevice, Parse, Size, TimeLimit};
use model::report::Shard;

#[derive(Clone, Debug, clap::Args)]
pub struct ManifestOption {
    /// The manifest [default: the nearest expectations.toml, from here upwards]
    #[arg(long, env = "GPU_EXPECT_MANIFEST", value_name = "FILE")]
    pub manifest: Option<PathBuf>,
}

impl ManifestOption {
    pub fn load(&self) -> model::error::Result<Manifest> {
        Manifest::load(self.manifest.as_deref())
    }
}

/// For everything that judges tests and writes a report.
#[derive(Clone, Debug, clap::Args)]
pub struct Judging {
    #[command(flatten)]
    pub file: ManifestOption,
    /// Demand a real device with this memory model: discrete, unified, coherent or any
    #[arg(long, env = "GPU_EXPECT_REQUIRE", value_name = "MODEL", value_parser = Required::parse)]
    pub require: Option<Required>,
    /// Switch on a label that the manifest declares
    #[arg(
        long = "label",
        env = "GPU_EXPECT_LABEL",
        value_name = "WORD",
        value_delimiter = ',',
        value_parser = String::parse
    )]
    pub labels: Vec<String>,
    /// Where the report goes: a file, or a folder [default: target/gpu-expect/]
    #[arg(long, env = "GPU_EXPECT_REPORT", value_name = "PATH")]
    pub report: Option<PathBuf>,
    /// Also write the verdicts as JUnit XML
    #[arg(long, env = "GPU_EXPECT_JUNIT", value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

/// For everything that starts a process on the device.
#[derive(Clone, Debug, clap::Args)]
pub struct Reaching {
    /// Use the simulator, as this profile or device file; h100,h100 is two cards
    #[arg(long, env = "GPU_EXPECT_SIMULATE", value_name = "DEVICE")]
    pub simulate: Option<String>,
    /// The most bytes that one simulated process may write [default: 1GiB]
    #[arg(long, env = "GPU_EXPECT_SIMULATE_CAP", value_name = "SIZE", value_parser = Size::parse)]
    pub simulate_cap: Option<Size>,
    /// Start each process through this command, such as "mpirun -np 4"
    #[arg(long, env = "GPU_EXPECT_LAUNCHER", value_name = "COMMAND", value_parser = Words::parse)]
    pub launcher: Option<Words>,
    /// The time that a process may take before its first test, and between tests
    /// [default: the tests' limit]
    #[arg(
        long,
        env = "GPU_EXPECT_START_TIMEOUT",
        value_name = "TIME",
        value_parser = TimeLimit::parse
    )]
    pub start_timeout: Option<TimeLimit>,
    /// Where runs on this host keep their leases and the guard's ledger [default:
    /// /tmp/gpu-expect-UID]
    #[arg(long, env = "GPU_EXPECT_LOCK_DIR", value_name = "DIR")]
    pub lock_dir: Option<PathBuf>,
}

impl Reaching {
    pub fn launcher_words(&self) -> Vec<std::ffi::OsString> {
        self.launcher
            .iter()
            .flat_map(|words| &words.0)
            .map(Into::into)
            .collect()
    }
}

/// For getting from a red test to its cause.
#[derive(Clone, Debug, clap::Args)]
pub struct Repeating {
    /// Run only the tests that were red in this report, or never ran
    #[arg(long, env = "GPU_EXPECT_RERUN", value_name = "REPORT")]
    pub rerun: Option<PathBuf>,
    /// Run each test N times, and give its failure rate
    #[arg(
        long,
        env = "GPU_EXPECT_REPEAT",
        value_name = "N",
        value_parser = clap::value_parser!(u32).range(1..=100_000)
    )]
    pub repeat: Option<u32>,
    /// For each unexpected failure, find the earlier tests that cause it
    #[arg(long, env = "GPU_EXPECT_BLAME", value_parser = clap::builder::BoolishValueParser::new())]
    pub blame: bool,
}

/// For everything that leases cards and guards what runs on them.
#[derive(Clone, Debug, clap::Args)]
pub struct Leasing {
    /// Take the facts from this profile or device file, for a launcher that
    /// cannot run the probe. With no launcher it is not used
    #[arg(long, env = "GPU_EXPECT_DEVICE", value_name = "DEVICE")]
    pub device: Option<String>,
    /// With no GPU: fail, skip, run or simulate:DEVICE [default: from the manifest]
    #[arg(
        long,
        env = "GPU_EXPECT_NO_DEVICE",
        value_name = "CHOICE",
        value_parser = NoDevice::parse
    )]
    pub no_device: Option<NoDevice>,
    /// The guard's budget: a share of host memory, a size, or "off" [default: from the manifest]
    #[arg(
        long,
        env = "GPU_EXPECT_MEMORY_LIMIT",
        value_name = "LIMIT",
        value_parser = MemoryLimit::parse
    )]
    pub memory_limit: Option<MemoryLimit>,
    /// How long to wait for cards that other runs hold
    #[arg(
        long,
        env = "GPU_EXPECT_LOCK_TIMEOUT",
        value_name = "TIME",
        value_parser = TimeLimit::parse,
        default_value = "1h"
    )]
    pub lock_timeout: TimeLimit,
}

/// For everything that runs tests.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub reaching: Reaching,
    #[command(flatten)]
    pub repeating: Repeating,
    #[command(flatten)]
    pub leasing: Leasing,
    /// A command that must succeed before any test starts, or "off" [default: the probe]
    #[arg(long, env = "GPU_EXPECT_CANARY", value_name = "PROGRAM", value_parser = Words::parse)]
    pub canary: Option<Words>,
    /// Run only part I of N, counted from 1
    #[arg(long, env = "GPU_EXPECT_SHARD", value_name = "I/N", value_parser = Shard::parse)]
    pub shard: Option<Shard>,
    /// Earlier reports: start long tests first, and cut shards of equal time
    #[arg(long, env = "GPU_EXPECT_TIMINGS", value_name = "PATH")]
    pub timings: Option<PathBuf>,
    /// The time limit for each test [default: from the manifest]
    #[arg(long, env = "GPU_EXPECT_TIMEOUT", value_name = "TIME", value_parser = TimeLimit::parse)]
    pub timeout: Option<TimeLimit>,
}

impl Options {
    /// As with no flag and no variable.
    pub fn unset() -> Self {
        use clap::{Args, FromArgMatches};
        let command = Self::augment_args(clap::Command::new("")).mut_args(|arg| arg.env(None));
        Self::from_arg_matches(&command.get_matches_from([""])).expect("no option is required")
    }

    /// The files that it may name to be read.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.leasing
            .device
            .iter()
            .chain(&self.reaching.simulate)
            .flat_map(|devices| devices.split(','))
            .chain(
                self.repeating
                    .rerun
                    .iter()
                    .chain(&self.timings)
                    .filter_map(|path| path.to_str()),
            )
    }
}

/// A CI template sets an unused variable to the empty string, which must mean "not set".
pub fn ignoring_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty =
        |name: &std::ffi::OsStr| std::env::var(name).is_ok_and(|value| value.trim().is_empty());
    command
        .mut_args(|arg| {
            if arg.get_env().is_some_and(is_empty) {
                arg.env(None)
            } else {
                arg
            }
        })
        .mut_subcommands(ignoring_empty_variables)
}

/// A command line, split as a shell would. No shell runs it.
#[derive(Clone, Debug)]
pub struct Words(pub Vec<String>);

impl Words {
    pub fn parse(text: &str) -> Result<Self, String> {
        match shell_words::split(text) {
            Ok(words) if words.is_empty() => Err("this cannot be empty".into()),
            words => words.map(Self).map_err(|why| why.to_string()),
        }
    }
}
