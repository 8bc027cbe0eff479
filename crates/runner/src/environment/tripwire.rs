//! Sends the skips that apply to every process of a test, so that a withheld test
//! is stopped also where we did not plan that it would start.

use std::path::PathBuf;

use model::error::{Error, Result};
use model::manifest::{Entry, Manifest, Pattern};
use native::install;
use native::tripwire::{FILE, Rule, WILDCARD};

use crate::process::Invocation;

pub(super) struct Tripwire {
    folder: PathBuf,
    /// Some skip could be meant for a pytest test.
    reaches_pytest: bool,
}

const LIST: &str = "withheld";
const PLUGIN: &str = "gpu_expect_withholding";

impl Tripwire {
    /// `None` if there is no skip.
    pub(super) fn install(
        manifest: &Manifest,
        skips: &[&Entry],
        roots: &[PathBuf],
    ) -> Result<Option<Self>> {
        if skips.is_empty() {
            return Ok(None);
        }
        let (list, plugin) = (withheld_list(manifest, skips), format!("{PLUGIN}.py"));
        let files = [(LIST, &*list), (&*plugin, install::WITHHOLDING_PLUGIN)];
        let may_be_node_id =
            |pattern: &Pattern| !pattern.is_exact() || pattern.as_str().contains("::");
        Ok(Some(Self {
            folder: install::texts("skips", &files, roots).map_err(Error::Environment)?,
            reaches_pytest: skips
                .iter()
                .flat_map(|entry| entry.test.values())
                .any(may_be_node_id),
        }))
    }

    pub(super) fn apply(&self, invocation: &mut Invocation) {
        invocation.set(FILE, self.folder.join(LIST));
        if self.reaches_pytest {
            invocation.bequeath("PYTHONPATH", &self.folder);
            invocation.bequeath("PYTEST_PLUGINS", PLUGIN);
        }
    }
}

/// The text of [`native::tripwire::FILE`].
///
/// A program may have been renamed, so a skip holds in every suite, but for a test
/// that has an entry of its own there.
pub fn withheld_list(manifest: &Manifest, skips: &[&Entry]) -> String {
    let encode = |pattern: &Pattern| pattern.pieces().join(&WILDCARD.to_string());
    let any_suite = WILDCARD.to_string();
    let line = |withholds, entry: &Entry, test: &Pattern, in_any_suite: bool| {
        let suite = entry.suite.as_ref().filter(|_| !in_any_suite);
        let suite = suite.map_or(any_suite.clone(), |suite| encode(suite).replace('-', "_"));
        let (test, reason) = (&encode(test), &entry.reason.0);
        Rule {
            withholds,
            suite: &suite,
            test,
            reason,
        }
        .to_line()
    };
    let folder = manifest.folder().canonicalize().unwrap_or_default();
    let mut text = format!("{}\n", folder.display());
    let withheld = || {
        skips
            .iter()
            .flat_map(|entry| entry.test.values().map(move |test| (*entry, test)))
    };
    text.extend(withheld().map(|(entry, test)| line(true, entry, test, false)));
    for entry in manifest
        .entries
        .iter()
        .filter(|entry| entry.suite.is_some())
    {
        let names = entry.test.values().filter(|test| test.is_exact());
        let contested =
            names.filter(|name| withheld().any(|(_, test)| test.matches(name.as_str())));
        text.extend(contested.map(|test| line(false, entry, test, false)));
    }
    let elsewhere = withheld()
        .filter(|(entry, test)| entry.suite.is_some() && !entry.names_only_its_suite(test));
    text.extend(elsewhere.map(|(entry, test)| line(true, entry, test, true)));
    text
}
