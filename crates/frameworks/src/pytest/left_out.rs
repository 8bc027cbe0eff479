//! The tests outside the user's selection, so that one folder can be run alone
//! with a `skip` in another.

use std::collections::HashSet;
use std::path::PathBuf;

use model::manifest::{Parse, Pattern};
use model::names::{Named, SuiteId, TestName};
use runner::framework::{LeftOut, Lister};
use runner::process::Invocation;

use super::collect::collect;
use super::names::{self, Names, Paths, SUITE};
use super::plugin::Plugin;

pub(super) struct RestOfProject {
    pub invocation: Invocation,
    pub plugin: Plugin,
    pub names: Names,
    /// The modules that failed or skipped themselves in the run's own listing.
    pub uncollected: Vec<TestName>,
    /// The tests that the run has selected.
    pub selected: Vec<TestName>,
}

impl LeftOut for RestOfProject {
    /// Other root folders that the manifest names. One above or below our own
    /// does not count: it may reach the very tests that we are about to run.
    fn suites(&self, lister: &Lister) -> Vec<SuiteId> {
        let our_root = names::real(&self.names.root);
        let is_elsewhere = |suite: &&str| {
            let path = suite
                .strip_prefix(SUITE)
                .and_then(|rest| rest.strip_prefix(':'));
            let folder = path.map(|path| self.names.manifest_folder.join(path));
            let folder = folder.and_then(|folder| folder.canonicalize().ok());
            folder
                .is_some_and(|other| !other.starts_with(&our_root) && !our_root.starts_with(&other))
        };
        let named = lister
            .resolvers
            .skips()
            .map(|(_, entry)| entry)
            .filter_map(|entry| entry.suite.as_ref());
        let named = named.map(|suite| suite.value.as_str());
        named.filter(is_elsewhere).map(SuiteId::new).collect()
    }

    fn tests(&self, lister: &Lister) -> Vec<(SuiteId, TestName)> {
        let entries = lister.resolvers.skips().map(|(_, entry)| entry);
        let patterns = entries.flat_map(|entry| entry.test.values());
        let patterns: Vec<&str> = patterns.map(|pattern| pattern.as_str()).collect();
        let (mut tests, mut uncollected) = (Vec::new(), self.uncollected.clone());
        self.collect_into(lister, &patterns, &mut tests, &mut uncollected);

        // One that is only a link's name for a selected test has not been left out.
        let selected: HashSet<&str> = self.selected.iter().flat_map(Named::spellings).collect();
        tests.retain(|test| !test.spellings().any(|name| selected.contains(name)));

        // No test of such a module can start, so any name in it is as good as
        // known, unless the test may have moved.
        let is_unreachable = |pattern: &&str| {
            let mut modules = uncollected.iter().flat_map(Named::spellings);
            modules.any(|module| is_inside(pattern, module))
                && !self.may_have_moved(lister, pattern)
        };
        tests.extend(
            patterns
                .into_iter()
                .filter(is_unreachable)
                .map(TestName::new),
        );
        let suite = self.names.suite();
        tests
            .into_iter()
            .map(|test| (suite.clone(), test))
            .collect()
    }
}

impl RestOfProject {
    /// Whether a test that is about to start has the name that `pattern` ends in.
    fn may_have_moved(&self, lister: &Lister, pattern: &str) -> bool {
        let last = inside_module(pattern).filter(|part| *part != "*").last();
        let Some(Ok(last)) = last.map(<Pattern as Parse>::parse) else {
            return false;
        };
        let suite = self.names.suite();
        self.selected.iter().any(|test| {
            let is_namesake = inside_module(test.name()).any(|part| last.matches(part));
            is_namesake && !lister.withholds(&suite, test)
        })
    }

    fn collect_into(
        &self,
        lister: &Lister,
        patterns: &[&str],
        tests: &mut Vec<TestName>,
        uncollected: &mut Vec<TestName>,
    ) {
        let files = self.files_named_by(patterns);
        if files.as_ref().is_some_and(Vec::is_empty) {
            return;
        }
        let mut plugin = self.plugin.clone();
        let collection = collect(
            lister.environment,
            &self.invocation,
            &mut plugin,
            |settings| {
                settings.lists_left_out = true;
                settings.files.clone_from(&files);
            },
        );
        let Ok(collection) = collection else { return };
        let collected = collection.collected;
        let paths = collected.files.iter().map(|file| self.names.paths_of(file));
        let paths: Vec<Paths> = paths.collect();
        for test in &collected.tests {
            tests.push(paths[test.file].test_name(&test.name));
        }
        for module in &collected.uncollected {
            let paths = self.names.paths_of(&module.file);
            uncollected.push(paths.test_name(&module.name));
        }
    }

    /// The only files that need importing, if every pattern names its own.
    fn files_named_by(&self, patterns: &[&str]) -> Option<Vec<PathBuf>> {
        let mut files = Vec::new();
        for pattern in patterns {
            let path = pattern.split("::").next()?;
            if !path.ends_with(".py") || path.contains(['*', '\\']) {
                return None;
            }
            let candidates = [&self.names.root, &self.names.manifest_folder];
            files.extend(candidates.map(|folder| folder.join(path)));
        }
        files.sort();
        files.dedup();
        files.retain(|file| file.is_file() && file.to_str().is_some());
        Some(files)
    }
}

/// The classes and the function in a node id, without its parameters.
fn inside_module(node_id: &str) -> impl Iterator<Item = &str> {
    let inside = node_id.split_once("::").map_or("", |(_, inside)| inside);
    inside.split('[').next().unwrap_or_default().split("::")
}

/// Whether a pattern can only mean tests of this module or class.
fn is_inside(pattern: &str, module: &str) -> bool {
    let rest = pattern.strip_prefix(module);
    rest.is_some_and(|rest| rest.starts_with("::"))
}
