//! Drives an unmodified Catch2 program through its XML reporter.

use std::collections::HashSet;
use std::ffi::OsString;

use model::error::Result;
use model::outcome::Outcome;
use runner::batch::Protocol;
use runner::console::Style;
use runner::framework::{
    Adapter, Decoder, Feed, ListedProgram, Lister, Placement, Preferences, Program, ProgramKind,
    Selector, Test,
};
use runner::process::Invocation;

use super::arguments::{Arguments, Role};
use super::listing::{self, BAZEL_VARIABLES, Version};
use super::selector::{ALL_SKIPPED, CommandLine};
use super::spec::{Case, Inseparable, Specs};
use crate::xml_reporter::{self, CaseResult, Cases, Dialect, Tag, Totals};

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

    fn preferences(&self, program: &Program, style: Style) -> Result<Preferences> {
        let arguments = Arguments::parse(&program.invocation.args).honoured()?;
        let narrowing =
            arguments.words(|role| matches!(role, Role::Spec | Role::Shard | Role::Narrows));
        Ok(Preferences {
            filters: as_text(narrowing),
            most_failures: arguments.has(Role::Abort).then_some(1),
            dry_run: arguments.has(Role::List),
            ..Preferences::new(style)
        })
    }

    fn arguments_for_rerun(&self, arguments: &[String]) -> Vec<String> {
        let words: Vec<OsString> = arguments.iter().map(Into::into).collect();
        as_text(Arguments::parse(&words).for_each_process())
    }

    fn selector(&self) -> Option<&'static dyn Selector> {
        Some(&CommandLine)
    }

    fn list(&self, mut program: Program, lister: &Lister) -> Result<ListedProgram> {
        let arguments = Arguments::parse(&program.invocation.args).honoured()?;
        program.invocation.args = arguments.for_each_process();
        for name in BAZEL_VARIABLES {
            program.invocation.unset(name);
        }
        let version = listing::version(&program.invocation, lister)?;
        let (all, chosen) = all_and_chosen(&program.invocation, &arguments, version, lister)?;

        let specs = Specs::new(&all, &chosen)
            .map_err(|Inseparable(name, other)| xml_reporter::inseparable(&program, name, other))?;
        let is_filtered = arguments.has(Role::Spec) || arguments.has(Role::Shard);
        let tests = tests_of(&all, &chosen, is_filtered);
        if lister.manifest.has_skip() || !specs.are_plain() {
            xml_reporter::check_filters(&program, &tests, lister, |tests| {
                let filtered = program.invocation.clone().with_args(specs.selecting(tests));
                let cases = version.cases(filtered, lister)?;
                Ok(cases.into_iter().map(|case| case.name).collect())
            })?;
        }
        let adapter = Listed {
            version,
            order: arguments.order().to_owned(),
            cases: Cases::new(&DIALECT, chosen.iter().map(|case| case.name.as_str())),
            specs,
        };
        Ok(ListedProgram::new(program, Box::new(adapter), tests))
    }
}

fn as_text(words: Vec<OsString>) -> Vec<String> {
    words
        .iter()
        .map(|word| word.to_string_lossy().into())
        .collect()
}

/// Every case, and those that the user's arguments would run.
fn all_and_chosen(
    plain: &Invocation,
    arguments: &Arguments,
    version: Version,
    lister: &Lister,
) -> Result<(Vec<Case>, Vec<Case>)> {
    let mut everything = plain.clone();
    everything.args = arguments.words(|role| role == Role::Kept);
    let all = version.cases(everything.with_args(["--order=decl", "*"]), lister)?;

    let mut selection = arguments.words(|role| matches!(role, Role::Spec | Role::Shard));
    if version == Version::Three && selection.is_empty() && !arguments.has(Role::Narrows) {
        let visible = all
            .iter()
            .filter(|case| !case.tags.iter().any(|tag| tag == "."));
        let chosen = visible.cloned().collect();
        return Ok((all, chosen));
    }
    // Catch2 knows best what its own specs mean. Without one, it would list
    // the tests that `--nothrow` leaves out.
    if !arguments.has(Role::Spec) {
        selection.push("~[.]".into());
    }
    selection.push(format!("--order={}", arguments.order()).into());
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

struct Listed {
    version: Version,
    order: String,
    specs: Specs,
    cases: Cases,
}

impl Adapter for Listed {
    fn protocol(&self) -> Protocol {
        xml_reporter::PROTOCOL
    }

    fn feed(&self, launched: bool) -> Feed {
        self.cases.feed(launched)
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: Placement) {
        let order = if self.cases.has_namesakes(tests) {
            "lex"
        } else {
            &self.order
        };
        // A limit that `main` sets would let an expected failure end the run.
        let flags = ["--reporter=xml", "--durations=yes", "--abortx=-1"];
        invocation.args.extend(flags.map(Into::into));
        invocation.args.push(format!("--order={order}").into());
        let specs = self.specs.selecting(tests);
        invocation.args.extend(specs.into_iter().map(Into::into));
    }

    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, _: Placement) {
        let selection = self.rerun_arguments(test);
        invocation
            .args
            .extend(selection.into_iter().map(Into::into));
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder + '_> {
        self.cases.decoder()
    }

    fn end_markers(&self) -> &[&str] {
        xml_reporter::END_MARKERS
    }

    fn list_only(&self, invocation: &mut Invocation) {
        self.version.list_only(invocation);
    }

    fn rerun_arguments(&self, test: &str) -> Vec<String> {
        self.rerun_together(&[test])
    }

    fn rerun_together(&self, tests: &[&str]) -> Vec<String> {
        self.specs.selecting(tests)
    }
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
        cause: match tags.contains("[!shouldfail]") {
            true => "it should have failed, and did not",
            false => "Catch2 failed it with no failed assertion, as --warn NoAssertions does",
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
