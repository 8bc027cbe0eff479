//! A CMake project's tests, as the user's command selects them.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use model::error::Result;
use model::names::SuiteId;
use runner::framework::UserCommand;
use runner::process::Invocation;

use super::arguments::{Arguments, Jobs};
use super::declared::Declared;
use super::hooks;
use super::preset::Preset;
use super::resources::Spec;
use super::tree::{BuildTree, ask};

pub(super) struct Project {
    /// The suite of the tests that are kept whole.
    pub suite: SuiteId,
    pub arguments: Arguments,
    pub tree: BuildTree,
    /// The launcher and the environment that every test begins with.
    pub base: Invocation,
    pub spec: Option<Spec>,
    /// In the order in which they are to start.
    pub selected: Vec<Declared>,
    /// The rest of the build's tests.
    pub others: Vec<Declared>,
    /// What narrowed the run. Empty for a full run.
    pub filters: Vec<String>,
    /// The command that runs tests of this project again, before a selection.
    pub rerun: Vec<String>,
}

impl Project {
    pub(super) fn read(command: &UserCommand) -> Result<Self> {
        let ctest = &command.words[0];
        let mut arguments = Arguments::parse(&command.words[1..])?;
        let location = arguments.location();
        let here = arguments.test_dir.clone().unwrap_or(".".into());
        if arguments.preset.is_none() {
            // Before the listing, which would run them.
            hooks::refuse(&BuildTree::around(&here)?, ctest)?;
        }
        let call = Invocation::of(ctest).with_args(&location);
        let selected = ask(&call.with_args(&arguments.selection))?;

        let preset = match arguments.preset.clone() {
            Some(name) => Some(Preset::apply(&name, &mut arguments)?),
            None => None,
        };
        let tree = BuildTree::around(preset.as_ref().map_or(&here, |preset| &preset.build_folder))?;
        if preset.is_some() {
            hooks::refuse(&tree, ctest)?;
        }
        let base = base_invocation(command, &arguments, preset.as_ref());
        let level = base.var("CTEST_PARALLEL_LEVEL");
        let by_variable = level.and_then(|level| Jobs::parse(level.to_str()?));
        arguments.jobs = arguments.jobs.or(by_variable);

        let mut project = Self {
            suite: SuiteId::new(tree.project_name()),
            spec: read_spec(&arguments, &tree)?.or_else(|| generated_spec(&selected)),
            filters: filters(&arguments, &tree, preset.as_ref()),
            rerun: [&command.rerun, &command.words[..1], &location].concat(),
            others: Vec::new(),
            arguments,
            tree,
            base,
            selected,
        };
        let all = if project.filters.is_empty() {
            project.selected.clone()
        } else {
            ask(&project.unfiltered_call(ctest))?
        };
        project.compare_with(all);
        project.sort();
        Ok(project)
    }

    /// The call of CTest that selects every test of the build.
    fn unfiltered_call(&self, ctest: &str) -> Invocation {
        let mut call = self.base.without_launcher();
        call.program = ctest.into();
        call.args = vec!["--test-dir".into(), self.tree.top_of_tests().into()];
        let configuration = self.arguments.configuration.iter();
        call.with_args(configuration.flat_map(|name| ["-C", name]))
    }

    /// Finds the selected tests among `all`, so that no name depends on the
    /// selection.
    fn compare_with(&mut self, all: Vec<Declared>) {
        let identity = |test: &Declared| {
            let folder = test.properties.working_directory.clone();
            (test.name.clone(), test.command.clone(), folder)
        };
        let mut indexes: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, test) in self.selected.iter().enumerate() {
            indexes.entry(identity(test)).or_default().push_back(index);
        }
        let mut counts: HashMap<String, usize> = HashMap::new();
        for (number, mut test) in all.into_iter().enumerate() {
            test.number = number;
            let count = counts.entry(test.name.clone()).or_default();
            test.namesakes = std::mem::replace(count, *count + 1);
            let twins = indexes.get_mut(&identity(&test));
            match twins.and_then(VecDeque::pop_front) {
                Some(index) => {
                    let selected = &mut self.selected[index];
                    (selected.number, selected.namesakes) = (test.number, test.namesakes);
                }
                None => self.others.push(test),
            }
        }
    }

    /// Costly tests go first, as under CTest.
    fn sort(&mut self) {
        let tests = &mut self.selected;
        if self.arguments.shuffles {
            let random = RandomState::new();
            tests.sort_by_cached_key(|test| random.hash_one(&test.name));
        } else {
            tests.sort_by(|one, other| other.properties.cost.total_cmp(&one.properties.cost));
        }
    }

    pub(super) fn folder_of(&self, test: &Declared) -> PathBuf {
        self.tree.folder.join(&test.properties.working_directory)
    }
}

/// The user's launcher, and the variables that CTest gives to every test.
fn base_invocation(
    command: &UserCommand,
    arguments: &Arguments,
    preset: Option<&Preset>,
) -> Invocation {
    let mut base = command.launched();
    for (name, value) in preset.iter().flat_map(|preset| &preset.environment) {
        base.set(name, value);
    }
    base.set("CTEST_INTERACTIVE_DEBUG_MODE", "1");
    if let Some(configuration) = &arguments.configuration {
        base.set("CMAKE_CONFIG_TYPE", configuration);
    }
    base
}

/// CTest looks for a relative path in the build folder.
fn read_spec(arguments: &Arguments, tree: &BuildTree) -> Result<Option<Spec>> {
    let given = arguments.resource_spec.as_deref();
    let given = given.map(|path: &Path| match tree.folder.join(path) {
        in_build if in_build.is_file() => in_build,
        _ => path.to_owned(),
    });
    let path = given.or_else(|| tree.resource_spec());
    path.map(Spec::read).transpose()
}

fn generated_spec(tests: &[Declared]) -> Option<Spec> {
    let path = tests
        .iter()
        .find_map(|test| test.properties.generated_resource_spec_file.clone())?;
    Some(Spec::read(path.clone()).unwrap_or_else(|_| Spec::to_be_generated(path, tests)))
}

fn filters(arguments: &Arguments, tree: &BuildTree, preset: Option<&Preset>) -> Vec<String> {
    let mut filters = arguments.selection.clone();
    if preset.is_some_and(|preset| preset.has_filter) {
        filters.push("--preset".into());
        filters.extend(arguments.preset.clone());
    }
    let below_top = tree.folder.strip_prefix(tree.top_of_tests()).ok();
    if let Some(subfolder) = below_top.filter(|path| !path.as_os_str().is_empty()) {
        filters.extend(["--test-dir".into(), subfolder.display().to_string()]);
    }
    filters
}
