//! Works out the new text of the manifest, and what is left to the user.

use std::collections::BTreeSet;

use model::device::MemoryModel;
use model::error::{Error, Result};
use model::manifest::{Draft, Manifest};

use super::add::{self, Tracking};
use super::cases::{Cases, first_red};
use super::groups::shorten;
use super::proof::Standard;
use super::{edit, gone, left, remove};
use crate::runs::Order;

pub struct Update {
    /// With `\n` line ends.
    pub text: String,
    /// A line for each edit.
    pub done: Vec<String>,
    /// What is still red, and why it was left.
    pub left: Vec<String>,
}

/// `tracking` is `None` if no reason was given for new entries. With
/// `trust_any_device`, a pass on the simulator or a profile can remove a name.
pub fn update(
    manifest: &Manifest,
    order: &Order,
    tracking: Option<&Tracking>,
    trust_any_device: bool,
) -> Result<Update> {
    let cases = Cases::find(manifest, order)?;
    let mut done = Vec::new();
    let gone = gone::removals(manifest, &cases.present, &mut done)?;
    let without_gone = (!gone.is_empty())
        .then(|| reread(manifest, &edit::remove(&manifest.source.text, &gone)))
        .transpose()?;
    let manifest = without_gone.as_ref().unwrap_or(manifest);
    let pruned = remove_fixed(manifest, &cases, trust_any_device, &mut done)?;
    let pruned = pruned.as_ref().unwrap_or(manifest);
    let extended = add_entries(pruned, &cases, tracking, &mut done)?;
    let result = extended.as_ref().unwrap_or(pruned);

    let judged = cases.judged_by(result)?;
    let (_, unproven) = remove::fixed_names(&judged, &Standard::new(result, trust_any_device))?;
    let mut left = left::red_tests(result, &judged, &unproven);
    left.extend(cases.other_reds(result)?);
    Ok(Update {
        text: result.source.text.clone(),
        done,
        left,
    })
}

/// The manifest without its fixed names, if it has any.
fn remove_fixed(
    manifest: &Manifest,
    cases: &Cases,
    trust_any_device: bool,
    done: &mut Vec<String>,
) -> Result<Option<Manifest>> {
    let mut pruned = None;
    // An entry that lost to one that is gone decides now, and may be fixed too.
    loop {
        let current = pruned.as_ref().unwrap_or(manifest);
        let standard = Standard::new(current, trust_any_device);
        let (fixed, _) = remove::fixed_names(&cases.judged_by(current)?, &standard)?;
        if fixed.is_empty() {
            return Ok(pruned);
        }
        for (name, models) in fixed.values().flatten() {
            let line = |model: &MemoryModel| format!("removed {name}: it passes on {model} memory");
            done.extend(models.iter().map(line));
        }
        let text = edit::remove(&current.source.text, &remove::removals(current, &fixed));
        pruned = Some(reread(manifest, &text)?);
    }
}

/// The manifest with entries for its unexpected failures, if it needs any.
fn add_entries(
    manifest: &Manifest,
    cases: &Cases,
    tracking: Option<&Tracking>,
    done: &mut Vec<String>,
) -> Result<Option<Manifest>> {
    let mut wanted = cases.judged_by(manifest)?;
    loop {
        let drafts = add::drafts(&wanted);
        if drafts.is_empty() {
            return Ok(None);
        }
        let shortened = drafts
            .iter()
            .map(|(draft, names)| (draft, shorten(&cases.present, draft, names, &wanted)));
        let shortened = Vec::from_iter(shortened);
        let text = edit::append(&manifest.source.text, &entry_texts(&shortened, tracking)?);
        let extended = reread(manifest, &text)?;

        // An entry that does not do its job is worse than none.
        let judged = cases.judged_by(&extended)?;
        let drafted = drafts.values().flatten().copied();
        let still_red: BTreeSet<&str> = drafted
            .filter(|name| first_red(&judged[name]).is_some())
            .collect();
        if still_red.is_empty() {
            done.extend(describe(&shortened));
            return Ok(Some(extended));
        }
        wanted.retain(|name, _| !still_red.contains(name));
    }
}

fn entry_texts(
    drafts: &[(&Draft, Vec<String>)],
    tracking: Option<&Tracking>,
) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for (draft, names) in drafts {
        let Some(tracking) = tracking else {
            return Err(Error::Input(format!(
                "`{}` needs a new entry; give --reason, \
                 with --issue and --until or with --permanent",
                names[0]
            )));
        };
        texts.push(draft.to_toml(names) + &tracking.to_toml());
    }
    Ok(texts)
}

fn describe(drafts: &[(&Draft, Vec<String>)]) -> Vec<String> {
    let mut lines = Vec::new();
    for (draft, names) in drafts {
        let place = match draft.model {
            Some(model) => format!("{model} memory"),
            None => "no device".into(),
        };
        let line = |name| format!("added {name}: {} on {place}", draft.outcomes);
        lines.extend(names.iter().map(line));
    }
    lines
}

/// Checks an edited text, as the next run will.
fn reread(manifest: &Manifest, text: &str) -> Result<Manifest> {
    Manifest::parse(&manifest.source.path, text).map_err(|why| {
        Error::Input(format!(
            "nothing was written, because the edited manifest would have this error:\n{why}"
        ))
    })
}
