//! Drives an unmodified GoogleTest binary through its console output.

mod flags;
mod listing;
mod selector;

use std::ffi::OsString;
use std::path::PathBuf;

use model::error::Result;
use runner::batch::{Decoder, Protocol};
use runner::console::Style;
use runner::framework::flags::Arguments;
use runner::framework::{
    Adapter, Feed, ListedProgram, Lister, Placement, Preferences, Program, ProgramKind, Repeat,
    Selector,
};
use runner::process::Invocation;

use super::console;
use super::decoder::ConsoleDecoder;
use crate::running::Exclusions;

pub struct Gtest;

impl ProgramKind for Gtest {
    fn signs(&self) -> &[&str] {
        &["MakeAndRegisterTestInfo", "GTEST_SHARD_INDEX"]
    }

    /// Each flag is a variable too.
    fn preferences(&self, program: &Program, style: Style) -> Result<Preferences> {
        let invocation = &program.invocation;
        let filter = flags::get(invocation, "filter").filter(|filter| filter != "*");
        Ok(Preferences {
            filters: filter.into_iter().collect(),
            most_failures: flags::is_on(invocation, "fail_fast").then_some(1),
            repeat: flags::repeat(invocation).map(Repeat::times),
            dry_run: flags::is_on(invocation, "list_tests"),
            ..Preferences::new(style)
        })
    }

    fn arguments(&self, words: &[OsString]) -> Option<Arguments> {
        Some(flags::SYNTAX.parse(words))
    }

    fn honourable(&self, invocation: &Invocation) -> Invocation {
        flags::without_refused(invocation)
    }

    fn junit(&self, invocation: &Invocation) -> Option<PathBuf> {
        flags::junit(invocation)
    }

    fn selector(&self) -> Option<&'static dyn Selector> {
        Some(&selector::GtestSelector)
    }

    fn list(&self, mut program: Program, lister: &Lister) -> Result<ListedProgram> {
        let plain = flags::without_ours(&program.invocation)?;
        let tests = listing::tests(&program, &plain, lister)?;
        program.invocation = plain;
        let needs_exclusions = Exclusions::are_needed(&tests, Feed::ONE_ARGUMENT_BYTES)
            && listing::keeps_to_exclusions(&program, &tests, lister);
        let exclusions = needs_exclusions.then(|| Exclusions::among(&tests));
        let adapter = GtestAdapter { exclusions };
        Ok(ListedProgram::new(program, Box::new(adapter), tests))
    }
}

/// Drives one binary.
struct GtestAdapter {
    /// Only for a program whose tests no filter can all name.
    exclusions: Option<Exclusions>,
}

impl Adapter for GtestAdapter {
    fn protocol(&self) -> Protocol {
        console::PROTOCOL
    }

    fn feed(&self, _: bool) -> Feed {
        match &self.exclusions {
            Some(exclusions) => exclusions.feed(Feed::ONE_ARGUMENT_BYTES),
            None => Feed::ONE_ARGUMENT,
        }
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: Placement) {
        invocation.set(native::guard::FOLLOWS_GTEST, "1");
        flags::set(invocation, "color", "no");
        flags::set(invocation, "also_run_disabled_tests", "1");
        let exclusions = self.exclusions.as_ref();
        let filter = match exclusions.and_then(|exclusions| exclusions.shorter_than(tests)) {
            Some(others) => flags::filter_against(&others),
            None => flags::filter_for(tests),
        };
        flags::set(invocation, "filter", &filter);
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder> {
        Box::<ConsoleDecoder>::default()
    }

    fn end_markers(&self) -> &[&str] {
        &["[       OK ] ", "[  FAILED  ] ", "[  SKIPPED ] "]
    }

    fn list_only(&self, invocation: &mut Invocation) {
        listing::list_only(invocation);
    }

    fn rerun_arguments(&self, tests: &[&str]) -> Vec<String> {
        vec![format!("--gtest_filter={}", flags::filter_for(tests))]
    }
}
