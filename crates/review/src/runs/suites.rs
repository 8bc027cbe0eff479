//! Gives each test of a device its results, from every report that has one.
//!
//! A report may name a suite less exactly than another does. One from an older
//! release has no package, and `check --suite gpu` has one suite where
//! `run --suite gpu` has several programs. We call the first suite *broad*, and
//! those that it may stand for its *narrow* ones. A result in a broad suite is
//! filed under the narrow one that has its test, if just one has.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::names::{Named, SuiteId};
use smallvec::{SmallVec, smallvec};

use super::judge::Stored;
use super::order::{Order, ReportId};
use super::spellings::{Part, TestNumbers};

/// A test's results, the newest first. There is at least one, and often no more.
pub type Results<'r> = SmallVec<[Stored<'r>; 1]>;

/// All that some reports hold of one suite.
pub struct SuiteRuns<'r> {
    /// With every spelling that a report gives it.
    pub id: SuiteId,
    pub tests: Vec<Results<'r>>,
    /// The newest first.
    pub(super) reports: Vec<ReportId>,
    /// The suites that it may stand for, and those that may stand for it.
    pub(super) narrow: Vec<usize>,
    pub(super) broad: Vec<usize>,
    numbers: TestNumbers<'r>,
    /// For each spelling of a test in a narrow suite, those suites.
    in_narrow: HashMap<&'r str, Vec<usize>>,
}

/// The suites of some reports, in order of name. A suite is known by its place.
pub struct Suites<'r>(pub Vec<SuiteRuns<'r>>);

impl<'r> Suites<'r> {
    /// `reports` have the newest first.
    pub fn new(order: &'r Order, reports: &[ReportId]) -> Self {
        let mut by_id: BTreeMap<&SuiteId, Vec<Part>> = BTreeMap::new();
        for &report in reports {
            for (id, suite) in &order.reports[report].suites {
                by_id
                    .entry(id)
                    .or_default()
                    .push(Part { report, id, suite });
            }
        }
        let parts: Vec<Vec<Part>> = by_id.into_values().collect();
        let mut suites = Self(parts.iter().map(|parts| SuiteRuns::new(parts)).collect());
        suites.link();

        // The narrow suites come first, so that their tests are known.
        let mut turns: Vec<usize> = (0..parts.len()).collect();
        turns.sort_by_key(|suite| !suites.0[*suite].narrow.is_empty());
        for suite in turns {
            suites.index_narrow(suite);
            suites.file(order, suite, &parts[suite]);
        }
        for suite in suites.0.iter_mut().filter(|suite| !suite.broad.is_empty()) {
            for results in &mut suite.tests {
                results.sort_by_key(|stored| stored.id);
            }
        }
        suites
    }

    /// Finds each suite's broad and narrow ones.
    fn link(&mut self) {
        let mut without_package: HashMap<String, usize> = HashMap::new();
        for (index, suite) in self.0.iter().enumerate() {
            if suite.id.package.is_none() {
                without_package.insert(suite.id.name.clone(), index);
            }
        }
        for narrow in 0..self.0.len() {
            let id = &self.0[narrow].id;
            // `program/ctest-name` is matched as `program`, but runs it in another way.
            let is_variant_of = |name: &str| {
                let rest = id.name.strip_prefix(name);
                rest.is_some_and(|rest| rest.starts_with('/'))
            };
            let names = id.spellings().filter(|name| !is_variant_of(name));
            let found = names.filter_map(|name| without_package.get(name).copied());
            let broad: Vec<usize> = found.filter(|broad| *broad != narrow).collect();
            for &broad in &broad {
                self.0[broad].narrow.push(narrow);
            }
            self.0[narrow].broad = broad;
        }
    }

    /// Notes which of a suite's narrow ones have which tests.
    fn index_narrow(&mut self, suite: usize) {
        let mut index: HashMap<&str, Vec<usize>> = HashMap::new();
        for &narrow in &self.0[suite].narrow {
            for spelling in self.0[narrow].numbers.spellings() {
                index.entry(spelling).or_default().push(narrow);
            }
        }
        self.0[suite].in_narrow = index;
    }

    /// The tests of narrow suites that a result in `broad` may be of. Each is
    /// the place of a suite, and that of a test in it.
    pub(super) fn namesakes(
        &self,
        broad: &SuiteRuns,
        stored: &Stored,
    ) -> impl Iterator<Item = (usize, usize)> {
        let found = stored
            .test
            .spellings()
            .find_map(|name| broad.in_narrow.get(name));
        let narrow = found.into_iter().flatten().copied();
        // A report that has a narrow suite too does tell the two apart.
        narrow
            .filter(|suite| !stored.report.suites.contains_key(&self.0[*suite].id))
            .filter_map(|suite| Some((suite, self.0[suite].numbers.find(stored.test)?)))
    }

    /// Files a suite's results, each under its test.
    fn file(&mut self, order: &'r Order, suite: usize, parts: &[Part<'r>]) {
        let is_broad = !self.0[suite].narrow.is_empty();
        for part in parts {
            // A name that comes twice is of two suites, though only one be known.
            let mut seen = HashSet::new();
            let names = part.suite.tests.iter().map(Named::name);
            let twice: HashSet<&str> = names
                .filter(|name| is_broad && !seen.insert(*name))
                .collect();
            for test in &part.suite.tests {
                let stored = Stored {
                    id: part.report,
                    report: &order.reports[part.report],
                    suite: part.id,
                    test,
                };
                let home = match is_broad && !twice.contains(test.name()) {
                    true => self.home_of(suite, &stored),
                    false => suite,
                };
                self.0[home].add(stored);
            }
        }
    }

    fn home_of(&self, suite: usize, stored: &Stored) -> usize {
        let mut namesakes = self.namesakes(&self.0[suite], stored);
        match (namesakes.next(), namesakes.next()) {
            (Some((only, _)), None) => only,
            _ => suite,
        }
    }
}

impl<'r> SuiteRuns<'r> {
    fn new(parts: &[Part<'r>]) -> Self {
        let mut id = parts[0].id.clone();
        for alias in parts[1..].iter().flat_map(|part| &part.id.aliases) {
            id.add_alias(alias);
        }
        Self {
            id,
            tests: Vec::new(),
            reports: parts.iter().map(|part| part.report).collect(),
            narrow: Vec::new(),
            broad: Vec::new(),
            numbers: TestNumbers::new(parts),
            in_narrow: HashMap::new(),
        }
    }

    fn add(&mut self, stored: Stored<'r>) {
        match self.tests.get_mut(self.numbers.add(stored.test)) {
            Some(results) => results.push(stored),
            None => self.tests.push(smallvec![stored]),
        }
    }
}
