//! The user's command, and the programs that it expands into.

use std::ffi::OsString;

use model::error::Result;
use model::manifest::Manifest;
use model::names::SuiteId;

use super::kind::{ProgramKind, Recogniser};
use super::listing::{LeftOut, Lister, Listing};
use super::preferences::Preferences;
use super::program::Program;
use crate::console::Style;
use crate::process::Invocation;

/// What follows `--`, and what a framework needs to make sense of it.
pub struct UserCommand<'a> {
    /// Never empty.
    pub words: &'a [String],
    /// `--launcher`.
    pub launcher: Vec<OsString>,
    /// Our own command line up to `words`, for commands that rerun one test.
    pub rerun: Vec<String>,
    pub manifest: &'a Manifest,
    pub style: Style,
}

impl UserCommand<'_> {
    /// An invocation that has only the launcher.
    pub fn launched(&self) -> Invocation {
        Invocation {
            launcher: self.launcher.clone(),
            ..Invocation::default()
        }
    }
}

/// A framework whose command stands for any number of programs.
pub trait Tool: Sync {
    /// Whether these words are its command.
    fn recognises(&self, words: &[String]) -> bool;

    /// Whether a script may stand in its place: a withheld test stays withheld, even
    /// if the script drops our arguments.
    fn works_through_a_script(&self) -> bool {
        false
    }

    /// Does what needs no device, such as building, and refuses what it cannot
    /// honour.
    fn expand(&self, command: &UserCommand, recogniser: Recogniser) -> Result<Expansion>;
}

type List = Box<dyn FnOnce(&Lister) -> Result<Listing>>;

/// What is known of a command before the device is probed.
pub struct Expansion {
    /// The suites that it is known to run. They name the report.
    pub suites: Vec<SuiteId>,
    pub preferences: Preferences,
    /// What the user should know, such as tests that are left out.
    pub notes: Vec<String>,
    /// The launcher, folder and environment that the probe shares with the tests.
    pub probe_like: Invocation,
    pub list: List,
}

impl Expansion {
    /// Says where to look for what the command does not run.
    pub fn leaving_out(self, left_out: impl LeftOut + 'static) -> Self {
        let list = self.list;
        Self {
            list: Box::new(|lister| Ok(list(lister)?.leaving_out(left_out))),
            ..self
        }
    }

    /// For programs that are listed one by one, and run in any order.
    pub fn of_programs(
        command: &UserCommand,
        programs: Vec<(Program, &'static dyn ProgramKind)>,
    ) -> Result<Self> {
        let with_arguments = programs.iter().find(|(_, kind)| kind.takes_arguments());
        let (preferences, probe_like) = match with_arguments.or(programs.first()) {
            Some((program, kind)) => (
                kind.preferences(program, command.style)?,
                program.invocation.clone(),
            ),
            None => (Preferences::new(command.style), command.launched()),
        };
        let suites = programs.iter().map(|(program, _)| program.suite.clone());
        Ok(Self {
            suites: suites.collect(),
            preferences,
            notes: Vec::new(),
            probe_like,
            list: Box::new(|lister| {
                let listed = programs.into_iter();
                let listed = listed.map(|(program, kind)| kind.list_once(program, lister));
                Ok(Listing::of(listed.collect::<Result<_>>()?))
            }),
        })
    }
}
