//! Drafts entries for unexpected failures.

use std::collections::{BTreeMap, BTreeSet};

use super::{Judged, inline_list};
use crate::device::{Device, MemoryModel};
use crate::manifest::{Draft, signature};
use crate::outcome::Outcome;
use crate::text::toml_string;
use crate::verdict::Verdict;

pub(super) fn can_be_named(name: &str) -> bool {
    !name.contains('*') && !name.is_empty() && name.trim() == name
}

impl Judged<'_> {
    pub(super) fn device(&self) -> Option<&Device> {
        self.report.run.machine.devices.get(self.test.card)
    }

    pub(super) fn model(&self) -> Option<MemoryModel> {
        self.device().map(Device::memory_model)
    }

    /// Each `when` key that can tell runs apart, with this run's value for it in TOML.
    fn facts(&self) -> [(&'static str, Option<String>); 7] {
        let (run, machine) = (&self.report.run, &self.report.run.machine);
        [
            (
                "name",
                self.device().map(|device| toml_string(device.name())),
            ),
            ("os", machine.host.os.map(|os| format!("\"{os}\""))),
            ("arch", machine.host.arch.as_deref().map(toml_string)),
            ("label", run.labels.first().map(|label| toml_string(label))),
            ("cuda", machine.cuda.map(|cuda| format!("\"= {cuda}\""))),
            ("gpus", Some(format!("\"= {}\"", machine.devices.len()))),
            ("simulated", Some(run.simulated.to_string())),
        ]
    }
}

/// Tests that fail alike share a draft.
pub(super) fn drafts<'a, 'r: 'a>(
    reds: impl Iterator<Item = (&'a &'r str, &'a Vec<Judged<'r>>)>,
) -> BTreeMap<Draft, Vec<&'r str>> {
    let mut drafts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, results) in reds.filter(|(name, _)| can_be_named(name)) {
        for model in results.iter().map(Judged::model).collect::<BTreeSet<_>>() {
            let ran = results.iter().filter(|judged| {
                judged.model() == model && judged.test.outcomes().any(Outcome::is_pass_or_failure)
            });
            let (failing, others): (Vec<_>, Vec<_>) =
                ran.partition(|judged| judged.verdict == Verdict::UnexpectedFailure);
            let is_skip = |judged: &&Judged| {
                judged
                    .expected
                    .as_ref()
                    .is_ok_and(|expected| expected.withholds())
            };
            if !failing.is_empty()
                && !failing.iter().any(is_skip)
                && let Some(draft) = draft(model, failing, others)
            {
                drafts.entry(draft).or_default().push(*name);
            }
        }
    }
    drafts
}

/// Narrowed so that it spares the other runs, or else flaky so that it covers them.
///
/// `None` if it would take a known divergence away from a pattern, and so from that entry's deadline.
fn draft<'a>(
    model: Option<MemoryModel>,
    mut covered: Vec<&'a Judged<'a>>,
    mut others: Vec<&'a Judged<'a>>,
) -> Option<Draft> {
    let (mut suite, mut keys) = (None, Vec::new());
    if covered
        .iter()
        .all(|judged| judged.suite == covered[0].suite)
        && others.iter().any(|other| other.suite != covered[0].suite)
    {
        suite = Some(covered[0].suite.to_owned());
        others.retain(|other| other.suite == covered[0].suite);
    }
    // The first three keys take a list.
    for (place, (key, _)) in covered[0].facts().into_iter().enumerate() {
        let values: Option<BTreeSet<String>> = covered
            .iter()
            .map(|judged| judged.facts()[place].1.clone())
            .collect();
        let Some(values) = values.filter(|values| values.len() == 1 || place < 3) else {
            continue;
        };
        let before = others.len();
        others.retain(|other| {
            other.facts()[place]
                .1
                .as_ref()
                .map_or(key != "label", |value| values.contains(value))
        });
        if others.len() < before {
            keys.push(format!("{key} = {}", inline_list(&Vec::from_iter(values))));
        }
    }
    let known = others
        .iter()
        .filter(|other| other.verdict == Verdict::ExpectedDivergence);
    if known
        .flat_map(|other| &other.expected)
        .flat_map(|expected| &expected.deciders)
        .any(|found| !found.pattern.is_exact())
    {
        return None;
    }
    covered.extend(others);
    let attempts = || {
        covered
            .iter()
            .flat_map(|judged| judged.test.attempts())
            .filter(|attempt| !attempt.set_aside)
    };
    // One failure with no text at all means that no message can be demanded.
    let messages: Option<BTreeSet<_>> = attempts()
        .filter(|attempt| attempt.outcome.is_failure())
        .map(|attempt| signature(&attempt.message).map(String::from))
        .collect();
    Some(Draft {
        model,
        outcomes: attempts()
            .map(|attempt| attempt.outcome)
            .filter(|outcome| outcome.is_pass_or_failure())
            .collect(),
        suite,
        when: (!keys.is_empty()).then(|| keys.join(", ")),
        messages: messages.unwrap_or_default(),
    })
}
