//! A build tree, and what CTest and CMake's files say of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::error::{Error, Result};
use runner::process::Invocation;

use super::arguments::seconds;
use super::declared::Declared;

const CACHE: &str = "CMakeCache.txt";
const TEST_FILES: [&str; 2] = ["CTestTestfile.cmake", "DartTestfile.txt"];

pub(super) struct BuildTree {
    /// Where the user has CTest look for tests.
    pub folder: PathBuf,
    /// The top of the build: that folder, or one above it.
    pub root: PathBuf,
}

impl BuildTree {
    pub(super) fn around(folder: &Path) -> Result<Self> {
        let found = folder.canonicalize();
        let advice = "Name the build folder with --test-dir";
        let found = found.map_err(|why| Error::in_file(folder, format!("{why}. {advice}")))?;
        if !has_tests(&found) {
            let why = format!(
                "it has no CTestTestfile.cmake. {advice}, \
                 and see that the project calls enable_testing()"
            );
            return Err(Error::in_file(&found, why));
        }
        let root = found.ancestors().find(|above| above.join(CACHE).is_file());
        Ok(Self {
            root: root.unwrap_or(&found).to_owned(),
            folder: found,
        })
    }

    /// The highest folder whose tests include those of `folder`.
    pub(super) fn top_of_tests(&self) -> &Path {
        let inside = self.folder.ancestors();
        let inside = inside.take_while(|above| above.starts_with(&self.root) && has_tests(above));
        inside.last().unwrap_or(&self.folder)
    }

    pub(super) fn project_name(&self) -> String {
        let in_cache = value_in(&self.root.join(CACHE), "CMAKE_PROJECT_NAME:STATIC=");
        let of_folder = || self.root.file_name().unwrap_or_default().to_string_lossy();
        in_cache.unwrap_or_else(|| of_folder().into_owned())
    }

    /// The time limit that `include(CTest)` gives to all tests.
    pub(super) fn timeout(&self) -> Option<Duration> {
        let limit = value_in(&self.folder.join("DartConfiguration.tcl"), "TimeOut:")?;
        seconds(limit.parse().ok()?)
    }

    /// The project's own `CTEST_RESOURCE_SPEC_FILE`.
    pub(super) fn resource_spec(&self) -> Option<PathBuf> {
        let file = self.folder.join(TEST_FILES[0]);
        let quoted = value_in(&file, "set(CTEST_RESOURCE_SPEC_FILE ")?;
        Some(self.folder.join(quoted.trim_matches(['"', ')'])))
    }
}

fn has_tests(folder: &Path) -> bool {
    TEST_FILES.iter().any(|file| folder.join(file).is_file())
}

/// What follows `key` on the first line that begins with it.
fn value_in(file: &Path, key: &str) -> Option<String> {
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The tests that this call of CTest would run, in its order.
pub(super) fn ask(ctest: &Invocation) -> Result<Vec<Declared>> {
    let mut listing = ctest.clone();
    // It comes first, where no flag can take it for its value and so let the
    // tests run.
    listing.args.insert(0, "--show-only=json-v1".into());
    let answer = listing
        .output()
        .map_err(|why| Error::in_file(&ctest.program, why))?;
    let errors = &answer.stderr;
    let failure = |why: String| {
        let message = format!("`{ctest}` did not list its tests ({why}):\n{errors}");
        Error::Input(message.trim_end().to_owned())
    };
    if !answer.status.success() {
        return Err(failure(answer.status.to_string()));
    }
    Declared::parse_all(&answer.stdout)
        .map_err(|why| failure(format!("it takes CMake 3.14; {why}")))
}
