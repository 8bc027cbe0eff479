//! The harness's options. Its arguments are libtest's, so these are variables.

use clap::error::ContextKind;
use clap::{Args, FromArgMatches};
use model::error::{Error, Result};
use runner::options::{Options, ignoring_empty_variables};

/// The options without which a rerun of one test could end otherwise.
const FOR_RERUNS: [&str; 9] = [
    "MANIFEST",
    "SIMULATE",
    "LABEL",
    "LAUNCHER",
    "DEVICE",
    "NO_DEVICE",
    "TIMEOUT",
    "MEMORY_LIMIT",
    "REQUIRE",
];

pub(crate) fn options() -> Result<Options> {
    let command = ignoring_empty_variables(Options::augment_args(clap::Command::new("harness")));
    command
        .try_get_matches_from(["harness"])
        .and_then(|matches| Options::from_arg_matches(&matches))
        .map_err(|why| Error::Input(naming_the_variable(&why)))
}

/// clap names a flag, such as `'--lock-dir <DIR>'`, where the user has set its variable.
fn naming_the_variable(why: &clap::Error) -> String {
    let text = why.to_string();
    let line = text.lines().next().unwrap_or_default();
    let flag = why
        .get(ContextKind::InvalidArg)
        .map(ToString::to_string)
        .unwrap_or_default();
    let name = flag.trim_start_matches('-').split(' ').next();
    let name = name.unwrap_or_default().replace('-', "_").to_uppercase();
    line.trim_start_matches("error: ").replacen(
        &format!("'{flag}'"),
        &format!("GPU_EXPECT_{name}"),
        1,
    )
}

/// The assignments that go before the command that reruns a test.
pub(crate) fn for_rerun() -> String {
    let mut assignments = String::new();
    for option in FOR_RERUNS {
        let name = format!("GPU_EXPECT_{option}");
        if let Ok(value) = std::env::var(&name) {
            assignments += &format!("{name}={} ", shell_words::quote(&value));
        }
    }
    assignments
}
