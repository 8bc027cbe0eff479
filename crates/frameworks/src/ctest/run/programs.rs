//! Turns a project's tests into the programs that the runner starts.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use model::error::Result;
use model::names::{SuiteId, program_name};
use model::outcome::{Attempt, Outcome};
use runner::framework::{ListedProgram, Lister, Program, Recogniser, Role, Test};
use runner::process::Invocation;

use super::arguments::seconds;
use super::catalog::{Cases, InvocationKey};
use super::declared::{Declared, Properties};
use super::launch::TestProgram;
use super::member::{Member, MemberBuilder, withheld_in};
use super::naming::Naming;
use super::order::{self, Constraints, Unit};
use super::project::Project;
use super::regex;
use super::whole::Whole;
use super::withholding::{WholeTest, Withholding};

pub(super) fn of(
    project: &Project,
    recogniser: &Recogniser,
    lister: &Lister,
) -> Result<Vec<ListedProgram>> {
    let mut maker = MemberBuilder::new(project, recogniser, lister);
    let (members, unrelated) = members(project, &mut maker, lister);
    let naming = Naming::new(&members, &project.suite, lister);
    let mut builder = Builder {
        project,
        default_limit: default_limit(project, lister),
        awaited: awaited(&project.selected),
        withholding: Withholding {
            lister,
            naming: &naming,
            members: &members,
            catalog: &mut maker.catalog,
            project: &project.suite,
        },
        units: Vec::new(),
        opened: Vec::new(),
        batches: HashMap::new(),
        unselected: HashMap::new(),
    };
    for member in &members {
        builder.add(member)?;
    }
    for test in unrelated {
        builder.leave_out(project.suite.clone(), vec![Test::new(test.unique_name())]);
    }
    order::link(builder.finish()?, lister)
}

/// Members for the selected tests, and for unselected ones that run the same
/// programs, since a case's suite depends on who else runs it. The second list
/// has the remaining tests.
fn members<'p>(
    project: &'p Project,
    maker: &mut MemberBuilder<'p>,
    lister: &Lister,
) -> (Vec<Member<'p>>, Vec<&'p Declared>) {
    let selected = project.selected.iter();
    let mut members: Vec<Member> = selected.map(|test| maker.unlisted(test, true)).collect();
    let programs = members.iter().flat_map(Member::programs);
    let names: HashSet<String> = programs.map(TestProgram::name).collect();
    let runs_one = |test: &&Declared| {
        let mut words = test.command.iter();
        words.any(|word| names.contains(program_name(word)))
    };
    let (siblings, unrelated): (Vec<_>, Vec<_>) = project.others.iter().partition(runs_one);
    members.extend(siblings.into_iter().map(|test| maker.unlisted(test, false)));

    let has_skip = lister.manifest.has_skip();
    for member in &mut members {
        // A listing runs `main`, which may be the very reason that a test is disabled.
        let is_off = member.declared.properties.disabled && !member.is_discovered();
        if !is_off && (member.may_open || has_skip) {
            maker.list(member);
        }
    }
    (members, unrelated)
}

/// The limit of a test without `TIMEOUT`, where it is not the manifest's.
fn default_limit(project: &Project, lister: &Lister) -> Option<Duration> {
    let settings = lister.manifest.run.as_ref();
    let manifest_has_one = settings.is_some_and(|run| run.timeout.is_some());
    let of_project = project.tree.timeout().filter(|_| !manifest_has_one);
    project.arguments.timeout.or(of_project)
}

/// The tests whose work others need. A cleanup waits for its users, but needs
/// nothing of them.
fn awaited(tests: &[Declared]) -> HashSet<&str> {
    let dependents = tests
        .iter()
        .filter(|test| test.properties.fixtures_cleanup.is_empty());
    let names = dependents.flat_map(|test| &test.properties.depends);
    names.map(String::as_str).collect()
}

/// What the named cases of one process have in common.
#[derive(PartialEq, Eq, Hash)]
struct BatchKey<'p> {
    suite: SuiteId,
    adapter: *const (),
    start: InvocationKey,
    constraints: Constraints<'p>,
}

struct Builder<'a, 'c> {
    project: &'a Project,
    default_limit: Option<Duration>,
    awaited: HashSet<&'a str>,
    withholding: Withholding<'a, 'c>,
    units: Vec<Unit<'a>>,
    /// The index of each opened unit, with its first test.
    opened: Vec<(usize, &'a Member<'a>, &'a Cases)>,
    /// The indexes of the units that take further named cases.
    batches: HashMap<BatchKey<'a>, usize>,
    /// The indexes of the units that hold what the user did not select.
    unselected: HashMap<SuiteId, usize>,
}

impl<'a> Builder<'a, '_> {
    fn add(&mut self, member: &'a Member<'a>) -> Result<()> {
        let naming = self.withholding.naming;
        let opens = |cases: &&Cases| cases.is_named_case || !naming.is_expected_whole(member);
        match (member.open_cases().filter(opens), member.is_selected) {
            (Some(cases), true) => self.add_opened(member, cases),
            (None, true) => self.add_whole(member)?,
            (Some(cases), false) => {
                self.leave_out(naming.suite(member, cases), naming.tests(member, cases));
            }
            (None, false) => {
                let test = Test::new(member.declared.unique_name());
                self.leave_out(self.project.suite.clone(), vec![test]);
            }
        }
        Ok(())
    }

    fn add_opened(&mut self, member: &'a Member<'a>, cases: &'a Cases) {
        let naming = self.withholding.naming;
        let (suite, mut tests) = (naming.suite(member, cases), naming.tests(member, cases));
        for test in &mut tests {
            self.apply_properties(test, &member.declared.properties);
        }
        let mut index = self.units.len();
        if cases.is_named_case && !self.is_awaited(member) {
            let key = BatchKey {
                suite: suite.clone(),
                adapter: Rc::as_ptr(&cases.adapter).cast(),
                start: InvocationKey::of(&cases.invocation),
                constraints: Constraints::of(member, self.project),
            };
            index = *self.batches.entry(key).or_insert(index);
        }
        if let Some(unit) = self.units.get_mut(index) {
            unit.listed.tests.append(&mut tests);
            return unit.declared.push(member.declared);
        }
        let mut listed = self.program(suite, cases.invocation.clone(), tests);
        listed.adapter = cases.adapter.clone();
        listed.is_selected_by_us = !cases.is_named_case;
        let program = &member.programs()[0];
        listed.junit = program.kind.junit(&program.invocation);
        let has_slots = self.withholding.lister.manifest.slots().is_some();
        let schedule = &mut self.push(member, listed).schedule;
        schedule.isolates_tests = cases.is_named_case;
        // Under CTest its cases never run at once, and they may count on that.
        if !cases.is_named_case && !has_slots {
            schedule.locks.push(format!("cases of {index}"));
        }
        self.opened.push((index, member, cases));
    }

    fn add_whole(&mut self, member: &'a Member<'a>) -> Result<()> {
        let properties = &member.declared.properties;
        let withheld_in = withheld_in(member, &self.project.suite, self.withholding.lister);
        let never_starts = properties.disabled || withheld_in.is_some();
        let (whole, withheld) = match &member.launch {
            Err(why) => (WholeTest::Missing(why.clone()), Vec::new()),
            Ok(launch) if never_starts => (
                WholeTest::Runs(Box::new(launch.invocation.clone())),
                Vec::new(),
            ),
            Ok(launch) => self.withholding.of_whole(member, launch)?,
        };
        for (suite, mut tests) in withheld {
            for test in &mut tests {
                test.result = Some(Box::new(Attempt::new(Outcome::Withheld, "")));
            }
            let listed = self.program(suite, Self::as_declared(member), tests);
            match whole {
                // They stand for the test, to those that wait for it.
                WholeTest::Empty => _ = self.push(member, listed),
                _ => self.push_unstarted(listed),
            }
        }
        let mut test = Test {
            name: member.name(),
            ..Test::new("")
        };
        self.apply_properties(&mut test, properties);
        let invocation = match whole {
            WholeTest::Empty => return Ok(()),
            WholeTest::Runs(invocation) => *invocation,
            WholeTest::Missing(why) => {
                test.result = Some(Box::new(Attempt::new(Outcome::Missing, why)));
                Self::as_declared(member)
            }
        };
        let suite = withheld_in.unwrap_or_else(|| self.project.suite.clone());
        let mut listed = self.program(suite, invocation, vec![test]);
        listed.adapter = Rc::new(Whole {
            properties: properties.clone(),
            selects_no_case: member.open_cases().is_none()
                && member.may_open
                && member.known_cases().any(|cases| cases.is_filtered_empty),
        });
        self.push(member, listed).schedule.isolates_tests = true;
        Ok(())
    }

    /// Counts tests that the user did not select, so that their suite is known
    /// to have run only in part.
    fn leave_out(&mut self, suite: SuiteId, mut tests: Vec<Test>) {
        for test in &mut tests {
            test.selected = false;
        }
        let next = self.units.len();
        let index = *self.unselected.entry(suite.clone()).or_insert(next);
        if index == next {
            self.push_unstarted(self.program(suite, Invocation::of("ctest"), Vec::new()));
        }
        self.units[index].listed.tests.append(&mut tests);
    }

    fn apply_properties(&self, test: &mut Test, properties: &Properties) {
        if properties.disabled {
            test.ignored = Some("disabled".into());
        }
        let after_match = properties.timeout_after_match.as_ref();
        let more = after_match.and_then(|after| seconds(after.timeout));
        let limit = match properties.timeout {
            // `TIMEOUT 0` lifts every limit.
            Some(limit) => seconds(limit).or(seconds(f64::MAX)),
            None => self.default_limit,
        };
        test.time_limit = limit.map(|limit| limit + more.unwrap_or_default());
    }

    fn is_awaited(&self, member: &Member) -> bool {
        self.awaited.contains(member.declared.name.as_str())
    }

    /// To show for a test that is not started.
    fn as_declared(member: &Member) -> Invocation {
        match &member.declared.command[..] {
            [] => Invocation::of(&member.declared.name),
            [program, arguments @ ..] => Invocation::of(program).with_args(arguments),
        }
    }

    /// With the adapter of a whole test that has no properties.
    fn program(&self, suite: SuiteId, invocation: Invocation, tests: Vec<Test>) -> ListedProgram {
        let program = Program {
            suite,
            invocation,
            rerun: self.project.rerun.clone(),
        };
        ListedProgram::new(program, Box::<Whole>::default(), tests)
    }

    fn push(&mut self, member: &Member<'a>, mut listed: ListedProgram) -> &mut ListedProgram {
        let launch = member.launch.as_ref();
        listed.schedule = Constraints::of(member, self.project).schedule();
        listed.schedule.has_own_ranks = launch.is_ok_and(|launch| launch.has_own_ranks);
        if member.declared.properties.is_fixture() {
            listed.schedule.role = Role::Fixture;
        } else if self.is_awaited(member) {
            listed.schedule.role = Role::Prerequisite;
        }
        let index = self.units.len();
        self.units.push(Unit {
            listed,
            declared: vec![member.declared],
        });
        &mut self.units[index].listed
    }

    fn push_unstarted(&mut self, listed: ListedProgram) {
        let declared = Vec::new();
        self.units.push(Unit { listed, declared });
    }

    fn finish(mut self) -> Result<Vec<Unit<'a>>> {
        for (index, member, cases) in self.opened {
            let listed = &self.units[index].listed;
            self.withholding.check_opened(member, cases, listed)?;
        }
        for unit in &mut self.units {
            select_by_ctest_names(unit);
        }
        Ok(self.units)
    }
}

/// Makes the command that reruns some tests select their CTest tests.
fn select_by_ctest_names(unit: &mut Unit) {
    let names: Vec<String> = unit.declared.iter().map(|test| test.name.clone()).collect();
    let tests = unit.listed.tests.iter().map(|test| test.name.name.clone());
    // Either each case has a CTest test, or one holds them all.
    let holders: HashMap<String, String> = tests.zip(names.iter().cycle().cloned()).collect();
    unit.listed.tool_selection = Some(Box::new(move |tests| {
        let names = tests.iter().filter_map(|test| holders.get(*test));
        let mut expressions: Vec<String> = names.map(|name| regex::exactly(name)).collect();
        expressions.dedup();
        vec!["-R".into(), expressions.join("|")]
    }));
}
