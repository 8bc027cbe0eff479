//! The packages that a command leaves out, as their sources show them.

use std::path::{Path, PathBuf};

use model::names::{SuiteId, TestName};
use runner::framework::{LeftOut, Lister};
use runner::process::Invocation;
use serde::Deserialize;

use super::skips;

pub(super) struct RestOfModule {
    /// The user's `go`.
    pub go: String,
}

/// What `go list -json` says of a package.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Source {
    import_path: String,
    dir: PathBuf,
    test_go_files: Vec<PathBuf>,
    x_test_go_files: Vec<PathBuf>,
}

impl Source {
    fn tests(&self) -> Vec<String> {
        let mut tests = Vec::new();
        for file in self.test_go_files.iter().chain(&self.x_test_go_files) {
            let text = std::fs::read_to_string(self.dir.join(file)).unwrap_or_default();
            let names = text
                .lines()
                .filter_map(|line| Some(line.strip_prefix("func ")?.split_once('(')?.0));
            tests.extend(
                names
                    .filter(|name| super::filter::is_test(name))
                    .map(String::from),
            );
        }
        tests
    }
}

impl RestOfModule {
    /// The packages below the manifest's folder, and below the working one.
    fn sources(&self, lister: &Lister) -> Vec<Source> {
        let mut sources = Vec::new();
        for folder in [lister.manifest.folder(), Path::new("")] {
            let folder = Path::new(".").join(folder);
            let go = Invocation::of(&self.go).with_args(["-C".as_ref(), folder.as_os_str()]);
            if let Ok(listed) = go.with_args(["list", "-e", "-json", "./..."]).output() {
                let each = serde_json::Deserializer::from_str(&listed.stdout).into_iter::<Source>();
                sources.extend(each.map_while(Result::ok));
            }
        }
        sources
    }
}

impl LeftOut for RestOfModule {
    fn suites(&self, lister: &Lister) -> Vec<SuiteId> {
        let sources = self.sources(lister).into_iter();
        sources
            .map(|source| SuiteId::new(source.import_path))
            .collect()
    }

    fn tests(&self, lister: &Lister) -> Vec<(SuiteId, TestName)> {
        let mut found = Vec::new();
        for source in self.sources(lister) {
            let (suite, tests) = (SuiteId::new(&source.import_path), source.tests());
            let withheld = skips::withheld(lister, &suite, &tests).unwrap_or_default();
            let subtests = withheld.subtests.into_iter().map(|(_, name)| name);
            let names = tests.into_iter().chain(subtests);
            found.extend(names.map(|name| (suite.clone(), TestName::new(name))));
        }
        found
    }
}
