//! One CTest test, with all that it takes to start it and what is known of its
//! cases.

use model::names::{SuiteId, TestName};
use runner::console::Style;
use runner::framework::{Lister, Program, Recogniser, Selector};

use super::catalog::{Cases, Catalog, InvocationKey, Unlisted};
use super::declared::{Declared, Properties};
use super::launch::{Launch, Launches, Reach, TestProgram};
use super::project::Project;
use super::resources::{self, Allocation};
use super::variables;

const NO_EXECUTABLE: &str = "CTest finds no executable for it. Build it before the run; \
                             with several configurations, name one with -C";

pub(super) struct Member<'p> {
    pub declared: &'p Declared,
    pub is_selected: bool,
    /// The error says why it cannot be started.
    pub launch: Result<Launch, String>,
    pub allocation: Allocation,
    /// Its command and properties allow its cases to be judged one by one.
    pub may_open: bool,
    /// One for each of its programs, if they were listed.
    pub cases: Vec<Result<Cases, Unlisted>>,
}

impl Member<'_> {
    /// Its name as a whole test.
    pub(super) fn name(&self) -> TestName {
        let mut name = TestName::new(self.declared.unique_name());
        name.add_alias(&self.declared.name);
        name
    }

    /// The suite of one of its programs, which is also matched as `program/ctest-name`.
    pub(super) fn suite_of(&self, program: &TestProgram) -> SuiteId {
        let mut suite = SuiteId::new(program.name());
        suite.add_alias(format!("{}/{}", suite.name, self.declared.unique_name()));
        suite
    }

    pub(super) fn programs(&self) -> &[TestProgram] {
        let launch = self.launch.as_ref();
        launch.map_or(&[], |launch| launch.reach.programs())
    }

    pub(super) fn is_discovered(&self) -> bool {
        self.programs().iter().any(TestProgram::names_one_case)
    }

    /// The cases of those of its programs that were listed.
    pub(super) fn known_cases(&self) -> impl Iterator<Item = &Cases> {
        self.cases.iter().flatten()
    }

    /// Its cases, if it may be opened and has any.
    pub(super) fn open_cases(&self) -> Option<&Cases> {
        let mut known = self.known_cases();
        known.find(|cases| self.may_open && !cases.tests.is_empty())
    }
}

/// Makes the members of one project.
pub(super) struct MemberBuilder<'a> {
    project: &'a Project,
    lister: &'a Lister<'a>,
    cards: usize,
    launches: Launches<'a>,
    pub catalog: Catalog<'a>,
}

impl<'a> MemberBuilder<'a> {
    pub(super) fn new(
        project: &'a Project,
        recogniser: &'a Recogniser,
        lister: &'a Lister<'a>,
    ) -> Self {
        Self {
            project,
            lister,
            cards: lister.environment.machine.devices.len(),
            launches: Launches::new(recogniser, lister.manifest.wrappers()),
            catalog: Catalog::new(lister, &project.suite),
        }
    }

    /// Starts nothing.
    pub(super) fn unlisted(&mut self, declared: &'a Declared, is_selected: bool) -> Member<'a> {
        let mut allocation = Allocation::default();
        let launch = self.launch(declared, &mut allocation);
        let may_open = match launch.as_ref().map(|launch| &launch.reach) {
            Ok(Reach::Open(program)) => may_open(program, &declared.properties),
            _ => false,
        };
        Member {
            declared,
            is_selected,
            launch,
            allocation,
            may_open,
            cases: Vec::new(),
        }
    }

    /// A listing runs `main`, so a withheld test has none. But the build has listed
    /// the program of a discovered case already.
    pub(super) fn list(&mut self, member: &mut Member) {
        if !member.is_discovered()
            && withheld_in(member, &self.project.suite, self.lister).is_some()
        {
            return;
        }
        let programs = member.programs().iter();
        member.cases = programs
            .map(|program| self.catalog.cases(program))
            .collect();
    }

    fn launch(&mut self, test: &Declared, allocation: &mut Allocation) -> Result<Launch, String> {
        if test.command.is_empty() {
            return Err(NO_EXECUTABLE.into());
        }
        let mut base = self.project.base.clone();
        base.folder = Some(self.project.folder_of(test));
        variables::apply(&test.properties, &mut base)?;
        let (groups, spec) = (&test.properties.resource_groups, self.project.spec.as_ref());
        *allocation = resources::allocate(groups, spec, self.cards, &mut base)?;
        let mut launch = self.launches.of(&test.command, base);
        if launch.reach.programs().iter().all(only_lists) {
            launch.reach = Reach::Hidden(Vec::new());
        }
        Ok(launch)
    }
}

/// Whether its arguments ask for a listing, so that it runs no case.
fn only_lists(program: &TestProgram) -> bool {
    let asked = Program {
        suite: SuiteId::default(),
        invocation: program.invocation.clone(),
        rerun: Vec::new(),
    };
    let preferences = program.kind.preferences(&asked, Style::Lines);
    preferences.is_ok_and(|preferences| preferences.dry_run)
}

fn may_open(program: &TestProgram, properties: &Properties) -> bool {
    let honourable = program.kind.honourable(&program.invocation);
    InvocationKey::of(&honourable) == InvocationKey::of(&program.invocation)
        && !properties.is_fixture()
        && !judges_the_whole(properties, program.selector)
}

/// The properties that test discovery adds only pass on the framework's own skips.
fn judges_the_whole(properties: &Properties, selector: &dyn Selector) -> bool {
    let mut skip_expressions = properties.skip_regular_expression.iter();
    let skip_status = properties.skip_return_code;
    properties.will_fail
        || properties.timeout_after_match.is_some()
        || !properties.pass_regular_expression.is_empty()
        || !properties.fail_regular_expression.is_empty()
        || skip_expressions.any(|given| Some(given.as_str()) != selector.skip_expression())
        || (skip_status.is_some() && skip_status != selector.skip_status())
}

/// The suite in which a skip names the CTest test itself: its project's, or its program's.
pub(super) fn withheld_in(member: &Member, project: &SuiteId, lister: &Lister) -> Option<SuiteId> {
    let programs = member
        .programs()
        .iter()
        .map(|program| member.suite_of(program));
    let mut suites = std::iter::once(project.clone()).chain(programs);
    suites.find(|suite| lister.withholds(suite, &member.name()))
}
