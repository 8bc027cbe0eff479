//! All of a project's tests and cases. A `skip` that matches one of them is
//! accounted for, though the user's selection does not run it.

use model::names::{SuiteId, TestName};
use runner::framework::{LeftOut, Lister, Recogniser};

use super::member::{Member, MemberBuilder};
use super::naming::Naming;
use super::project::Project;

pub(super) struct RestOfProject {
    pub project: Project,
    pub recogniser: Recogniser,
}

impl RestOfProject {
    /// The selected tests are among them, as not all of their cases were listed.
    fn members<'a>(&'a self, maker: &mut MemberBuilder<'a>) -> Vec<Member<'a>> {
        let all = self.project.selected.iter().chain(&self.project.others);
        all.map(|test| maker.unlisted(test, false)).collect()
    }
}

impl LeftOut for RestOfProject {
    fn suites(&self, lister: &Lister) -> Vec<SuiteId> {
        let mut suites = vec![self.project.suite.clone()];
        let mut maker = MemberBuilder::new(&self.project, &self.recogniser, lister);
        for member in self.members(&mut maker) {
            for program in member.programs() {
                suites.push(member.suite_of(program));
            }
        }
        suites
    }

    fn tests(&self, lister: &Lister) -> Vec<(SuiteId, TestName)> {
        let mut maker = MemberBuilder::new(&self.project, &self.recogniser, lister);
        let mut members = self.members(&mut maker);
        members.iter_mut().for_each(|member| maker.list(member));
        let naming = Naming::new(&members, &self.project.suite, lister);
        let mut known = Vec::new();
        for member in &members {
            known.push((self.project.suite.clone(), member.name()));
            for cases in member.known_cases() {
                let suite = naming.suite(member, cases);
                let tests = naming.tests(member, cases).into_iter();
                known.extend(tests.map(|test| (suite.clone(), test.name)));
            }
        }
        known
    }
}
