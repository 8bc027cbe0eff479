//! `exclusions`: this device's skips, for a tool that `run` does not drive.

use model::device::Machine;
use model::error::{Error, Exit, Result};
use model::manifest::{Entry, Manifest, TimeLimit};
use model::names::SuiteId;
use review::exclusions::{Syntax, exclusions};
use runner::environment::{Environment, withheld_list};
use runner::options::{ManifestOption, Reaching};
use runner::process::Invocation;

use super::output::print;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    /// The value of --gtest_filter
    Gtest,
    /// The value of ctest's -E
    Ctest,
    /// Arguments, for PYTEST_ADDOPTS
    Pytest,
    /// The value of nextest's -E
    Nextest,
    /// Each pattern on a line
    Names,
    #[value(hide = true)]
    PytestPlugin,
}

#[derive(clap::Args)]
pub(super) struct Exclusions {
    /// The tool whose syntax to print
    #[arg(long = "for", value_enum, ignore_case = true)]
    tool: Tool,
    /// The suite that the tool will run; give it once for each of its names
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// Where the tests will run: a profile, or a file from `gpu-expect probe --json` [default: here]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// A label of the run, for entries' `when`
    #[arg(
        long = "label",
        env = "GPU_EXPECT_LABEL",
        value_name = "WORD",
        value_delimiter = ','
    )]
    labels: Vec<String>,
    #[command(flatten)]
    file: ManifestOption,
    #[command(flatten)]
    reaching: Reaching,
}

impl Exclusions {
    pub(super) fn execute(self) -> Result<Exit> {
        let manifest = self.file.load()?;
        manifest.check_labels(&self.labels)?;
        let syntax = match self.tool {
            Tool::Gtest => Syntax::Gtest,
            Tool::Ctest => Syntax::Ctest,
            Tool::Pytest => Syntax::Pytest,
            Tool::Nextest => Syntax::Nextest,
            Tool::Names => Syntax::Names,
            Tool::PytestPlugin => return self.tell_the_plugin(&manifest),
        };
        let machine = self.machine(&manifest)?;
        if machine.devices.is_empty() {
            let why = "no device was found; say with --device where the tests will run";
            return Err(Error::Environment(why.into()));
        }
        let suite = self.suite.split_first().map(|(name, others)| SuiteId {
            aliases: others.to_vec(),
            ..SuiteId::new(name)
        });
        let skips = self.skips(&manifest, &machine)?;
        print(&exclusions(&manifest, &skips, syntax, suite.as_ref())?)?;
        Ok(Exit::Green)
    }

    /// If the probe fails, it withholds what any device would.
    fn tell_the_plugin(&self, manifest: &Manifest) -> Result<Exit> {
        let all = Vec::from_iter(manifest.entries.iter().filter(|entry| entry.has_skip()));
        if !all.is_empty() {
            let found = self
                .machine(manifest)
                .and_then(|machine| self.skips(manifest, &machine));
            print(&withheld_list(manifest, &found.unwrap_or(all)))?;
        }
        Ok(Exit::Green)
    }

    fn machine(&self, manifest: &Manifest) -> Result<Machine> {
        if let Some(device) = self.device.as_ref().or(self.reaching.simulate.as_ref()) {
            return Machine::load(device);
        }
        let like = Invocation {
            launcher: self.reaching.launcher_words(),
            ..Invocation::default()
        };
        let mut environment =
            Environment::new(&self.reaching, manifest.folder(), &like, TimeLimit::DEFAULT);
        environment.probe(&like)?;
        Ok(environment.machine)
    }

    fn skips<'m>(&self, manifest: &'m Manifest, machine: &Machine) -> Result<Vec<&'m Entry>> {
        let resolvers = manifest.on_machine(machine, &self.labels)?;
        let skips = resolvers.skips().map(|(_, entry)| entry).collect();
        Ok(skips)
    }
}
