//! A plain executable: one test, named by its file and judged by its exit status.

use super::program::Program;
use crate::environment::Environment;
use crate::outcome::{Attempt, Outcome};
use crate::pool::CardSet;
use crate::process::{Ending, Invocation};
use crate::run::suite::{Adapter, Feed, Suite, Test};

/// As in Automake and Meson.
const SKIP: i32 = 77;

struct Exe;

pub(super) fn list(program: Program) -> Suite {
    let tests = vec![Test::listed(program.name.clone(), None)];
    Suite {
        name: program.name,
        invocation: program.invocation,
        adapter: Box::new(Exe),
        tests,
        rerun: program.rerun,
    }
}

impl Adapter for Exe {
    fn feed(&self, _: bool) -> Feed {
        Feed::Itself
    }

    fn select(&self, _: &mut Invocation, _: &[&str], _: &Environment, _: CardSet) {}

    fn result_of(&self, ending: Ending, output: &str) -> Option<Attempt> {
        let last_line = output.trim().lines().next_back().unwrap_or_default();
        Some(match ending {
            Ending::SUCCESS => Attempt::new(Outcome::Pass, ""),
            Ending::Status(SKIP) => Attempt::new(Outcome::Skip, last_line),
            // Its output is all that tells one failure from another.
            Ending::Status(_) => Attempt::new(
                Outcome::Fail,
                format!("{ending}: {}", output.trim()).trim_end_matches([':', ' ']),
            ),
            _ => return None,
        })
    }

    fn rerun_arguments(&self, _: &str) -> Vec<String> {
        Vec::new()
    }
}
