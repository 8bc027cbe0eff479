//! Asks a Catch2 program for its version and its cases.

use model::error::{Error, Result};
use runner::framework::Lister;
use runner::process::Invocation;

use super::spec::Case;
use crate::xml_reporter::{Piece, scan, unescaped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Version {
    Two,
    Three,
}

/// Variables by which Bazel overrides the filter, the shard and the reporters.
pub(super) const BAZEL_VARIABLES: [&str; 6] = [
    "BAZEL_TEST",
    "TESTBRIDGE_TEST_ONLY",
    "TEST_SHARD_INDEX",
    "TEST_TOTAL_SHARDS",
    "TEST_PREMATURE_EXIT_FILE",
    "XML_OUTPUT_FILE",
];

pub(super) fn version(plain: &Invocation, lister: &Lister) -> Result<Version> {
    let mut invocation = plain.clone().with_args(["--libidentify"]);
    // If `main` passes no arguments on, version 3 then runs no test.
    invocation.set("BAZEL_TEST", "1");
    invocation.set("TESTBRIDGE_TEST_ONLY", "[no test has this tag]");
    let number = lister.run_warily(&invocation, is_from_a_run, |printed, _| {
        let is_framework = |line: &&str| line.starts_with("framework:") && line.contains("Catch");
        let number = printed
            .lines()
            .skip_while(|line| !is_framework(line))
            .find_map(|line| line.strip_prefix("version:"))?;
        Some(number.trim().to_owned())
    })?;
    match number.split('.').next() {
        Some("2") => Ok(Version::Two),
        Some("3") => Ok(Version::Three),
        _ => Err(Error::in_file(
            &plain.program,
            format!("it has Catch {number}, and only versions 2 and 3 are known; try --kind exe"),
        )),
    }
}

/// Whether only a run of the tests prints this line.
fn is_from_a_run(line: &str) -> bool {
    const STARTS: [&str; 4] = [
        "Randomness seeded to: ",
        "All tests passed (",
        "No tests ran",
        "Run with -? for options",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
}

impl Version {
    /// The arguments that only list the cases.
    pub(super) fn listing(self) -> &'static [&'static str] {
        match self {
            // The first listing gives the count and ends any line that `main`
            // began. The second gives each name unwrapped, with its file and line.
            Self::Two => &[
                "--list-tests",
                "--list-test-names-only",
                "--verbosity=high",
                "--use-colour=no",
            ],
            Self::Three => &["--list-tests", "--reporter=xml"],
        }
    }

    /// The cases that the invocation would run.
    pub(super) fn cases(self, mut invocation: Invocation, lister: &Lister) -> Result<Vec<Case>> {
        invocation.add_args(self.listing());
        match self {
            // It exits with the number of cases.
            Self::Two => {
                lister.run_warily(&invocation, |_| false, |printed, _| cases_in_text(printed))
            }
            Self::Three => lister.run(&invocation, cases_in_xml),
        }
    }
}

/// Reads `N test cases`, a blank line, and N times `NAME\t@FILE:LINE`.
fn cases_in_text(printed: &str) -> Option<Vec<Case>> {
    let count_in = |line: &str| {
        let (count, rest) = line.trim_end().split_once(' ')?;
        let noun = rest.trim_start_matches("matching ").trim_end_matches('s');
        count.parse::<usize>().ok().filter(|_| noun == "test case")
    };
    let mut lines = printed.split_inclusive('\n');
    lines.find(|line| {
        line.ends_with("Matching test cases:\n") || line.ends_with("All available test cases:\n")
    })?;
    let count = lines.find_map(count_in)?;

    let (mut cases, mut name) = (Vec::new(), String::new());
    for line in lines {
        if cases.len() == count {
            break;
        }
        let Some((end, _location)) = line.rsplit_once("\t@") else {
            name += line;
            continue;
        };
        let whole = std::mem::take(&mut name) + end;
        let whole = whole.trim();
        // It quotes a name that would be a comment in a file of names.
        let quoted = whole
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let name = quoted.filter(|name| name.starts_with('#')).unwrap_or(whole);
        cases.push(Case::untagged(name.trim()));
    }
    (cases.len() == count).then_some(cases)
}

/// Reads the first whole `<MatchingTests>`.
fn cases_in_xml(printed: &str) -> Option<Vec<Case>> {
    let mut text = String::new();
    let (mut open, mut whole) = (None::<Vec<Case>>, None);
    scan(printed, |piece| {
        let tag = match piece {
            Piece::Text(more) => return text.push_str(more),
            Piece::Tag(tag) => tag,
        };
        if tag.name == "MatchingTests" && tag.begins() {
            open = Some(Vec::new());
        }
        let content = std::mem::take(&mut text);
        let content = if tag.begins() {
            ""
        } else {
            &unescaped(&content)
        };
        match (tag.name, &mut open) {
            _ if !tag.ends() => {}
            ("MatchingTests", _) => whole = whole.take().or(open.take()),
            ("Name", Some(cases)) => cases.push(Case::untagged(content.trim())),
            ("Tags", Some(cases)) => {
                if let Some(case) = cases.last_mut() {
                    case.tags = tags_in(content);
                }
            }
            _ => {}
        }
    });
    whole
}

fn tags_in(text: &str) -> Vec<String> {
    let tags = text.split(['[', ']']).filter(|tag| !tag.trim().is_empty());
    tags.map(str::to_ascii_lowercase).collect()
}
