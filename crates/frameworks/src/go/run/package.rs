//! Lists the tests of one package's program, and starts some of them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::rc::Rc;

use model::capture::Capture;
use model::error::{Error, Result};
use model::manifest::{Entry, Manifest};
use model::names::SuiteId;
use model::outcome::{Attempt, Outcome};
use native::guard;
use runner::batch::{Decoder, Protocol};
use runner::environment::is_static;
use runner::framework::{Adapter, Feed, ListedProgram, Lister, Placement, Program, Test};
use runner::process::Invocation;
use tempfile::TempDir;

use super::filter::{self, Alternative, is_test};
use super::flags::Flags;
use super::skips::{self, Skip};
use crate::go::decoder::GoDecoder;
use crate::go::output::PROTOCOL;

/// The failed test of a package that cannot list its tests.
const WHOLE_PACKAGE: &str = "TestMain";
/// A test may derive its context from `t.Deadline()`.
const FAR_DEADLINE: &str = "-test.timeout=8760h";
const RUN: &str = "-test.run=";
/// Beyond this many bytes, compiling an expression costs more than a short test.
const QUICK_EXPRESSION: usize = 4000;
const SKIP: &str = "-test.skip=";

/// What the packages of one command have in common.
pub(super) struct Shared {
    /// It holds the programs, and is removed when the last of them is dropped.
    pub _build_folder: TempDir,
    /// `-args` and all that follows.
    pub for_program: Vec<String>,
}

/// One alternative of the user's `-run`.
struct Choice {
    /// The top-level tests that its first level matches.
    tests: HashSet<String>,
    /// Its further levels.
    below: Vec<String>,
}

struct Package {
    shared: Rc<Shared>,
    choices: Vec<Choice>,
    /// The subtests that the user or the manifest leaves out.
    skips: Vec<Skip>,
    /// How many top-level tests it has.
    size: usize,
    is_static: bool,
}

/// What a program answers to `-test.list`.
struct ListAnswer {
    names: Vec<String>,
    /// What it printed, if it failed before it listed any.
    failure: Option<String>,
}

/// Go stops reading flags at the first other argument, so ours come first.
fn add_flags(invocation: &mut Invocation, flags: &[&str]) {
    invocation
        .args
        .splice(0..0, flags.iter().map(OsString::from));
}

/// Asks the program for the top-level tests that this expression matches.
fn ask(program: &Program, expression: &str, lister: &Lister) -> Result<ListAnswer> {
    let expression = if expression.is_empty() {
        "."
    } else {
        expression
    };
    let mut invocation = program.invocation.clone();
    // If its `TestMain` loses the first flag, the second still starts nothing.
    add_flags(
        &mut invocation,
        &[&format!("-test.list={expression}"), "-test.run=^$"],
    );
    let parse = |printed: &str, status| {
        let mut seen = HashSet::new();
        let names = printed.lines().map(str::trim_end);
        let names = names.filter(|name| is_test(name) && seen.insert(*name));
        let names: Vec<String> = names.map(String::from).collect();
        let failure = (status != 0 && names.is_empty()).then(|| Capture::ends_of(printed.into()));
        Some(ListAnswer { names, failure })
    };
    let listed = lister.run_warily(&invocation, |_| false, parse)?;
    let is_users_fault = |output: &&str| {
        output.contains("testing: invalid regexp")
            || output.contains("flag provided but not defined")
    };
    match listed.failure.as_deref().filter(is_users_fault) {
        Some(output) => {
            let why = output.lines().next().unwrap_or_default();
            Err(Error::Input(format!("{}: {why}", program.suite.name)))
        }
        None => Ok(listed),
    }
}

pub(super) fn list(
    mut program: Program,
    flags: Flags,
    shared: &Rc<Shared>,
    lister: &Lister,
) -> Result<ListedProgram> {
    program.invocation.set(guard::EAGER, "1");
    let all = ask(&program, "", lister)?;
    let matching = |expression: &str| match expression {
        "" => Ok(all.names.iter().cloned().collect()),
        _ => ask(&program, expression, lister).map(|listed| HashSet::from_iter(listed.names)),
    };

    let mut choices = Vec::new();
    for mut below in filter::parse(&flags.run) {
        let tests = matching(&below.remove(0))?;
        choices.push(Choice { tests, below });
    }
    let withheld = skips::withheld(lister, &program.suite, &all.names)?;
    let (mut skips, mut left_out) = (withheld.skips, HashSet::new());
    for levels in filter::parse(&flags.skip) {
        match &levels[..] {
            _ if flags.skip.is_empty() => {}
            [top] => left_out.extend(matching(top)?),
            _ => skips.push(Skip { top: None, levels }),
        }
    }

    let failing = parents_of_expected_failures(lister.manifest, &program.suite);
    let is_selected = |name: &String| {
        !left_out.contains(name) && choices.iter().any(|choice| choice.tests.contains(name))
    };
    let top_level = all.names.iter().map(|name| {
        let mut test = Test {
            selected: is_selected(name),
            time_limit: flags.timeout,
            runs_alone: skips.iter().any(|skip| skip.top.as_ref() == Some(name)),
            has_failing_subtest: failing.contains(name.as_str()),
            ..Test::new(name).held_by([WHOLE_PACKAGE])
        };
        for (_, subtest) in withheld.subtests.iter().filter(|(top, _)| top == name) {
            test.name.add_alias(subtest);
        }
        test
    });
    let broken = all
        .failure
        .as_deref()
        .map(|output| known(WHOLE_PACKAGE, Attempt::new(Outcome::Fail, output.trim())));
    let idle = (all.names.is_empty() && all.failure.is_none()).then(|| Test {
        ignored: Some("it listed no test; its TestMain may return before `m.Run()`".into()),
        ..Test::new(WHOLE_PACKAGE)
    });
    let tests = top_level.chain(broken).chain(idle).collect();

    // Subtests are not listed, so a filter on them leaves an unknown number out.
    let is_partly_listed = choices.iter().any(|choice| !choice.below.is_empty())
        || filter::parse(&flags.skip)
            .iter()
            .any(|levels| levels.len() > 1);
    let package = Package {
        shared: Rc::clone(shared),
        choices,
        skips,
        size: all.names.len(),
        is_static: is_static(&program.invocation),
    };
    Ok(ListedProgram {
        is_partly_listed,
        ..ListedProgram::new(program, Box::new(package), tests)
    })
}

/// `TestCopy`, where an entry expects `TestCopy/large` to fail.
fn parents_of_expected_failures<'m>(manifest: &'m Manifest, suite: &SuiteId) -> HashSet<&'m str> {
    let expects_failure = |entry: &&Entry| {
        entry.in_suite(suite) && entry.outcomes().any(|(_, all)| all.has(Outcome::Fail))
    };
    let patterns = manifest
        .entries
        .iter()
        .filter(expects_failure)
        .flat_map(|entry| entry.test.values());
    patterns
        .filter_map(|pattern| Some(pattern.as_str().split_once('/')?.0))
        .collect()
}

/// A test that is not started, since its result is known.
fn known(name: &str, result: Attempt) -> Test {
    Test {
        result: Some(Box::new(result)),
        ..Test::new(name)
    }
}

impl Package {
    /// Makes the invocation run these top-level tests, one at a time, and with
    /// no time limit of Go's to speak of.
    fn choose(&self, invocation: &mut Invocation, tests: &[&str], verbosity: &str) {
        let mut alternatives = Vec::new();
        for choice in &self.choices {
            let chosen: Vec<&str> = tests
                .iter()
                .copied()
                .filter(|test| choice.tests.contains(*test))
                .collect();
            if !chosen.is_empty() {
                let top = if chosen.len() == self.size && self.size > 1 {
                    ".".into()
                } else {
                    filter::one_of(chosen)
                };
                alternatives.push([vec![top], choice.below.clone()].concat());
            }
        }
        let run = format!("{RUN}{}", filter::join(&alternatives));
        let skip = format!("{SKIP}{}", filter::join_skips(self.skips_for(tests)));
        add_flags(
            invocation,
            &[&skip, &run, verbosity, "-test.parallel=1", FAR_DEADLINE],
        );
    }

    /// Go keeps one compiled expression, so with a skip it compiles both again for each test.
    fn skips_for(&self, tests: &[&str]) -> Vec<Alternative> {
        let concerns_them = |skip: &&Skip| {
            skip.top
                .as_ref()
                .is_none_or(|top| tests.contains(&top.as_str()))
        };
        self.skips
            .iter()
            .filter(concerns_them)
            .map(|skip| skip.levels.clone())
            .collect()
    }
}

impl Adapter for Package {
    fn protocol(&self) -> Protocol {
        PROTOCOL
    }

    fn feed(&self, _: bool) -> Feed {
        let always_skips = self.skips.iter().any(|skip| skip.top.is_none());
        let room = if always_skips {
            QUICK_EXPRESSION
        } else {
            Feed::ONE_ARGUMENT_BYTES
        };
        Feed::Arguments(room / self.choices.len())
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: Placement) {
        self.choose(invocation, tests, "-test.v=test2json");
    }

    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, _: Placement) {
        self.choose(invocation, &[test], "-test.v");
    }

    fn skip_subtests(&self, invocation: &mut Invocation, subtests: &[&str]) {
        let Some((top, _)) = subtests.first().and_then(|name| name.split_once('/')) else {
            return;
        };
        let mut replace = |flag: &str, value: &str| {
            let mut words = invocation.args.iter_mut();
            if let Some(word) = words.find(|word| word.to_string_lossy().starts_with(flag)) {
                *word = format!("{flag}{value}").into();
            }
        };
        let others = self.skips_for(&[top]);
        let is_plain =
            others.is_empty() && self.choices.iter().all(|choice| choice.below.is_empty());
        let skips = filter::join_skips([others, filter::exactly(subtests)].concat());
        match filter::for_both_levels(top, subtests)
            .filter(|_| is_plain && skips.len() > QUICK_EXPRESSION)
        {
            Some(expression) => {
                replace(RUN, &expression);
                replace(SKIP, &format!("{expression}/{expression}"));
            }
            None => replace(SKIP, &skips),
        }
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder> {
        Box::<GoDecoder>::default()
    }

    fn can_load_driver(&self) -> bool {
        !self.is_static
    }

    fn list_only(&self, invocation: &mut Invocation) {
        add_flags(invocation, &["-test.list=.", "-test.run=^$"]);
    }

    fn rerun_arguments(&self, tests: &[&str]) -> Vec<String> {
        let run = format!("-run={}", filter::join(&filter::exactly(tests)));
        [vec![run], self.shared.for_program.clone()].concat()
    }
}
