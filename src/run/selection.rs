//! The arguments that people give a libtest binary, parsed and applied by libtest-mimic.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Parser;
use libtest_mimic::{Arguments, ColorSetting, FormatSetting, Trial};

use super::suite::Test;
use crate::error::{Error, Result};
use crate::report::{Look, Style};

/// libtest-mimic's arguments, and those of libtest that it lacks.
#[derive(Clone, Debug, Parser)]
#[command(
    about = None,
    long_about = None,
    args_override_self = true,
    mut_arg("nocapture", |arg| arg.visible_alias("no-capture").help("Show what tests print, as they print it")),
    mut_arg("test_threads", |arg| arg.help("Run at most this many tests at once")),
    after_help = "One test at a time runs on each GPU, unless `slots` in the manifest or --test-threads says otherwise.\n\
                  Other options are variables, such as GPU_EXPECT_SIMULATE=gb10 and GPU_EXPECT_REQUIRE=unified."
)]
pub(crate) struct Selection {
    #[command(flatten)]
    pub mimic: Arguments,
    /// More filters; a test runs if any matches
    #[arg(value_name = "FILTERS")]
    more_filters: Vec<String>,
    /// Start no more tests after the first red verdict
    #[arg(long)]
    fail_fast: bool,
}

/// How a run goes about its work, whatever its suites.
#[derive(Clone, Debug)]
pub(crate) struct Manner {
    /// What narrowed the run, as it was typed. Empty for a full run.
    pub filters: Vec<String>,
    pub threads: Option<usize>,
    pub fail_fast: bool,
    /// Show the tests' output as it comes.
    pub echo: bool,
    pub dry_run: bool,
    pub look: Look,
}

impl Manner {
    pub(crate) fn new(style: Style) -> Self {
        let look = Look {
            style,
            colour: None,
            show_output: false,
        };
        Self {
            filters: Vec::new(),
            threads: None,
            fail_fast: false,
            echo: false,
            dry_run: false,
            look,
        }
    }
}

impl Selection {
    pub(crate) fn from_args(
        program: &str,
        args: impl IntoIterator<Item = OsString>,
    ) -> Result<Self, clap::Error> {
        Self::try_parse_from(std::iter::once(program.into()).chain(args))
    }

    /// Marks the tests that are selected, and keeps `ignored` only on those that stay so.
    pub(crate) fn apply(&self, tests: &mut [Test]) {
        let for_filter = |filter: &String| Arguments {
            filter: Some(filter.clone()),
            ..self.mimic.clone()
        };
        let each: Vec<_> = [self.mimic.clone()]
            .into_iter()
            .chain(self.more_filters.iter().map(for_filter))
            .collect();
        for test in tests {
            let trial = test.trial();
            test.selected = each
                .iter()
                .any(|arguments| !arguments.is_filtered_out(&trial));
            test.ignored = self
                .mimic
                .is_ignored(&trial)
                .then(|| test.ignored.take().unwrap_or_default());
        }
    }

    pub(crate) fn manner(&self, style: Style) -> Result<Manner> {
        let mimic = &self.mimic;
        if !mimic.list && (mimic.format == Some(FormatSetting::Json) || mimic.logfile.is_some()) {
            let advice =
                "for results that a program can read, set GPU_EXPECT_REPORT or GPU_EXPECT_JUNIT";
            return Err(Error::Input(format!(
                "--format json and --logfile are not supported; {advice}"
            )));
        }
        let variable = |name| {
            std::env::var(name)
                .ok()
                .filter(|value| !value.trim().is_empty())
        };
        let threads = mimic
            .test_threads
            .map(|threads| threads.to_string())
            .or_else(|| variable("RUST_TEST_THREADS"));
        let threads = threads
            .map(|text| text.trim().parse::<NonZeroUsize>())
            .transpose();
        let threads = threads.map_err(|_| {
            Error::Input("--test-threads and RUST_TEST_THREADS must be 1 or more".into())
        })?;

        let mut filters: Vec<String> = mimic
            .filter
            .iter()
            .chain(&self.more_filters)
            .cloned()
            .collect();
        filters.extend(mimic.skip.iter().map(|skip| format!("--skip={skip}")));
        filters.extend(
            [(mimic.ignored, "--ignored"), (mimic.bench, "--bench")]
                .iter()
                .filter(|on| on.0)
                .map(|on| on.1.into()),
        );
        let terse = mimic.quiet || mimic.format == Some(FormatSetting::Terse);
        let colour = mimic
            .color
            .filter(|colour| *colour != ColorSetting::Auto)
            .map(|colour| colour == ColorSetting::Always);
        Ok(Manner {
            filters,
            threads: threads.map(NonZeroUsize::get),
            fail_fast: self.fail_fast,
            echo: mimic.nocapture
                || variable("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0"),
            dry_run: mimic.list,
            look: Look {
                style: if terse { Style::Dots } else { style },
                colour,
                show_output: mimic.show_output,
            },
        })
    }
}

impl Test {
    /// For libtest-mimic to filter and list. It is never run.
    pub(crate) fn trial(&self) -> Trial {
        Trial::test(self.name.clone(), || Ok(())).with_ignored_flag(self.ignored.is_some())
    }
}
