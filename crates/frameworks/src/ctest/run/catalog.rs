//! The cases that each test selects. A program is listed once, however many
//! tests test discovery has made of it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use model::error::Error;
use model::names::{SuiteId, program_name};
use runner::framework::{Adapter, ListedProgram, Lister, Program, Test};
use runner::process::Invocation;

use super::launch::TestProgram;

/// What a test's arguments select in its program.
pub(super) struct Cases {
    /// The program's suite, which is also matched as the project.
    pub suite: SuiteId,
    /// What the adapter adds its own selection to.
    pub invocation: Invocation,
    pub adapter: Rc<dyn Adapter>,
    pub tests: Vec<Test>,
    /// The arguments name one case, as those of a discovered test do.
    pub is_named_case: bool,
    /// They select nothing, though the program has cases.
    pub is_filtered_empty: bool,
}

/// Why a program's cases are not known.
#[derive(Clone, Debug)]
pub(super) enum Unlisted {
    /// It cannot be trusted to leave out a case.
    Unsafe(String),
    /// It failed when it was asked.
    Failed(String),
}

/// An invocation, as a key.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct InvocationKey {
    words: Vec<OsString>,
    folder: Option<PathBuf>,
    variables: BTreeMap<OsString, Option<OsString>>,
}

impl InvocationKey {
    pub(super) fn of(invocation: &Invocation) -> Self {
        Self {
            words: invocation.words().map(OsString::from).collect(),
            folder: invocation.folder.clone(),
            variables: invocation.env.clone(),
        }
    }
}

/// One answer of a program.
struct Answer {
    asked: Invocation,
    listed: ListedProgram,
    indexes: HashMap<String, usize>,
}

pub(super) struct Catalog<'a> {
    lister: &'a Lister<'a>,
    project: &'a SuiteId,
    answers: HashMap<InvocationKey, Result<Rc<Answer>, Unlisted>>,
    /// By file and arguments. Named cases are looked for here first, whatever
    /// their launcher, folder and environment.
    shared: HashMap<(Option<PathBuf>, Vec<OsString>), Rc<Answer>>,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(lister: &'a Lister<'a>, project: &'a SuiteId) -> Self {
        Self {
            lister,
            project,
            answers: HashMap::new(),
            shared: HashMap::new(),
        }
    }

    pub(super) fn cases(&mut self, program: &TestProgram) -> Result<Cases, Unlisted> {
        let invocation = program.kind.honourable(&program.invocation);
        let named = program.selector.one_case(&invocation.args);
        let is_named_case = named.is_some();
        if let Some((name, args)) = named {
            let unfiltered = Invocation {
                args,
                ..invocation.clone()
            };
            if let Some(cases) = self.named_case(program, &unfiltered, &name)? {
                return Ok(cases);
            }
        }
        let mut cases = self.ask_about(program, &invocation)?;
        cases.is_named_case = is_named_case && cases.tests.len() == 1;
        Ok(cases)
    }

    /// What the program itself says that `invocation` selects.
    pub(super) fn ask_about(
        &mut self,
        program: &TestProgram,
        invocation: &Invocation,
    ) -> Result<Cases, Unlisted> {
        let answer = self.ask(program, invocation)?;
        let tests = answer.listed.selected().cloned().collect();
        Ok(answer.cases(invocation, tests))
    }

    /// `None` if the program would not run this case unless it is named.
    fn named_case(
        &mut self,
        program: &TestProgram,
        unfiltered: &Invocation,
        name: &str,
    ) -> Result<Option<Cases>, Unlisted> {
        let file = unfiltered.resolve(&unfiltered.program);
        let key = (file, unfiltered.args.clone());
        let known = self.shared.get(&key);
        if let Some(cases) = known.and_then(|answer| answer.case(unfiltered, name)) {
            return Ok(Some(cases));
        }
        let answer = self.ask(program, unfiltered)?;
        self.shared.entry(key).or_insert(answer.clone());
        Ok(answer.case(unfiltered, name))
    }

    fn ask(
        &mut self,
        program: &TestProgram,
        invocation: &Invocation,
    ) -> Result<Rc<Answer>, Unlisted> {
        let (lister, project) = (self.lister, self.project);
        let list = || {
            let mut suite = SuiteId::new(program_name(&invocation.program.to_string_lossy()));
            suite.add_alias(&project.name);
            let asked = Program {
                suite,
                invocation: invocation.clone(),
                rerun: Vec::new(),
            };
            match program.kind.list_once(asked, lister) {
                Ok(listed) => Ok(Rc::new(Answer::new(invocation, listed))),
                Err(Error::Environment(why)) => Err(Unlisted::Failed(why)),
                Err(refusal) => Err(Unlisted::Unsafe(refusal.to_string())),
            }
        };
        let answer = self.answers.entry(InvocationKey::of(invocation));
        answer.or_insert_with(list).clone()
    }
}

impl Answer {
    fn new(asked: &Invocation, listed: ListedProgram) -> Self {
        let names = listed.tests.iter().map(|test| test.name.name.clone());
        Self {
            asked: asked.clone(),
            indexes: names.zip(0..).collect(),
            listed,
        }
    }

    fn case(&self, invocation: &Invocation, name: &str) -> Option<Cases> {
        let test = &self.listed.tests[*self.indexes.get(name)?];
        (test.selected && test.ignored.is_none()).then(|| Cases {
            is_named_case: true,
            ..self.cases(invocation, vec![test.clone()])
        })
    }

    /// Listing removes the user's filter from the arguments, and unsets variables
    /// such as `GTEST_FILTER`. `invocation` gets the same changes.
    fn cases(&self, invocation: &Invocation, tests: Vec<Test>) -> Cases {
        let plain = &self.listed.program.invocation;
        let mut invocation = Invocation {
            args: plain.args.clone(),
            ..invocation.clone()
        };
        for (name, value) in &plain.env {
            if self.asked.env.get(name) != Some(value) {
                invocation.env.insert(name.clone(), value.clone());
            }
        }
        Cases {
            suite: self.listed.suite().clone(),
            invocation,
            adapter: self.listed.adapter.clone(),
            is_filtered_empty: tests.is_empty() && !self.listed.tests.is_empty(),
            is_named_case: false,
            tests,
        }
    }
}
