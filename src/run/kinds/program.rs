//! A test program of someone else's: which kind it is, and listing its tests.

use std::fs::File;
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::{exe, gtest, libtest};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::process::{Finished, Invocation, run_to_end};
use crate::report::Style;
use crate::run::{Manner, Selection, Suite};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Kind {
    /// A `cargo test` command
    Cargo,
    /// A Rust test binary, built on libtest or on our harness
    Libtest,
    /// A GoogleTest binary
    Gtest,
    /// Plain executables, one test each; exit status 77 is a skip
    Exe,
}

impl Kind {
    /// Tells the kind from the file's bytes. Asking the program would run it, withheld tests and
    /// all, if it were of another kind.
    pub(crate) fn of_file(path: &Path) -> Result<Option<Self>> {
        const SIGNS: [(&str, Kind); 5] = [
            ("force-run-in-process", Kind::Libtest),
            ("test_main_static", Kind::Libtest),
            (super::worker::LISTING_KEY, Kind::Libtest),
            ("MakeAndRegisterTestInfo", Kind::Gtest),
            ("GTEST_SHARD_INDEX", Kind::Gtest),
        ];
        let signs =
            AhoCorasick::new(SIGNS.map(|(sign, _)| sign)).expect("the signs are few and short");
        let first =
            File::open(path).and_then(|file| signs.stream_find_iter(file).next().transpose());
        Ok(first
            .map_err(|why| Error::in_file(path, why))?
            .map(|found| SIGNS[found.pattern().as_usize()].1))
    }
}

pub(crate) struct Program {
    pub name: String,
    /// Never `Cargo`.
    pub kind: Kind,
    /// With the user's own arguments.
    pub invocation: Invocation,
    /// See [`Suite::rerun`].
    pub rerun: Vec<String>,
}

impl Program {
    /// What its arguments say about the whole run.
    pub(crate) fn manner(&self, style: Style) -> Result<Manner> {
        match self.kind {
            Kind::Libtest => self.selection()?.manner(style),
            Kind::Gtest => Ok(gtest::manner(&self.invocation, style)),
            Kind::Exe | Kind::Cargo => Ok(Manner::new(style)),
        }
    }

    pub(super) fn selection(&self) -> Result<Selection> {
        let parsed = Selection::from_args(&self.name, self.invocation.args.iter().cloned());
        parsed.map_err(|why| {
            Error::Input(format!(
                "the tests' arguments: {}",
                why.to_string().trim_start_matches("error: ").trim_end()
            ))
        })
    }

    /// `may_withhold` says that the manifest has a `skip`.
    pub(crate) fn list(self, environment: &Environment, may_withhold: bool) -> Result<Suite> {
        let mut suite = match self.kind {
            Kind::Libtest => libtest::list(self, environment)?,
            Kind::Gtest => gtest::list(self, environment, may_withhold)?,
            Kind::Exe | Kind::Cargo => exe::list(self),
        };
        // Each rank of a launcher lists them all.
        let mut seen = std::collections::HashSet::new();
        suite.tests.retain(|test| seen.insert(test.name.clone()));
        Ok(suite)
    }
}

/// Runs a listing, and gives its lines to a new `parse` until one understands them.
///
/// It is tried without the launcher first, which saves a wait in a queue.
pub(super) fn listing<T>(
    invocation: &Invocation,
    environment: &Environment,
    parse: impl Fn(&[String]) -> Option<T>,
) -> Result<T> {
    let launched = environment.prepare(invocation, environment.all_cards());
    let attempt = |invocation: &Invocation| -> Result<T, Finished> {
        let mut lines = Vec::new();
        let finished = run_to_end(
            invocation,
            &environment.token,
            environment.start_limit,
            &mut |line| lines.push(line.to_owned()),
        );
        finished
            .succeeded()
            .then(|| parse(&lines))
            .flatten()
            .ok_or(finished)
    };
    let listed = attempt(&launched.without_launcher());
    let listed = if launched.launcher.is_empty() {
        listed
    } else {
        listed.or_else(|_| attempt(&launched))
    };
    listed.map_err(|failed| {
        let what = format!("{} did not list its tests.", invocation.program.display());
        Error::Environment(environment.diagnose(
            &what,
            &launched,
            &failed.how(),
            &failed.output,
            &launched,
        ))
    })
}
