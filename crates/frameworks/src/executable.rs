//! A plain executable: one test, named by its file and judged by its exit status.

use model::error::Result;
use runner::framework::{ListedProgram, Lister, Program, ProgramKind, Test};

use crate::ctest::run::by_exit_status;

/// As in Automake and Meson.
const SKIP_STATUS: i32 = 77;

pub struct Executable;

impl ProgramKind for Executable {
    fn signs(&self) -> &[&str] {
        &[]
    }

    fn takes_arguments(&self) -> bool {
        false
    }

    fn list(&self, program: Program, _: &Lister) -> Result<ListedProgram> {
        let tests = vec![Test::new(&program.suite.name)];
        Ok(ListedProgram::new(
            program,
            by_exit_status(SKIP_STATUS),
            tests,
        ))
    }
}
