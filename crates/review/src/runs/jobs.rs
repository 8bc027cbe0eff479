//! Which job wrote each report, and whose place it may take.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use model::checker::Checker;
use model::names::SuiteId;
use model::report::Job;

use super::devices::{Device, devices};
use super::order::{Later, Order, ReportId};
use super::pieces::{self, JobId, Run};

struct KnownJob {
    /// An index of [`Jobs::devices`]. `None` if its runs ended before their probe.
    device: Option<usize>,
    job: Job,
    reports: Vec<ReportId>,
    /// An index of [`Jobs::columns`]. `None` if none of its runs began.
    column: Option<usize>,
}

pub struct Jobs<'r> {
    pub order: &'r Order,
    pub devices: Vec<Device>,
    /// The devices as they are shown, apart for each set of labels, checker and
    /// CUDA version in use.
    pub columns: Vec<String>,
    /// The newest first.
    pub(super) runs: Vec<Run>,
    /// For each report, an index of `runs`.
    run_of: Vec<usize>,
    job_of: Vec<JobId>,
    jobs: Vec<KnownJob>,
    had_run: RefCell<HashMap<(JobId, ReportId), bool>>,
}

impl<'r> Jobs<'r> {
    pub fn new(order: &'r Order) -> Self {
        let devices = devices(order);
        let mut device_of = vec![None; order.reports.len()];
        for (index, device) in devices.iter().enumerate() {
            for id in &device.reports {
                device_of[*id] = Some(index);
            }
        }
        let mut found: IndexMap<_, Vec<ReportId>> = IndexMap::new();
        let mut job_of = Vec::new();
        for (id, job) in ReportId::enumerate(pieces::jobs(order)) {
            let entry = found.entry((device_of[id], job));
            job_of.push(JobId(entry.index()));
            entry.or_default().push(id);
        }
        let known = |((device, job), reports)| KnownJob {
            device,
            job,
            reports,
            column: None,
        };
        let (runs, run_of) = pieces::join(order, &job_of);
        let mut jobs = Self {
            order,
            devices,
            columns: Vec::new(),
            runs,
            run_of,
            job_of,
            jobs: found.into_iter().map(known).collect(),
            had_run: RefCell::default(),
        };
        jobs.name_columns();
        jobs
    }

    fn name_columns(&mut self) {
        let began = |job: &KnownJob| job.reports.iter().any(|id| self.order.reports[*id].began());
        let name = |job: &KnownJob| began(job).then(|| self.place_of(job.reports[0]));
        let names: Vec<Option<String>> = self.jobs.iter().map(name).collect();
        self.columns = Vec::from_iter(BTreeSet::from_iter(names.iter().flatten().cloned()));
        for (job, name) in self.jobs.iter_mut().zip(names) {
            job.column = name.and_then(|name| self.columns.binary_search(&name).ok());
        }
    }

    /// Where a report's job runs, such as `NVIDIA GB10 +asan with CUDA 12.4`.
    pub fn place_of(&self, id: ReportId) -> String {
        let KnownJob { device, job, .. } = self.known(id);
        let Some(device) = device.map(|index| &self.devices[index]) else {
            let machine = &self.order.run(id).machine;
            return machine.host.name.clone().unwrap_or_else(|| machine.title());
        };
        let mut name = device.name.clone();
        name.extend(job.labels.iter().map(|label| format!(" +{label}")));
        name.extend((job.checker != Checker::None).then(|| format!(" under {}", job.checker)));
        // A version that is no longer tested goes by the name of the newest.
        let newest = device.reports[0];
        let at_newest = device.reports.iter();
        let at_newest = at_newest.filter(|other| self.order.same_commit(**other, newest));
        let versions: Vec<_> = at_newest
            .filter_map(|id| self.known(*id).job.cuda)
            .collect();
        if versions.iter().any(|version| *version != versions[0]) {
            let version = job.cuda.filter(|version| versions.contains(version));
            name += &format!(" with CUDA {}", version.unwrap_or(versions[0]));
        }
        name + device.mark
    }

    /// A report's job in words, so that the user can run it again.
    pub fn describe(&self, id: ReportId) -> String {
        let (report, run) = (&self.order.reports[id], self.order.run(id));
        let mut text = if run.command.is_empty() {
            let suites = report.suites.keys().map(|suite| suite.qualified());
            let suites = model::text::some_of(suites, 3);
            let filters = run.filters.iter().map(|filter| format!(" {filter}"));
            format!("the job of {suites}{}", String::from_iter(filters))
        } else {
            let words = run.launcher.iter().chain(&run.command);
            format!("`{}`", shell_words::join(words))
        };
        if let Some(folder) = run.folder.as_ref().filter(|folder| *folder != ".") {
            text += &format!(" in {folder}");
        }
        text
    }

    fn known(&self, id: ReportId) -> &KnownJob {
        &self.jobs[self.job_of[id]]
    }

    pub fn job(&self, id: ReportId) -> JobId {
        self.job_of[id]
    }

    pub fn column(&self, id: ReportId) -> Option<usize> {
        self.known(id).column
    }

    pub(super) fn run_of(&self, id: ReportId) -> &Run {
        &self.runs[self.run_of[id]]
    }

    pub fn ran_in_full(&self, id: ReportId, suite: &SuiteId) -> bool {
        self.run_of(id).full.contains(suite)
    }

    /// Whether both are known to be of one job.
    pub(super) fn is_same_job(&self, a: ReportId, b: ReportId) -> bool {
        self.job_of[a] == self.job_of[b] && self.known(a).job.work.is_some()
    }

    /// Whether `new` may be of the job of `old`, as far as that says what its job is.
    pub(super) fn is_own_job(&self, new: ReportId, old: ReportId) -> bool {
        self.is_on_device_of(new, old) && self.known(old).job.admits(&self.known(new).job)
    }

    /// Whether `new` may clear a red of `old`: it is later, and of the same job or
    /// a successor. `was_red` says whether a job had that red at the same commit.
    pub fn may_clear(&self, new: ReportId, old: ReportId, was_red: impl Fn(JobId) -> bool) -> bool {
        match self.order.later(new, old) {
            None => false,
            // A rerun only looks again at what was red, so it may just be lucky.
            Some(Later::ByClock) => self.is_own_job(new, old) && !self.order.run(new).rerun,
            Some(Later::ByCommit) if self.is_own_job(new, old) => true,
            Some(Later::ByCommit) => {
                let is_successor = || {
                    self.known(new).job.checker == self.known(old).job.checker
                        && (!self.had_run(new, old) || was_red(self.job_of[new]))
                };
                self.is_on_device_of(new, old) && (self.order.run(old).dirty || is_successor())
            }
        }
    }

    /// Whether the job of `new` had run by the commit of `old`.
    fn had_run(&self, new: ReportId, old: ReportId) -> bool {
        let find = || {
            let is_its_job = |known: &&KnownJob| {
                known.job.work.is_some()
                    && known.device == self.known(new).device
                    && known.job.admits(&self.known(new).job)
            };
            let mut reports = self
                .jobs
                .iter()
                .filter(is_its_job)
                .flat_map(|job| &job.reports);
            reports.any(|id| self.order.may_precede(*id, old))
        };
        let mut known = self.had_run.borrow_mut();
        *known.entry((self.job_of[new], old)).or_insert_with(find)
    }

    /// A run that ended before its probe was meant for a real device of its host.
    /// If no report shows one, any will do.
    fn is_on_device_of(&self, new: ReportId, old: ReportId) -> bool {
        if self.known(old).device.is_some() {
            return self.known(new).device == self.known(old).device;
        }
        let host = |id: ReportId| &self.order.run(id).machine.host.name;
        let real = || self.order.all().filter(|(_, report)| report.is_real());
        let mut on_host = real().filter(|(id, _)| host(*id) == host(old)).peekable();
        if on_host.peek().is_some() {
            return on_host.any(|(id, _)| self.known(id).device == self.known(new).device);
        }
        let report = &self.order.reports[new];
        report.is_real() || (real().next().is_none() && !report.run.skipped)
    }
}
