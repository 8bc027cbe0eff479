//! Drives an unmodified doctest program through its XML reporter.

use std::collections::BTreeSet;
use std::ffi::OsString;

use model::error::{Error, Result};
use model::outcome::Outcome;
use runner::framework::flags::{Argument, Arguments, Role};
use runner::framework::{ListedProgram, Lister, Program, ProgramKind, Selector, Test};
use runner::process::Invocation;

use super::arguments::{SYNTAX, chooses_cases, is_case_sensitive};
use super::filter::{Filters, differ_in_case};
use super::listing::{self, LISTING};
use super::selector::DoctestSelector;
use crate::xml_reporter::{self, CaseResult, Dialect, Tag, XmlAdapter};

/// The release from which a filter is known to take `\,` and `\\`.
const FIRST_WITH_ESCAPES: [u32; 3] = [2, 4, 9];
const WITH_SKIPPED: &str = "--dt-no-skip=true";

/// What the reporter needs, whatever `main` has set by default. A limit on
/// failures would let an expected one end the run.
const RUNNING: &[&str] = &[
    "--dt-reporters=xml",
    "--dt-quiet=false",
    "--dt-duration=true",
    "--dt-no-skipped-summary=true",
    "--dt-abort-after=-1",
];

static DIALECT: Dialect = Dialect {
    is_result,
    read_result,
    // It exits with 1 after any failure, as the protocol says.
    explains_status: |_, _| false,
};

pub struct Doctest;

impl ProgramKind for Doctest {
    fn signs(&self) -> &[&str] {
        // The first is all that a program holds if doctest is a shared library.
        &["_ZN7doctest6detail7regTest", "dt-subcase-filter-levels"]
    }

    fn arguments(&self, words: &[OsString]) -> Option<Arguments> {
        Some(SYNTAX.parse(words))
    }

    fn selector(&self) -> Option<&'static dyn Selector> {
        Some(&DoctestSelector)
    }

    fn list(&self, mut program: Program, lister: &Lister) -> Result<ListedProgram> {
        let arguments = SYNTAX.parse(&program.invocation.args).honoured()?;
        program.invocation.args = arguments.for_each_process();
        let selection = Selection::of(&program.invocation, &arguments, lister)?;
        let tests = selection.tests();
        let (all, running) = (set_of(&selection.all.names), set_of(&selection.running));

        let needs_case = differ_in_case(&all, &running) && !is_case_sensitive(&arguments);
        if needs_case && arguments.has_role(Role::Narrows) {
            let why = "some of its names differ only in letter case, so every filter must \
                       mind case; add --case-sensitive";
            return Err(Error::in_file(&program.invocation.program, why));
        }
        let has_escapes = selection.all.version[..] >= FIRST_WITH_ESCAPES[..];
        let mut filters = Filters::new(has_escapes, needs_case || is_case_sensitive(&arguments));
        filters
            .find_look_alikes(&all, &running)
            .map_err(|pair| pair.refusal(&program))?;

        // A range may end among cases of one name, which our filter cannot do.
        let mut cases = selection.running.clone();
        if lister.manifest.has_skip() || arguments.has("last") {
            cases = xml_reporter::check_filters(&program, &tests, &filters, lister, |filtered| {
                Ok(listing::cases(filtered, lister)?.names)
            })?;
        }
        let adapter = XmlAdapter {
            dialect: &DIALECT,
            filter: filters,
            running: RUNNING,
            listing: LISTING,
            order: arguments
                .value("order-by")
                .map(|order| format!("--dt-order-by={order}")),
            order_by_name: "--dt-order-by=name",
            namesakes: xml_reporter::namesakes(&cases),
        };
        Ok(ListedProgram::new(program, Box::new(adapter), tests))
    }
}

fn set_of(names: &[String]) -> BTreeSet<&str> {
    names.iter().map(String::as_str).collect()
}

/// What doctest itself makes of the user's arguments.
struct Selection {
    all: listing::CaseList,
    /// The cases that they select, with those that a decorator skips.
    selected: Vec<String>,
    running: Vec<String>,
}

impl Selection {
    fn of(plain: &Invocation, arguments: &Arguments, lister: &Lister) -> Result<Self> {
        let list = |is_wanted: fn(&Argument) -> bool, more: &[&str]| {
            let mut invocation = plain.clone();
            invocation.args = arguments.words(is_wanted);
            listing::cases(invocation.with_args(more), lister)
        };
        let of_the_user = |argument: &Argument| {
            chooses_cases(argument)
                || argument.role == Role::Kept
                || matches!(argument.name, "case-sensitive" | "order-by")
        };
        let all = list(|argument| argument.role == Role::Kept, &[WITH_SKIPPED])?;
        let is_filtered = arguments.all.iter().any(chooses_cases);
        let running = if all.skips_none && !is_filtered {
            all.names.clone()
        } else {
            list(of_the_user, &[])?.names
        };
        let selected = if !is_filtered {
            all.names.clone()
        } else if all.skips_none || arguments.has("last") {
            // Skipped cases have no number in a range.
            running.clone()
        } else {
            list(of_the_user, &[WITH_SKIPPED])?.names
        };
        Ok(Self {
            all,
            selected,
            running,
        })
    }

    fn tests(&self) -> Vec<Test> {
        let (selected, running) = (set_of(&self.selected), set_of(&self.running));
        let test = |name: &String| {
            let is_selected = selected.contains(name.as_str());
            let is_skipped = is_selected && !running.contains(name.as_str());
            Test {
                selected: is_selected,
                ignored: is_skipped.then(|| "it has the decorator `skip`".into()),
                ..Test::new(name)
            }
        };
        self.all.names.iter().map(test).collect()
    }
}

/// The totals of the run have the same element, without these attributes.
fn is_result(tag: Tag) -> bool {
    let has = |key| tag.attribute(key).is_some();
    tag.name == "OverallResultsAsserts" && (has("duration") || has("test_case_success"))
}

fn read_result(start: Tag, result: Tag, has_thrown: bool) -> CaseResult {
    let seconds: Option<f64> = result.number("duration");
    let is_late = seconds
        .zip(start.number("timeout"))
        .is_some_and(|(took, limit)| took > limit);
    let failures: u64 = result.number("failures").unwrap_or(0);
    let expected_failures: Option<u64> = result.number("expected_failures");
    let has_failure = failures > 0 || has_thrown || is_late;
    let has_passed = match result.attribute("test_case_success") {
        Some(success) => success == "true",
        // Older releases give only the facts that doctest decides by.
        None if start.is_true("should_fail") => has_failure,
        None if has_failure && start.is_true("may_fail") => true,
        None => expected_failures.map_or(!has_failure, |expected| expected == failures),
    };
    CaseResult {
        outcome: if has_passed {
            Outcome::Pass
        } else {
            Outcome::Fail
        },
        seconds,
        cause: match expected_failures {
            _ if start.is_true("should_fail") => "it should have failed, and did not",
            _ if is_late => "it took longer than its decorator `timeout` allows",
            Some(_) => "it did not fail as often as its decorator `expected_failures` says",
            None => "doctest failed it with no failed assertion",
        },
    }
}
