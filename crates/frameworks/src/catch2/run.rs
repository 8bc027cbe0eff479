//! Drives an unmodified Catch2 program through its XML reporter.

use std::collections::HashSet;
use std::ffi::OsString;

use model::error::Result;
use model::outcome::Outcome;
use runner::framework::flags::{Argument, Arguments, Role};
use runner::framework::{ListedProgram, Lister, Program, ProgramKind, Selector, Test};
use runner::process::Invocation;

use super::arguments;
use super::listing::{self, BAZEL_VARIABLES, Version};
use super::selector::{ALL_SKIPPED, Catch2Selector};
use super::spec::{Case, Specs};
use crate::xml_reporter::{self, CaseResult, Dialect, Tag, Totals, XmlAdapter};

/// Newer releases exit with this after any failure, and older ones with the
/// number of failed assertions.
const FAILED: i32 = 42;

static DIALECT: Dialect = Dialect {
    is_result: |tag| tag.name == "OverallResult",
    read_result,
    explains_status,
};

pub struct Catch2;

impl ProgramKind for Catch2 {
    fn signs(&self) -> &[&str] {
        // The first is all that a program holds if Catch2 is a shared library.
        &["_ZN5Catch7AutoReg", "--filenames-as-tags"]
    }

    fn arguments(&self, words: &[OsString]) -> Option<Arguments> {
        Some(arguments::parse(words))
    }

    fn selector(&self) -> Option<&'static dyn Selector> {
        Some(&Catch2Selector)
    }

    fn list(&self, mut program: Program, lister: &Lister) -> Result<ListedProgram> {
        let arguments = arguments::parse(&program.invocation.args).honoured()?;
        program.invocation.args = arguments.for_each_process();
        for name in BAZEL_VARIABLES {
            program.invocation.unset(name);
        }
        let version = listing::version(&program.invocation, lister)?;
        let (all, chosen) = all_and_chosen(&program.invocation, &arguments, version, lister)?;

        let specs = Specs::new(&all, &chosen).map_err(|pair| pair.refusal(&program))?;
        let tests = tests_of(&all, &chosen, arguments.has_role(Role::Selects));
        if lister.manifest.has_skip() || !specs.are_plain() {
            xml_reporter::check_filters(&program, &tests, &specs, lister, |filtered| {
                let cases = version.cases(filtered, lister)?;
                Ok(cases.into_iter().map(|case| case.name).collect())
            })?;
        }
        let adapter = XmlAdapter {
            dialect: &DIALECT,
            filter: specs,
            // A limit that `main` sets would let an expected failure end the run.
            running: &["--reporter=xml", "--durations=yes", "--abortx=-1"],
            listing: version.listing(),
            order: Some(order(&arguments)),
            order_by_name: "--order=lex",
            namesakes: xml_reporter::namesakes(chosen.iter().map(|case| &case.name)),
        };
        Ok(ListedProgram::new(program, Box::new(adapter), tests))
    }
}

/// Newer versions shuffle the cases by default, and a batch could then never be repeated.
fn order(arguments: &Arguments) -> String {
    format!("--order={}", arguments.value("--order").unwrap_or("decl"))
}

/// Every case, and those that the user's arguments would run.
fn all_and_chosen(
    plain: &Invocation,
    arguments: &Arguments,
    version: Version,
    lister: &Lister,
) -> Result<(Vec<Case>, Vec<Case>)> {
    let mut everything = plain.clone();
    everything.args = arguments.with_roles(&[Role::Kept]);
    let all = version.cases(everything.with_args(["--order=decl", "*"]), lister)?;

    let mut selection = arguments.with_roles(&[Role::Selects]);
    if version == Version::Three && selection.is_empty() && !arguments.has_role(Role::Narrows) {
        let visible = all
            .iter()
            .filter(|case| !case.tags.iter().any(|tag| tag == "."));
        let chosen = visible.cloned().collect();
        return Ok((all, chosen));
    }
    // Catch2 knows best what its own specs mean. Without one, it would list
    // the tests that `--nothrow` leaves out.
    let is_spec =
        |argument: &Argument| argument.role == Role::Selects && argument.name != "--shard-index";
    if !arguments.all.iter().any(is_spec) {
        selection.push("~[.]".into());
    }
    selection.push(order(arguments).into());
    let chosen = version.cases(plain.clone().with_args(selection), lister)?;
    Ok((all, chosen))
}

/// In a full run, a case that Catch2 leaves out counts as ignored.
fn tests_of(all: &[Case], chosen: &[Case], is_filtered: bool) -> Vec<Test> {
    let chosen: HashSet<&str> = chosen.iter().map(|case| case.name.as_str()).collect();
    let test = |case: &Case| {
        let is_chosen = chosen.contains(case.name.as_str());
        Test {
            selected: is_chosen || !is_filtered,
            ignored: (!is_chosen && !is_filtered).then(|| "hidden".into()),
            ..Test::new(&case.name)
        }
    };
    all.iter().map(test).collect()
}

fn read_result(start: Tag, result: Tag, _has_thrown: bool) -> CaseResult {
    let outcome = match (result.is_true("success"), result.number("skips")) {
        (false, _) => Outcome::Fail,
        (true, None | Some(0_u64)) => Outcome::Pass,
        (true, Some(_)) => Outcome::Skip,
    };
    let tags = start.attribute("tags").unwrap_or_default();
    CaseResult {
        outcome,
        seconds: result.number("durationInSeconds"),
        cause: if tags.contains("[!shouldfail]") {
            "it should have failed, and did not"
        } else {
            "Catch2 failed it with no failed assertion, as --warn NoAssertions does"
        },
    }
}

fn explains_status(status: i32, totals: Totals) -> bool {
    if totals.failed_cases == 0 {
        return status == ALL_SKIPPED && totals.cases > 0 && totals.skipped_cases == totals.cases;
    }
    // A case that should have failed adds one that the reporter may not count.
    let least = totals.failed_assertions;
    let counts = least.min(255)..=(least + totals.failed_cases).min(255);
    status == FAILED || usize::try_from(status).is_ok_and(|status| counts.contains(&status))
}
