//! The subtests that the manifest withholds.
//!
//! Go cannot list subtests, so their patterns go to `-test.skip`. That matches
//! a name level by level, while our `*` also matches `/`.

use model::error::Result;
use model::finding::Finding;
use model::manifest::{At, Pattern};
use model::names::SuiteId;
use runner::framework::Lister;

use super::filter::{self, Alternative};

/// How deep below a top-level test a pattern such as `*oversize*` is followed.
const MOST_LEVELS: usize = 4;
/// Each star before the end multiplies the patterns that `spread` gives.
const MOST_INNER_STARS: usize = 3;

#[derive(Clone)]
pub(super) struct Skip {
    /// The one top-level test that it concerns, if that is known.
    pub top: Option<String>,
    pub levels: Alternative,
}

#[derive(Default)]
pub(super) struct Withheld {
    /// Patterns for subtests, with their top-level test: `("TestCopy", "TestCopy/large*")`.
    /// Nothing shows that such a subtest has not been renamed, so all of that test is withheld.
    pub subtests: Vec<(String, String)>,
    /// For `-test.skip`.
    pub skips: Vec<Skip>,
}

/// What is withheld below these top-level tests of a package.
pub(super) fn withheld(lister: &Lister, suite: &SuiteId, tests: &[String]) -> Result<Withheld> {
    let mut withheld = Withheld::default();
    let mut refused = Vec::new();
    let skips = lister.skips_in(suite).into_iter();
    for (entry, pattern) in
        skips.flat_map(|entry| entry.test.iter().map(move |pattern| (entry, pattern)))
    {
        let text = pattern.as_str();
        let stem = text.trim_end_matches('*');
        let inner_stars = stem.matches('*').count();
        let start = stem.split('*').next().unwrap_or_default();
        let may_match = |test: &&String| match start.split_once('/') {
            Some((top, _)) => top == *test,
            None => inner_stars > 0 && test.starts_with(start),
        };
        let Some(test) = tests.iter().find(may_match) else {
            continue;
        };
        if inner_stars == 0 {
            let is_tried = [test.as_str(), text]
                .iter()
                .any(|name| lister.resolvers.is_named_by_trial(*name));
            if is_tried || !(entry.is_optional() || lister.resolvers.trial.is_some()) {
                withheld.subtests.push((test.clone(), text.to_owned()));
            }
            if !is_tried {
                withheld.skips.push(Skip {
                    top: Some(test.clone()),
                    levels: levels(text),
                });
            }
        } else if text.contains('/') || inner_stars > MOST_INNER_STARS {
            refused.push(spans_levels(pattern));
        } else {
            // It is meant for top-level tests, but the manifest forbids all that it matches.
            let spread = spread(stem, MOST_LEVELS)
                .into_iter()
                .filter(|one| one.contains('/'));
            let end = &text[stem.len()..];
            withheld.skips.extend(spread.map(|one| Skip {
                top: None,
                levels: levels(&(one + end)),
            }));
        }
    }
    withheld.subtests.sort();
    withheld.subtests.dedup();
    if !refused.is_empty() {
        return Err(lister.manifest.error(refused));
    }
    Ok(withheld)
}

/// Writes out up to `most` slashes that a pattern's stars may match. With one,
/// `*big` gives `*big` and `*/*big`.
fn spread(pattern: &str, most: usize) -> Vec<String> {
    let Some((before, after)) = pattern.split_once('*') else {
        return vec![pattern.to_owned()];
    };
    let mut patterns = Vec::new();
    for slashes in 0..=most {
        let star = "*/".repeat(slashes) + "*";
        let rests = spread(after, most - slashes);
        patterns.extend(rests.iter().map(|rest| format!("{before}{star}{rest}")));
    }
    patterns
}

/// The expression for a pattern whose stars stay within their levels. Go tells
/// subtests of one name apart by `#01` and so on, and all are meant.
fn levels(pattern: &str) -> Alternative {
    let expression = |level: &str| {
        let pieces: Vec<String> = level.split('*').map(filter::escape).collect();
        format!("^{}(#[0-9]+)?$", pieces.join(".*"))
    };
    pattern.split('/').map(expression).collect()
}

fn spans_levels(pattern: &At<Pattern>) -> Finding {
    let message = format!(
        "a `*` of `{}` may span the levels of a Go subtest's name, so Go cannot skip it",
        pattern.as_str()
    );
    let help = "write each subtest's name from its top-level test on, with a `*` only at the end; \
                or skip the whole top-level test. If it is not meant for Go, add its `suite`";
    Finding::error(&pattern.span, message).help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_spread_over_levels_and_then_stays_within_one() {
        assert_eq!(spread("*big", 2), ["*big", "*/*big", "*/*/*big"]);
        assert_eq!(levels("A/x.y*"), ["^A(#[0-9]+)?$", r"^x\.y.*(#[0-9]+)?$"]);
    }
}
