//! Which results of a suite stand on a device.
//!
//! A red stands until it is cleared. Any other result stands while its report is
//! *current*, which is until a later run has the whole suite, or repeats its job.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use model::manifest::Manifest;
use model::names::{Named, SuiteId};
use model::outcome::Outcome;
use model::verdict::Verdict;
use smallvec::SmallVec;

use super::jobs::Jobs;
use super::judge::{Judge, Judged, Stored};
use super::order::ReportId;
use super::pieces::{Run, count_once};
use super::suites::{Results, SuiteRuns, Suites};

/// One suite on one device.
pub struct SuiteStatus<'s, 'r> {
    jobs: &'s Jobs<'r>,
    suites: &'s Suites<'r>,
    suite: &'s SuiteRuns<'r>,
    /// The device's runs that have ended, but for reruns.
    ended: &'s [&'s Run],
    /// The reports that are current, with or without those of broad suites.
    current: OnceCell<HashSet<ReportId>>,
    /// For each run, by its newest report: the names of what kept tests from running.
    obstacles: RefCell<HashMap<ReportId, HashSet<&'r str>>>,
}

/// One test on one device.
pub struct TestStatus<'r> {
    /// All of its results, the newest first.
    pub history: Vec<Judged<'r>>,
    /// The indexes in `history` of the reds that nothing has cleared.
    pub reds: Vec<usize>,
    /// Those of the results that stand, the worst first: each job's newest red,
    /// or else the newest current result of each column.
    pub standing: SmallVec<[usize; 1]>,
}

/// The unbroken row of red results that leads up to one that stands.
pub struct Since<'r> {
    pub first_red: Stored<'r>,
    /// The result before that, if there is one.
    pub last_good: Option<Stored<'r>>,
    pub runs: usize,
}

impl<'s, 'r> SuiteStatus<'s, 'r> {
    /// Calls `visit` with the suites of one device, whose reports these are.
    pub fn of_device<T>(
        jobs: &Jobs<'r>,
        reports: &[ReportId],
        visit: impl FnOnce(&[SuiteStatus<'_, 'r>]) -> T,
    ) -> T {
        let suites = Suites::new(jobs.order, reports);
        let runs = reports.iter().map(|id| (*id, jobs.run_of(*id)));
        let counts = |(id, run): &(ReportId, &Run)| {
            run.reports[0] == *id && run.has_ended && !jobs.order.run(*id).rerun
        };
        let ended: Vec<&Run> = runs.filter(counts).map(|(_, run)| run).collect();
        let standing = |suite| SuiteStatus {
            jobs,
            suites: &suites,
            suite,
            ended: &ended,
            current: OnceCell::new(),
            obstacles: RefCell::default(),
        };
        visit(&Vec::from_iter(suites.0.iter().map(standing)))
    }

    pub fn id(&self) -> &'s SuiteId {
        &self.suite.id
    }

    /// For each test: its results, the newest first.
    pub fn tests(&self) -> &'s [Results<'r>] {
        &self.suite.tests
    }

    /// The suite's own reports that are current, the newest first.
    pub fn current_reports(&self) -> impl Iterator<Item = ReportId> {
        let reports = self.suite.reports.iter().copied();
        reports.filter(|id| self.is_current(*id))
    }

    pub fn is_full(&self, id: ReportId) -> bool {
        self.jobs.ran_in_full(id, self.id())
    }

    fn has(&self, run: &Run) -> bool {
        let mut reports = run.reports.iter();
        reports.any(|id| self.suite.reports.binary_search(id).is_ok())
    }

    fn is_current(&self, id: ReportId) -> bool {
        let find = || {
            let broad = self.suite.broad.iter().map(|at| &self.suites.0[*at]);
            let reports = broad.chain([self.suite]).flat_map(|suite| &suite.reports);
            reports.copied().filter(|id| !self.is_past(*id)).collect()
        };
        self.current.get_or_init(find).contains(&id)
    }

    fn is_past(&self, old: ReportId) -> bool {
        let jobs = self.jobs;
        let replaces = |run: &&Run| {
            let new = run.reports[0];
            let is_in_its_place =
                || jobs.column(new) == jobs.column(old) || jobs.may_clear(new, old, |_| false);
            !run.reports.contains(&old)
                && jobs.order.later(new, old).is_some()
                && (jobs.is_same_job(new, old) || (self.is_all_in(run, old) && is_in_its_place()))
        };
        jobs.order.is_lacking(old) || self.ended.iter().any(replaces)
    }

    /// Whether the run had this suite in full, under any name. Only a report with
    /// no command, such as one of `check`, names a suite broadly.
    fn is_all_in(&self, run: &Run, old: ReportId) -> bool {
        let names_broadly = |id: ReportId| self.jobs.order.run(id).command.is_empty();
        let has_any = |others: &[usize]| {
            let mut ids = others.iter().map(|at| &self.suites.0[*at].id);
            ids.any(|id| run.full.contains(id))
        };
        run.full.contains(self.id())
            || (names_broadly(run.reports[0]) && has_any(&self.suite.broad))
            || (names_broadly(old) && has_any(&self.suite.narrow))
    }

    fn reports_that_ran(&self) -> impl Iterator<Item = ReportId> {
        let order = self.jobs.order;
        let ran = |id: &ReportId| {
            order.reports[*id].began() && !order.run(*id).skipped && !order.is_lacking(*id)
        };
        self.suite.reports.iter().copied().filter(ran)
    }

    pub fn has_run(&self) -> bool {
        self.reports_that_ran().next().is_some()
    }

    /// The passes that count for `min-passed`: those at the newest commit with a
    /// full run, or else at the newest. `None` if the suite goes by another name
    /// now, or never ran.
    fn passes(&self, judge: &Judge<'r>) -> Option<usize> {
        let order = self.jobs.order;
        let reports: Vec<ReportId> = self.reports_that_ran().collect();
        let newest = *reports.first()?;
        if !reports.iter().any(|id| self.is_current(*id)) {
            let is_renamed = |run: &&Run| !self.has(run) && self.is_all_in(run, newest);
            return (!self.ended.iter().any(is_renamed)).then_some(0);
        }
        let full = reports.iter().find(|id| self.is_full(**id));
        let no_rerun = || reports.iter().find(|id| !order.run(**id).rerun);
        let anchor = *full.or_else(no_rerun).unwrap_or(&newest);
        let counts = |id: &&ReportId| {
            order.same_commit(**id, anchor) && (order.has_commit(anchor) || self.is_current(**id))
        };
        let passes = reports.iter().filter(counts).map(|id| {
            let results = Stored::all_in(order, *id, self.id());
            let passes = results.filter(|one| judge.judge(*one).verdict == Verdict::Pass);
            passes.map(|one| one.test.name())
        });
        Some(count_once(passes))
    }

    /// Judges a test's results, which have the newest first, and picks among them.
    pub fn settle(&self, judge: &Judge<'r>, results: &[Stored<'r>]) -> TestStatus<'r> {
        let history: Vec<Judged> = results.iter().map(|one| judge.judge(*one)).collect();
        let mut reds =
            Vec::from_iter((0..history.len()).filter(|at| history[*at].verdict.is_red()));
        if !reds.is_empty() {
            let witnesses = self.witnesses(&history);
            reds.retain(|at| !self.is_cleared(judge, &history[*at], &history, &witnesses));
        }

        let (jobs, id) = (self.jobs, |at: usize| history[at].stored.id);
        let mut standing: SmallVec<[usize; 1]> = SmallVec::new();
        for &red in &reds {
            if !standing
                .iter()
                .any(|at| jobs.job(id(*at)) == jobs.job(id(red)))
            {
                standing.push(red);
            }
        }
        // A skip says nothing, so it stands only where nothing else does.
        for shows_something in [true, false] {
            for (at, one) in history.iter().enumerate() {
                let is_rival = |other: &usize| {
                    jobs.column(id(*other)) == jobs.column(id(at)) && id(*other) != id(at)
                };
                if one.shows_something() == shows_something
                    && !one.verdict.is_red()
                    && !standing.iter().any(is_rival)
                    && self.is_current(id(at))
                {
                    standing.push(at);
                }
            }
        }
        standing.sort_by_key(|at| Reverse(history[*at].verdict));
        TestStatus {
            history,
            reds,
            standing,
        }
    }

    /// What could clear a red of this test: the reports in which it is green,
    /// and the runs of its suite that do not have it.
    fn witnesses(&self, history: &[Judged]) -> (Vec<ReportId>, Vec<&'s Run>) {
        let mut green: BTreeSet<ReportId> = BTreeSet::new();
        let mut with_it = HashSet::new();
        for results in history.chunk_by(|a, b| a.stored.id == b.stored.id) {
            let id = results[0].stored.id;
            green.extend(results.iter().all(Judged::is_green).then_some(id));
            with_it.insert(self.jobs.run_of(id).reports[0]);
        }
        let lacks_it = |run: &&Run| !with_it.contains(&run.reports[0]) && self.has(run);
        let lacking = self.ended.iter().copied().filter(lacks_it);
        (Vec::from_iter(green), lacking.collect())
    }

    fn is_cleared(
        &self,
        judge: &Judge<'r>,
        red: &Judged<'r>,
        history: &[Judged<'r>],
        (green, lacking): &(Vec<ReportId>, Vec<&Run>),
    ) -> bool {
        let (jobs, old) = (self.jobs, red.stored.id);
        let was_red = |job| {
            history.iter().any(|one| {
                let id = one.stored.id;
                one.verdict.is_red() && jobs.job(id) == job && jobs.order.same_commit(id, old)
            })
        };
        // The test that was running when its run was cut off has not failed.
        let was_cut_off = !red.stored.report.complete && red.decisive.outcome == Outcome::Missing;
        let may_clear = |new: ReportId| {
            !jobs.run_of(old).reports.contains(&new) && jobs.may_clear(new, old, was_red)
                || (was_cut_off && jobs.order.same_commit(new, old) && jobs.is_own_job(new, old))
        };
        let is_gone = |run: &&Run| may_clear(run.reports[0]) && self.shows_gone(run, &red.stored);
        let passes_in = |results: &Results<'r>| {
            let mut results = results.iter();
            results.any(|one| may_clear(one.id) && judge.judge(*one).is_green())
        };
        // A result of a broad suite may be of any narrow one that has such a test.
        let passes_in_each_namesake = || {
            let namesakes: Vec<_> = self.suites.namesakes(self.suite, &red.stored).collect();
            namesakes.len() >= history.iter().filter(|one| one.stored.id == old).count()
                && namesakes
                    .iter()
                    .all(|(suite, test)| passes_in(&self.suites.0[*suite].tests[*test]))
        };
        green.iter().any(|new| may_clear(*new))
            || lacking.iter().any(is_gone)
            || passes_in_each_namesake()
    }

    /// Whether a run that has no result for the test shows that it no longer exists.
    fn shows_gone(&self, run: &Run, red: &Stored) -> bool {
        let (order, new) = (self.jobs.order, run.reports[0]);
        // Nothing says which tests a partial `check` was given.
        let knows_its_selection = !order.run(new).command.is_empty()
            || order.reports[new]
                .suites
                .values()
                .all(|suite| suite.size.is_some());
        let would_have_it = run.full.contains(self.id())
            || (self.jobs.is_same_job(new, red.id) && knows_its_selection);
        let mut obstacles = self.obstacles.borrow_mut();
        let obstacles = obstacles
            .entry(new)
            .or_insert_with(|| self.obstacles_in(run));
        let holders = red.test.held_by().iter().map(String::as_str);
        would_have_it
            && !red
                .test
                .spellings()
                .chain(holders)
                .any(|name| obstacles.contains(name))
    }

    /// What the run left out, and the modules, functions, parents and CTest tests
    /// in it that skipped or failed.
    fn obstacles_in(&self, run: &Run) -> HashSet<&'r str> {
        let mut names = HashSet::new();
        // A function with no parameters left has one skipped result, under a made-up one.
        let mut only_skips: HashMap<&str, bool> = HashMap::new();
        let suites = run
            .reports
            .iter()
            .flat_map(|id| &self.jobs.order.reports[*id].suites);
        // A CTest test that is no longer opened into cases is in the project's suite.
        let is_ours = |id: &SuiteId| self.id().spellings().any(|name| name == id.name);
        for (_, suite) in suites.filter(|(id, _)| is_ours(id)) {
            names.extend(suite.left_out.iter().map(String::as_str));
            for test in &suite.tests {
                if test.outcomes().any(|one| one != Outcome::Pass) && !test.is_inherited() {
                    names.extend(test.spellings());
                }
                if let Some((function, _)) = test.name().split_once('[') {
                    *only_skips.entry(function).or_insert(true) &= test.is_skipped();
                }
            }
        }
        names.extend(
            only_skips
                .into_iter()
                .filter_map(|(name, only)| only.then_some(name)),
        );
        names
    }
}

/// A sentence for each `min-passed` that these suites of one device do not meet.
pub fn shortfalls<'r>(
    manifest: &Manifest,
    judge: &Judge<'r>,
    suites: &[SuiteStatus<'_, 'r>],
) -> Vec<String> {
    let is_gated = |suite: &&SuiteStatus| {
        manifest
            .min_passed()
            .any(|(gate, _)| gate.matches_suite(suite.id()))
    };
    let gated = suites.iter().filter(is_gated);
    let passes = gated.filter_map(|suite| Some((suite.id(), suite.passes(judge)?)));
    manifest.shortfalls(&Vec::from_iter(passes))
}

impl<'r> TestStatus<'r> {
    /// The results that stand, the worst first.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = &Judged<'r>> {
        self.standing.iter().map(|at| &self.history[*at])
    }

    /// The results that stand, and the test's others at their commits.
    pub fn peers(&self, jobs: &Jobs) -> impl Iterator<Item = &Judged<'r>> {
        let is_peer = |one: &&Judged| {
            let id = one.stored.id;
            self.results().any(|stands| {
                let is_beside =
                    jobs.order.has_commit(id) && jobs.order.same_commit(id, stands.stored.id);
                id == stands.stored.id || is_beside
            })
        };
        self.history.iter().filter(is_peer)
    }

    /// Since when the test has been red in the job of this result, or in those
    /// whose place that took.
    pub fn since(&self, jobs: &Jobs, red: &Judged<'r>) -> Since<'r> {
        let mut since = Since {
            first_red: red.stored,
            last_good: None,
            runs: 1,
        };
        let older = self
            .history
            .iter()
            .filter(|one| one.stored.id > red.stored.id);
        for one in older {
            let (first, id) = (since.first_red.id, one.stored.id);
            let precedes = jobs.may_clear(first, id, |_| false);
            if one.verdict.is_red() && id != first && (precedes || jobs.job(id) == jobs.job(first))
            {
                since.first_red = one.stored;
                since.runs += 1;
            } else if precedes && one.is_green() && !one.stored.report.run.rerun {
                since.last_good = Some(one.stored);
                break;
            }
        }
        since
    }
}
