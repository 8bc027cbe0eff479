//! Expands a `cargo test` command into its test programs.

use std::path::Path;

use model::error::Result;
use runner::framework::{Expansion, Program, Recogniser, Tool, UserCommand};

use super::command::CargoTest;
use super::workspace::RestOfWorkspace;
use crate::executable::Executable;

const NO_DOC_TESTS: &str =
    "doc tests are left out; give the output of `cargo test --doc` to `gpu-expect check`";

pub struct Cargo;

impl Tool for Cargo {
    fn recognises(&self, words: &[String]) -> bool {
        Path::new(&words[0])
            .file_name()
            .is_some_and(|name| name == "cargo")
    }

    fn expand(&self, command: &UserCommand, recogniser: Recogniser) -> Result<Expansion> {
        let cargo = CargoTest::new(command.words);
        cargo.refuse_what_cannot_be_honoured()?;
        cargo.build()?;
        let mut notes = Vec::new();
        if !cargo.names_targets() {
            notes.push(NO_DOC_TESTS.into());
        }
        let mut programs = Vec::new();
        for invocation in cargo.invocations(&command.launcher)? {
            let suite = CargoTest::suite_of(&invocation);
            let name = &suite.name;
            let kind = recogniser.kind_of(&invocation.program)?.unwrap_or_else(|| {
                notes.push(format!(
                    "{name} has a harness of its own, so it counts as one test"
                ));
                &Executable
            });
            let program = Program {
                suite,
                rerun: [command.rerun.clone(), cargo.without_filter(&invocation)].concat(),
                invocation,
            };
            programs.push((program, kind));
        }
        let mut expansion = Expansion::of_programs(command, programs)?;
        expansion.notes = notes;
        Ok(expansion.leaving_out(RestOfWorkspace {
            cargo,
            launcher: command.launcher.clone(),
            recogniser,
        }))
    }
}
