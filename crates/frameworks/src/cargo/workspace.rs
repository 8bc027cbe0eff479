//! The rest of the workspace, when only some of it is run.

use std::ffi::OsString;

use model::names::{SuiteId, TestName};
use runner::framework::{LeftOut, Lister, Program, Recogniser, Workspace};

use super::command::CargoTest;

pub(super) struct RestOfWorkspace {
    pub cargo: CargoTest,
    pub launcher: Vec<OsString>,
    pub recogniser: Recogniser,
}

impl LeftOut for RestOfWorkspace {
    fn suites(&self, _: &Lister) -> Vec<SuiteId> {
        self.cargo
            .workspace()
            .iter()
            .flat_map(Workspace::suites)
            .collect()
    }

    /// Builds and lists every target. That is slow, so a skip with a `suite` is
    /// better.
    fn tests(&self, lister: &Lister) -> Vec<(SuiteId, TestName)> {
        let whole = self.cargo.for_whole_workspace();
        let invocations = whole
            .build()
            .and_then(|()| whole.invocations(&self.launcher));
        let mut found = Vec::new();
        for invocation in invocations.unwrap_or_default() {
            let suite = CargoTest::suite_of(&invocation);
            let Ok(Some(kind)) = self.recogniser.kind_of(&invocation.program) else {
                found.push((suite.clone(), TestName::new(&suite.name)));
                continue;
            };
            let program = Program {
                suite: suite.clone(),
                invocation,
                rerun: Vec::new(),
            };
            let tests = kind
                .list(program, lister)
                .map(|listed| listed.tests)
                .unwrap_or_default();
            found.extend(tests.into_iter().map(|test| (suite.clone(), test.name)));
        }
        found
    }
}
