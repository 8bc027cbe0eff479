//! Drives an unmodified doctest program through its XML reporter.

use std::collections::BTreeSet;
use std::ffi::OsString;

use model::error::{Error, Result};
use model::outcome::Outcome;
use runner::batch::Protocol;
use runner::console::Style;
use runner::framework::{
    Adapter, Decoder, Feed, ListedProgram, Lister, Placement, Preferences, Program, ProgramKind,
    Selector, Test,
};
use runner::process::Invocation;

use super::arguments::{Arguments, Role};
use super::filter::{Filters, Inseparable, differ_in_case};
use super::listing::{self, XML_REPORTER};
use super::selector::CommandLine;
use crate::xml_reporter::{self, CaseResult, Cases, Dialect, Tag};

/// The release from which a filter is known to take `\,` and `\\`.
const FIRST_WITH_ESCAPES: [u32; 3] = [2, 4, 9];
const WITH_SKIPPED: &str = "--dt-no-skip=true";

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

    fn preferences(&self, program: &Program, style: Style) -> Result<Preferences> {
        let arguments = Arguments::parse(&program.invocation.args).honoured()?;
        Ok(Preferences {
            filters: as_text(arguments.words(|role| role.selects() || role == Role::Subcase)),
            most_failures: (arguments.value(Role::Abort) == Some("1")).then_some(1),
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
        let selection = Selection::of(&program.invocation, &arguments, lister)?;
        let tests = selection.tests();
        let (all, running) = (set_of(&selection.all.names), set_of(&selection.running));

        let needs_case = differ_in_case(&all, &running) && !arguments.is_case_sensitive();
        if needs_case && (arguments.has(Role::Subcase) || arguments.has(Role::Place)) {
            let why = "some of its names differ only in letter case, so every filter must \
                       mind case; add --case-sensitive";
            return Err(Error::in_file(&program.invocation.program, why));
        }
        let has_escapes = selection.all.version[..] >= FIRST_WITH_ESCAPES[..];
        let mut filters = Filters::new(has_escapes, needs_case || arguments.is_case_sensitive());
        filters
            .find_look_alikes(&all, &running)
            .map_err(|Inseparable(name, other)| xml_reporter::inseparable(&program, name, other))?;

        // A range may end among cases of one name, which our filter cannot do.
        let mut cases = selection.running.clone();
        if lister.manifest.has_skip() || arguments.has(Role::Range) {
            cases = xml_reporter::check_filters(&program, &tests, lister, |tests| {
                let filtered = program
                    .invocation
                    .clone()
                    .with_args(filters.selecting(tests));
                Ok(listing::cases(filtered, lister)?.names)
            })?;
        }
        let adapter = Listed {
            order: arguments.value(Role::Order).map(String::from),
            cases: Cases::new(&DIALECT, cases.iter().map(String::as_str)),
            filters,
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

fn set_of(names: &[String]) -> BTreeSet<&str> {
    names.iter().map(String::as_str).collect()
}

/// What doctest itself makes of the user's arguments.
struct Selection {
    all: listing::Listed,
    /// The cases that they select, with those that a decorator skips.
    selected: Vec<String>,
    running: Vec<String>,
}

impl Selection {
    fn of(plain: &Invocation, arguments: &Arguments, lister: &Lister) -> Result<Self> {
        let list = |is_wanted: fn(Role) -> bool, more: &[&str]| {
            let mut invocation = plain.clone();
            invocation.args = arguments.words(is_wanted);
            listing::cases(invocation.with_args(more), lister)
        };
        let of_the_user = |role: Role| {
            role.selects() || matches!(role, Role::Kept | Role::CaseSensitive | Role::Order)
        };
        let all = list(|role| role == Role::Kept, &[WITH_SKIPPED])?;
        let is_filtered = !arguments.words(Role::selects).is_empty();
        let running = match all.skips_none && !is_filtered {
            true => all.names.clone(),
            false => list(of_the_user, &[])?.names,
        };
        let selected = match is_filtered {
            false => all.names.clone(),
            // Skipped cases have no number in a range.
            true if all.skips_none || arguments.has(Role::Range) => running.clone(),
            true => list(of_the_user, &[WITH_SKIPPED])?.names,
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

struct Listed {
    order: Option<String>,
    filters: Filters,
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
        // A limit that `main` sets would let an expected failure end the run.
        let flags = [
            "--dt-duration=true",
            "--dt-no-skipped-summary=true",
            "--dt-abort-after=-1",
        ];
        let mut words: Vec<String> = XML_REPORTER
            .iter()
            .chain(&flags)
            .map(|&flag| flag.into())
            .collect();
        let order = match self.cases.has_namesakes(tests) {
            true => Some("name"),
            false => self.order.as_deref(),
        };
        words.extend(order.map(|order| format!("--dt-order-by={order}")));
        words.extend(self.filters.selecting(tests));
        invocation.args.extend(words.into_iter().map(Into::into));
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
        listing::list_only(invocation);
    }

    fn rerun_arguments(&self, test: &str) -> Vec<String> {
        self.rerun_together(&[test])
    }

    fn rerun_together(&self, tests: &[&str]) -> Vec<String> {
        self.filters.selecting(tests)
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
