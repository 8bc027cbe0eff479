//! Finds out which other suites exist, where no tool's listing says.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use model::names::{SuiteId, program_name};
use serde::Deserialize;

use super::listing::{LeftOut, Lister};
use crate::process::Invocation;

/// The suites around some test programs: those of their Cargo workspace, or
/// else the other executables in their folders.
pub struct Neighbours(pub Vec<PathBuf>);

impl LeftOut for Neighbours {
    fn suites(&self, _: &Lister) -> Vec<SuiteId> {
        let own: Vec<PathBuf> = self
            .0
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let mut folders: Vec<&Path> = own.iter().filter_map(|path| path.parent()).collect();
        folders.dedup();
        let mut suites = Vec::new();
        for folder in folders {
            // Cargo leaves the programs of renamed targets behind.
            if folder.ends_with("deps") {
                let cargo = std::env::var_os("CARGO").unwrap_or("cargo".into());
                suites.extend(
                    Workspace::ask(&[cargo], None)
                        .iter()
                        .flat_map(Workspace::suites),
                );
            } else {
                let others = executables_in(folder).filter(|path| !own.contains(path));
                suites
                    .extend(others.map(|path| SuiteId::new(program_name(&path.to_string_lossy()))));
            }
        }
        suites
    }
}

/// Links are followed, so that another name for a program is no other suite.
fn executables_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let paths = entries.filter_map(|entry| entry.path().canonicalize().ok());
    paths.filter(|path| is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|facts| facts.is_file() && facts.permissions().mode() & 0o111 != 0)
}

/// What `cargo metadata` says. The harness needs it too, and would pay for
/// the `cargo_metadata` crate in every cold build.
#[derive(Deserialize)]
pub struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

impl Workspace {
    /// `cargo` is the program, and any toolchain after it.
    pub fn ask(cargo: &[OsString], manifest_path: Option<&str>) -> Option<Self> {
        let invocation = Invocation::of(&cargo[0])
            .with_args(&cargo[1..])
            .with_args(["metadata", "--no-deps", "--format-version=1"])
            .with_args(manifest_path.map(|path| format!("--manifest-path={path}")));
        serde_json::from_str(&invocation.output().ok()?.stdout).ok()
    }

    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.packages.iter().map(|package| package.name.as_str())
    }

    pub fn suites(&self) -> Vec<SuiteId> {
        let mut suites = Vec::new();
        for package in &self.packages {
            let names = package
                .targets
                .iter()
                .map(|target| target.name.replace('-', "_"));
            suites.extend(names.map(|name| SuiteId::in_package(&name, Some(&package.name))));
        }
        suites
    }
}

/// A search of a project's files ends after this many.
const MOST_FILES: usize = 200_000;

/// Whether a file or folder under `project` could be, or be built into, a suite
/// whose name `fits`. One manifest may serve suites of several languages, of
/// which a run can list only its own.
pub fn has_trace_of_suite(project: &Path, fits: impl Fn(&str) -> bool) -> bool {
    let (mut folders, mut seen) = (VecDeque::from([project.to_owned()]), 0);
    let own_name = project
        .canonicalize()
        .ok()
        .and_then(|path| Some(path.file_name()?.to_owned()));
    if own_name.is_some_and(|name| fits(&name.to_string_lossy())) {
        return true;
    }
    while let Some(folder) = folders.pop_front().filter(|_| seen < MOST_FILES) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            seen += 1;
            let name = entry.file_name().to_string_lossy().into_owned();
            let stem = name.split('.').next().unwrap_or_default();
            let is_pytest = name.ends_with(".py") && stem.contains("test");
            if fits(program_name(&name)) || fits(stem) || (is_pytest && fits("pytest")) {
                return true;
            }
            if !stem.is_empty() && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(entry.path());
            }
        }
    }
    false
}
