//! The suites that Cargo knows.

use std::ffi::OsString;

use model::names::SuiteId;
use serde::Deserialize;

use super::listing::{LeftOut, Lister};
use crate::process::Invocation;

/// The targets of the workspace, for a harness that Cargo has started.
pub struct CargoTargets;

impl LeftOut for CargoTargets {
    fn knows_tests(&self) -> bool {
        false
    }
    fn suites(&self, _: &Lister) -> Vec<SuiteId> {
        let workspace = std::env::var_os("CARGO").and_then(|cargo| Workspace::ask(&[cargo], None));
        workspace.iter().flat_map(Workspace::suites).collect()
    }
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
