//! The console's account of the reds: a few tests of each cause, and one entry.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use model::text::{one_line, some_of};

use super::explain::Red;
use super::recorder::Recorder;

/// Past this many reds, each cause shows one test, in brief.
const MOST_IN_FULL: usize = 12;
const SHOWN_OF_A_CAUSE: usize = 3;
/// The deadline that the printed `update` proposes.
const A_QUARTER: Duration = Duration::from_secs(90 * 24 * 3600);

impl Recorder<'_> {
    /// `names` are those of all the suites' tests.
    pub(super) fn explain_reds<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        if self.reds.is_empty() {
            return;
        }
        let mut uses: HashMap<&str, usize> = self.reds.iter().map(|red| (&*red.name, 0)).collect();
        for name in names {
            uses.get_mut(name).into_iter().for_each(|count| *count += 1);
        }
        // An entry must not excuse a namesake in another suite.
        let suite_of = |red: &'_ Red| (uses[&*red.name] > 1).then(|| red.suite.clone());

        self.console.line("\nfailures:");
        let has_many_causes = self.causes.len() > MOST_IN_FULL;
        let is_brief = self.tally.failed > MOST_IN_FULL && !has_many_causes;
        let (mut seen, mut counted) = (HashSet::new(), 0);
        for first in &self.reds {
            if !seen.insert(&first.label) {
                continue;
            }
            let alike = Vec::from_iter(self.reds.iter().filter(|red| red.cause == first.cause));
            seen.extend(alike.iter().map(|red| &red.label));
            let shown = &alike[..alike.len().min(if is_brief { 1 } else { SHOWN_OF_A_CAUSE })];
            for sharing in shown.chunk_by(|a, b| suite_of(a) == suite_of(b)) {
                let names = Vec::from_iter(sharing.iter().map(|red| &*red.name));
                let remedy = first.cause.remedy(&names, suite_of(sharing[0]).as_deref());
                for (at, red) in sharing.iter().enumerate() {
                    let remedy = if at + 1 == sharing.len() { &remedy } else { "" };
                    self.console
                        .line(&format!("\n{}", red.text(remedy, is_brief).trim_end()));
                }
            }

            let total = self.causes[&first.cause];
            counted += total;
            if total > shown.len() {
                let others = alike[shown.len()..].iter().take(SHOWN_OF_A_CAUSE);
                let others = some_of(others.map(|red| &red.label), SHOWN_OF_A_CAUSE);
                let more = total - shown.len();
                self.console.line(&one_line(&format!(
                    "... and {more} more alike, in the report: {others}"
                )));
            }
        }
        if self.tally.failed > counted {
            self.console.line(&format!(
                "\n... and {} more, in the report",
                self.tally.failed - counted
            ));
        }
    }

    /// Gives the command that writes the entries.
    pub(super) fn point_to_update(&mut self) {
        if !self.causes.keys().any(|cause| cause.has_entry()) || self.run.run_id.is_some() {
            return;
        }
        let whole = |path: &Path| std::path::absolute(path).unwrap_or_default();
        let manifest = whole(&self.manifest.source.path);
        // Cargo starts the harness in a folder that need not be the user's.
        let is_harness = self.run.command.is_empty();
        let report = if is_harness {
            whole(&self.file.path)
        } else {
            self.file.path.clone()
        };

        let mut words = vec![
            "gpu-expect".into(),
            "update".into(),
            report.to_string_lossy(),
        ];
        if is_harness || manifest != whole("expectations.toml".as_ref()) {
            words.extend(["--manifest".into(), manifest.to_string_lossy()]);
        }
        words.extend(self.run.simulated.then(|| "--allow-simulated".into()));
        let due = humantime::format_rfc3339(SystemTime::now() + A_QUARTER).to_string();
        self.console.line(&format!(
            "\nTo accept all of these failures, fill in the reason and the issue:\n  {} --reason TODO --issue TODO --until {}",
            one_line(&shell_words::join(words)),
            &due[.."2000-01-01".len()]
        ));
    }
}
