//! Asks a doctest program for its cases.

use model::error::Result;
use runner::framework::Lister;
use runner::process::Invocation;

use crate::xml_reporter::{Piece, scan};

/// The arguments that only list the cases, whatever `main` has set by default.
pub(super) const LISTING: &[&str] = &[
    "--dt-reporters=xml",
    "--dt-quiet=false",
    "--dt-list-test-cases",
];

#[derive(Default)]
pub(super) struct CaseList {
    /// Its three numbers, or none if `main` hides it.
    pub version: Vec<u32>,
    pub names: Vec<String>,
    /// Whether the listing says of each case that it has no `skip` decorator.
    /// Older releases do not say.
    pub skips_none: bool,
}

/// The cases that the invocation would run.
pub(super) fn cases(mut invocation: Invocation, lister: &Lister) -> Result<CaseList> {
    invocation.add_args(LISTING);
    // Its greeting comes just before the first case, and the guard ends it there.
    invocation.set(native::guard::MARKERS, r#"run with "--help" for options"#);
    let is_from_a_run =
        |line: &str| line.starts_with("TEST CASE:  ") || line.starts_with("[doctest] test cases:");
    lister.run_warily(&invocation, is_from_a_run, |printed, _| {
        cases_in_xml(printed)
    })
}

/// Reads the first whole `<doctest>`.
fn cases_in_xml(printed: &str) -> Option<CaseList> {
    let (mut open, mut whole) = (None::<CaseList>, None);
    scan(printed, |piece| {
        let Piece::Tag(tag) = piece else { return };
        match (tag.name, &mut open) {
            ("doctest", _) if tag.begins() => {
                let version = tag.attribute("version").unwrap_or_default();
                open = Some(CaseList {
                    version: version
                        .split('.')
                        .map_while(|part| part.parse().ok())
                        .collect(),
                    names: Vec::new(),
                    skips_none: true,
                });
            }
            ("TestCase", Some(listed)) if tag.begins() => {
                listed.names.push(tag.attribute("name").unwrap_or_default());
                listed.skips_none &= tag.attribute("skipped").as_deref() == Some("false");
            }
            // Only a listing counts what is `unskipped`.
            ("OverallResultsTestCases", _) if tag.attribute("unskipped").is_some() => {
                whole = whole.take().or(open.take());
            }
            _ => {}
        }
    });
    whole
}
