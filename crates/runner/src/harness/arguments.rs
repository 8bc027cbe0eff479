//! The arguments that people give a libtest binary, parsed and applied by libtest-mimic.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Parser;
use libtest_mimic::{ColorSetting, FormatSetting, Trial};
use model::error::{Error, Result};

use crate::console::{Look, Style};
use crate::framework::{Preferences, Test};

const AFTER_HELP: &str = "One test at a time runs on each GPU, \
    unless `slots` in the manifest or --test-threads says otherwise.\n\
    Other options are variables, such as GPU_EXPECT_SIMULATE=gb10 and GPU_EXPECT_REQUIRE=unified.";

/// libtest-mimic's arguments, and those of libtest that it lacks.
#[derive(Clone, Debug, Parser)]
#[group(id = "libtest")]
#[command(
    about = None,
    long_about = None,
    args_override_self = true,
    mut_arg("nocapture", |arg| arg
        .visible_alias("no-capture")
        .help("Show what tests print, as they print it")),
    mut_arg("test_threads", |arg| arg.help("Run at most this many tests at once")),
    after_help = AFTER_HELP
)]
pub struct Arguments {
    #[command(flatten)]
    pub mimic: libtest_mimic::Arguments,
    /// More filters; a test runs if any matches
    #[arg(value_name = "FILTERS")]
    more_filters: Vec<String>,
    /// Start no more tests after the first red verdict
    #[arg(long)]
    fail_fast: bool,
}

impl Arguments {
    pub fn parse_for(
        program: &str,
        args: impl IntoIterator<Item = OsString>,
    ) -> Result<Self, clap::Error> {
        Self::try_parse_from(std::iter::once(program.into()).chain(args))
    }

    /// Marks the tests that are selected, and keeps `ignored` only on those that stay so.
    pub fn select(&self, tests: &mut [Test]) {
        // libtest-mimic knows one filter, so each further one gets a copy.
        let mut copies = vec![self.mimic.clone()];
        copies.extend(
            self.more_filters
                .iter()
                .map(|filter| libtest_mimic::Arguments {
                    filter: Some(filter.clone()),
                    ..self.mimic.clone()
                }),
        );
        for test in tests {
            let trial = trial_of(test);
            test.selected = copies.iter().any(|copy| !copy.is_filtered_out(&trial));
            let reason = test.ignored.take().unwrap_or_default();
            test.ignored = self.mimic.is_ignored(&trial).then_some(reason);
        }
    }

    pub fn preferences(&self, style: Style) -> Result<Preferences> {
        let mimic = &self.mimic;
        if !mimic.list && mimic.logfile.is_some() {
            return Err(Error::Input(
                "--logfile is not supported; \
                 for results that a program can read, set GPU_EXPECT_REPORT or GPU_EXPECT_JUNIT"
                    .into(),
            ));
        }
        let style = match mimic.format {
            Some(FormatSetting::Json) if !mimic.list => Style::Json,
            Some(FormatSetting::Terse) => Style::Dots,
            _ if mimic.quiet => Style::Dots,
            _ => style,
        };
        let colour = match mimic.color {
            Some(ColorSetting::Always) => Some(true),
            Some(ColorSetting::Never) => Some(false),
            Some(ColorSetting::Auto) | None => None,
        };
        let echo_by_variable = variable("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
        Ok(Preferences {
            filters: self.filters(),
            threads: self.threads()?,
            most_failures: self.fail_fast.then_some(1),
            echo: mimic.nocapture || echo_by_variable,
            dry_run: mimic.list,
            look: Look {
                style,
                colour,
                show_output: mimic.show_output,
            },
            ..Preferences::new(style)
        })
    }

    /// What a command that reruns one of the selected tests needs besides its name.
    pub fn for_rerun(&self) -> Option<String> {
        (self.mimic.ignored || self.mimic.include_ignored).then(|| "--include-ignored".into())
    }

    fn filters(&self) -> Vec<String> {
        let mimic = &self.mimic;
        let mut filters: Vec<String> = mimic
            .filter
            .iter()
            .chain(&self.more_filters)
            .cloned()
            .collect();
        filters.extend(mimic.skip.iter().map(|skip| format!("--skip={skip}")));
        filters.extend(mimic.ignored.then(|| "--ignored".into()));
        filters.extend(mimic.bench.then(|| "--bench".into()));
        filters
    }

    fn threads(&self) -> Result<Option<usize>> {
        let by_flag = self.mimic.test_threads.map(|threads| threads.to_string());
        let Some(text) = by_flag.or_else(|| variable("RUST_TEST_THREADS")) else {
            return Ok(None);
        };
        match text.trim().parse::<NonZeroUsize>() {
            Ok(threads) => Ok(Some(threads.get())),
            Err(_) => Err(Error::Input(
                "--test-threads and RUST_TEST_THREADS must be 1 or more".into(),
            )),
        }
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// The test, for libtest-mimic to filter and list. It is never run.
pub fn trial_of(test: &Test) -> Trial {
    Trial::test(test.name.name.clone(), || Ok(())).with_ignored_flag(test.ignored.is_some())
}
