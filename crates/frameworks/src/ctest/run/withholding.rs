//! Keeps withheld cases out of a test that runs whole.

use std::collections::HashSet;

use model::error::{Error, Result};
use model::manifest::Match;
use model::names::{Named, SuiteId};
use native::tripwire;
use runner::framework::{ListedProgram, Lister, Test};
use runner::process::Invocation;

use super::catalog::{Cases, Catalog, Unlisted};
use super::launch::{Launch, Reach, TestProgram};
use super::member::Member;
use super::naming::Naming;
use crate::running::filter;

/// What becomes of a whole test.
pub(super) enum WholeTest {
    Runs(Box<Invocation>),
    /// Every case of it is withheld.
    Empty,
    /// It is not started, for this reason.
    Missing(String),
}

type WithheldCases = Vec<(SuiteId, Vec<Test>)>;

pub(super) struct Withholding<'a, 'c> {
    pub lister: &'a Lister<'a>,
    pub naming: &'a Naming<'a>,
    pub catalog: &'a mut Catalog<'c>,
    pub project: &'a SuiteId,
    pub members: &'a [Member<'a>],
}

impl<'a> Withholding<'a, '_> {
    /// The whole of the test, and its withheld cases by their suites.
    pub(super) fn of_whole(
        &mut self,
        member: &'a Member,
        launch: &Launch,
    ) -> Result<(WholeTest, WithheldCases)> {
        let (mut invocation, mut records) = (launch.invocation.clone(), Vec::new());
        let (mut runs_a_case, mut exceptions) = (false, Vec::new());
        let is_hidden = matches!(launch.reach, Reach::Hidden(_));
        for (program, cases) in member.programs().iter().zip(&member.cases) {
            let cases = match cases {
                Ok(cases) => cases,
                Err(_) if !self.may_have_a_skip(member, program) => continue,
                Err(Unlisted::Unsafe(why)) => return Err(cannot_withhold(member, why)),
                Err(Unlisted::Failed(why)) => {
                    let why = format!("it was not started, as a case may be withheld: {why}");
                    return Ok((WholeTest::Missing(why), Vec::new()));
                }
            };
            let suite = self.naming.suite(member, cases);
            let mut tests = self.naming.tests(member, cases);
            // A script may select a case that the program leaves out by default.
            tests.retain(|test| is_hidden || test.ignored.is_none());
            let (withheld, kept) = self.divide(&suite, tests);
            runs_a_case |= !kept.is_empty();
            let namesakes = kept.iter().filter(|test| self.is_only_a_namesake(test));
            exceptions.extend(namesakes.map(|test| test.name.name.clone()));
            if withheld.is_empty() {
                continue;
            }
            if !kept.is_empty() && !is_hidden {
                invocation = self.narrowed(member, program, &kept, &withheld)?;
            }
            records.push((suite, withheld));
        }
        if !exceptions.is_empty() {
            invocation.set(tripwire::EXCEPT, exceptions.join("\n") + "\n");
        }
        let whole = match records.first() {
            Some(_) if !runs_a_case => WholeTest::Empty,
            Some((_, withheld)) if is_hidden => {
                let (case, front) = (withheld[0].name.name(), &member.declared.command[0]);
                let why = format!(
                    "`{case}` is to be skipped, and it is not known whether {front} would \
                     pass a filter on to the program"
                );
                return Err(cannot_withhold(member, &why));
            }
            _ => WholeTest::Runs(Box::new(invocation)),
        };
        Ok((whole, records))
    }

    /// The framework has checked its filters for the cases that are withheld by
    /// their own names. This does the same for those that only the name of a
    /// CTest test withholds.
    pub(super) fn check_opened(
        &mut self,
        member: &Member,
        cases: &Cases,
        listed: &ListedProgram,
    ) -> Result<()> {
        let runnable = listed.tests.iter().filter(|test| test.ignored.is_none());
        let (withheld, kept) = self.divide(listed.suite(), runnable.cloned().collect());
        let is_checked = |test: &Test| self.lister.withholds(&cases.suite, test.name.name());
        if kept.is_empty() || withheld.iter().all(is_checked) {
            return Ok(());
        }
        let program = TestProgram {
            invocation: cases.invocation.clone(),
            ..member.programs()[0].clone()
        };
        self.narrowed(member, &program, &kept, &withheld)?;
        Ok(())
    }

    /// Whether the skips that have this name are all for other programs of the project.
    fn is_only_a_namesake(&self, test: &Test) -> bool {
        let mut skips = self.lister.manifest.matching(&test.name);
        skips.retain(|found| self.lister.resolvers.withhold_by(found.index));
        let is_for = |found: &Match, member: &Member| {
            member
                .programs()
                .iter()
                .any(|program| found.entry.in_suite(&member.suite_of(program)))
        };
        !skips.is_empty()
            && skips
                .iter()
                .all(|found| self.members.iter().any(|member| is_for(found, member)))
    }

    /// Those that are withheld, and the rest.
    fn divide(&self, suite: &SuiteId, tests: Vec<Test>) -> (Vec<Test>, Vec<Test>) {
        let tests = tests.into_iter();
        tests.partition(|test| self.lister.withholds(suite, &test.name))
    }

    /// The program's invocation with a filter, once the program has shown that
    /// this very filter selects just the `kept` cases.
    fn narrowed(
        &mut self,
        member: &Member,
        program: &TestProgram,
        kept: &[Test],
        withheld: &[Test],
    ) -> Result<Invocation> {
        let mut invocation = program.invocation.clone();
        let (kept, withheld) = (names(kept), names(withheld));
        program.selector.narrow(&mut invocation, &kept, &withheld);

        let honourable = program.kind.honourable(&invocation);
        let answer = match self.catalog.ask_about(program, &honourable) {
            Ok(answer) => answer,
            Err(Unlisted::Unsafe(why) | Unlisted::Failed(why)) => {
                return Err(cannot_withhold(member, &why));
            }
        };
        let mut selected = answer.tests;
        // The program may have further cases, which other CTest tests run.
        let ours: HashSet<&str> = kept.iter().chain(&withheld).copied().collect();
        selected.retain(|test| ours.contains(test.name.name()));
        match filter::mismatch(&kept, &names(&selected)) {
            None => Ok(invocation),
            Some(mismatch) => Err(cannot_withhold(
                member,
                &format!("a filter without `{}` {mismatch}", withheld[0]),
            )),
        }
    }

    /// Whether some skip of this machine could be meant for a case of the program.
    fn may_have_a_skip(&self, member: &Member, program: &TestProgram) -> bool {
        let mut suite = member.suite_of(program);
        suite.add_alias(&self.project.name);
        !self.lister.skips_in(&suite).is_empty()
    }
}

fn names(tests: &[Test]) -> Vec<&str> {
    tests.iter().map(|test| test.name.name()).collect()
}

fn cannot_withhold(member: &Member, why: &str) -> Error {
    let name = &member.declared.name;
    Error::Input(format!(
        "a withheld case could start in the CTest test `{name}`: {why}\n\
         To withhold all of that test, write \"{name}\" in the skip instead."
    ))
}
