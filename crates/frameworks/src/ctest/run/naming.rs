//! The suite and the spellings of each case, and what the manifest makes of a
//! CTest test's own name.

use std::collections::HashMap;

use model::manifest::{Entry, Pattern};
use model::names::{Named, SuiteId};
use runner::framework::{Lister, Test};

use super::catalog::Cases;
use super::member::Member;

/// How a CTest test holds a case. If two tests run one case, the earlier variant
/// keeps the program's suite, and the other gets `program/ctest-name`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holding {
    /// Its arguments name just this case, as those of a discovered test do.
    Named,
    /// It runs its cases without naming one, and each is judged by itself.
    AmongOthers,
    /// It is judged as a whole.
    Whole,
}

struct Holder<'m> {
    holding: Holding,
    number: usize,
    name: &'m str,
}

pub(super) struct Naming<'m> {
    lister: &'m Lister<'m>,
    /// With the name that `--suite` gives it.
    project: SuiteId,
    /// By the names of the program and the case.
    holders: HashMap<(&'m str, &'m str), Vec<Holder<'m>>>,
}

impl<'m> Naming<'m> {
    pub(super) fn new(members: &'m [Member], project: &SuiteId, lister: &'m Lister) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        for member in members {
            for cases in member.known_cases() {
                for test in &cases.tests {
                    let key = (cases.suite.name(), test.name.name());
                    holders.entry(key).or_default().push(Holder {
                        holding: holding(member, cases),
                        number: member.declared.number,
                        name: &member.declared.name,
                    });
                }
            }
        }
        Self {
            lister,
            project: lister.named(project),
            holders,
        }
    }

    fn holders_of<'s>(&'s self, cases: &'m Cases, test: &'m Test) -> &'s [Holder<'m>] {
        let holders = self.holders.get(&(cases.suite.name(), test.name.name()));
        holders.map_or(&[], Vec::as_slice)
    }

    /// The program's suite, or `program/ctest-name` where another CTest test
    /// runs one of the same cases.
    pub(super) fn suite(&self, member: &Member, cases: &'m Cases) -> SuiteId {
        let (holding, number) = (holding(member, cases), member.declared.number);
        let is_rival = |other: &Holder| match holding {
            // The first keeps the suite, so that discovered cases share a process.
            Holding::Named => other.holding == holding && other.number < number,
            _ => other.holding <= holding && other.number != number,
        };
        let mut holders = cases
            .tests
            .iter()
            .flat_map(|test| self.holders_of(cases, test));
        let mut suite = cases.suite.clone();
        let qualified = format!("{}/{}", suite.name, member.declared.unique_name());
        if holders.any(is_rival) {
            let program = std::mem::replace(&mut suite.name, qualified);
            suite.add_alias(program);
        } else if holding != Holding::Named {
            suite.add_alias(qualified);
        }
        suite
    }

    /// The cases, also matched by the CTest tests that stand for them.
    pub(super) fn tests(&self, member: &Member, cases: &'m Cases) -> Vec<Test> {
        let ctest_name = member.name();
        let takes_ctest_name = cases.tests.len() == 1 || self.is_in_manifest(&ctest_name);
        let mut tests = cases.tests.clone();
        for (test, listed) in tests.iter_mut().zip(&cases.tests) {
            test.name.held_by.push(ctest_name.name.clone());
            for spelling in ctest_name.spellings().filter(|_| takes_ctest_name) {
                test.name.add_alias(spelling);
            }
            for holder in self.holders_of(cases, listed) {
                if holder.holding == Holding::Named && holding(member, cases) != Holding::Named {
                    test.name.add_alias(holder.name);
                }
            }
        }
        tests
    }

    /// Whether some pattern needs this name to reach the cases.
    fn is_in_manifest(&self, name: &impl Named) -> bool {
        let manifest = self.lister.manifest;
        let matches = |pattern: &Pattern| {
            !pattern.is_everything() && name.spellings().any(|spelling| pattern.matches(spelling))
        };
        let entries = manifest.matching(name);
        let mut needs = manifest.needs.iter().flat_map(|need| need.test.values());
        entries.iter().any(|found| matches(&found.pattern.value)) || needs.any(matches)
    }

    /// Whether an entry expects an outcome of the CTest test itself. This does
    /// not depend on the device, so that a test has one name on all of them.
    pub(super) fn is_expected_whole(&self, member: &Member) -> bool {
        let only_skips = |entry: &Entry| {
            entry.has_skip() && !entry.outcomes().any(|(_, outcomes)| outcomes.has_failure())
        };
        let entries = self
            .lister
            .manifest
            .matching_in(&self.project, &member.name());
        entries.iter().any(|found| !only_skips(found.entry))
    }
}

fn holding(member: &Member, cases: &Cases) -> Holding {
    match (member.may_open, cases.is_named_case) {
        (true, true) => Holding::Named,
        (true, false) => Holding::AmongOthers,
        (false, _) => Holding::Whole,
    }
}
