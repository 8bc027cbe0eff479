//! Expands a `cargo test` command into its test programs.

use std::path::Path;

use model::error::Result;
use runner::framework::{Expansion, Program, Recogniser, Tool, UserCommand};

use super::command::CargoTest;
use super::doc_tests;
use super::workspace::RestOfWorkspace;
use crate::executable::Executable;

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
        let mut invocations = Vec::new();
        if !cargo.runs_only_doc_tests() {
            cargo.build()?;
            invocations = cargo.invocations(&command.launcher)?;
        }
        let (mut notes, mut doc_tests) = (Vec::new(), cargo.for_doc_tests());
        if doc_tests
            .take_if(|_| !command.launcher.is_empty())
            .is_some()
        {
            notes.push("doc tests are left out, since rustdoc takes no launcher".into());
        }
        let mut programs = Vec::new();
        for invocation in invocations {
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
        if let Some((doc_tests, unfiltered)) = doc_tests.zip(cargo.unfiltered().for_doc_tests()) {
            let words = doc_tests
                .words()
                .map(|word| word.to_string_lossy().into_owned());
            let (list, rerun) = (
                expansion.list,
                command.rerun.iter().cloned().chain(words).collect(),
            );
            let is_filtered = !expansion.preferences.filters.is_empty();
            expansion.list = Box::new(move |lister| {
                let mut listing = list(lister)?;
                if let Some(mut listed) = doc_tests::list(doc_tests, &unfiltered, rerun, lister)? {
                    listed.is_partly_listed = is_filtered;
                    listing.programs.push(listed);
                }
                Ok(listing)
            });
        }
        Ok(expansion.leaving_out(RestOfWorkspace {
            cargo,
            launcher: command.launcher.clone(),
            recogniser,
        }))
    }
}
