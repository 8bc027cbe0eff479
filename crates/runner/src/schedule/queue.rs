//! The tests that wait, in groups that can share a process.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::job::Job;
use crate::framework::{Feed, ProgramId};
use crate::pool::{Pool, Request};

/// Jobs of one program that ask for the same cards.
pub(super) struct Group<'a> {
    pub program: ProgramId,
    pub request: Request,
    excuses_exit: bool,
    cohort: u32,
    jobs: VecDeque<Job<'a>>,
    /// How many of its processes can run at once.
    processes: usize,
    /// The weight of its jobs at first, and of those that still wait.
    total: u64,
    waiting: u64,
}

pub(super) struct Queue<'a> {
    /// None is empty.
    pub groups: VecDeque<Group<'a>>,
}

impl<'a> Queue<'a> {
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Job<'a>> {
        self.groups.drain(..).flat_map(|group| group.jobs)
    }
    /// `at_once` says how many processes of a program may run at once.
    pub(super) fn new(
        jobs: Vec<Job<'a>>,
        pool: &Pool,
        at_once: impl Fn(ProgramId) -> usize,
    ) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        let (mut indexes, mut capacities) = (HashMap::new(), HashMap::new());
        let mut index = 0;
        for job in jobs {
            // Most jobs belong with the one before.
            if groups.get(index).is_none_or(|group| !group.fits(&job)) {
                let key = (job.test.program, job.request.clone(), job.test.excuses_exit);
                index = *indexes.entry(key).or_insert(groups.len());
            }
            if index == groups.len() {
                let capacity = capacities.entry(job.request.clone());
                let capacity = *capacity.or_insert_with(|| pool.capacity(&job.request).0);
                let processes = capacity.min(at_once(job.test.program));
                groups.push(Group::for_job(&job, processes));
            }
            groups[index].total += job.test.weight;
            groups[index].waiting += job.test.weight;
            groups[index].jobs.push_back(job);
        }
        for group in &mut groups {
            group.jobs.make_contiguous().sort_by_key(|job| {
                (
                    job.needs_own_process(),
                    job.test.group,
                    Reverse(job.test.weight),
                )
            });
        }
        // Programs with long tests go first, so that none is left for the end. In
        // each, large requests go first, while the cards are idle anyway.
        let mut longest: HashMap<ProgramId, u64> = HashMap::new();
        for group in &groups {
            let weight = group
                .jobs
                .iter()
                .map(|job| job.test.weight)
                .max()
                .unwrap_or(0);
            let of_program = longest.entry(group.program).or_default();
            *of_program = weight.max(*of_program);
        }
        groups.sort_by_key(
            |Group {
                 program, request, ..
             }| {
                let size = (
                    request.gpus,
                    request.exclusive,
                    request.slots,
                    request.memory,
                );
                (Reverse(longest[program]), *program, Reverse(size))
            },
        );
        Self {
            groups: groups.into(),
        }
    }

    /// Puts a job back, to run next or last.
    pub(super) fn put_back(&mut self, job: Job<'a>, is_next: bool) {
        let index = self.groups.iter().position(|group| group.fits(&job));
        let index = index.unwrap_or_else(|| {
            self.groups.push_front(Group::for_job(&job, 1));
            0
        });
        self.groups[index].waiting += job.test.weight;
        let jobs = &mut self.groups[index].jobs;
        // One that runs alone would split the others' batch.
        if job.needs_own_process() || !is_next {
            jobs.push_back(job);
        } else {
            jobs.push_front(job);
        }
    }

    pub(super) fn has_program(&self, program: ProgramId) -> bool {
        self.groups.iter().any(|group| group.program == program)
    }

    pub(super) fn len(&self) -> usize {
        self.groups.iter().map(|group| group.jobs.len()).sum()
    }

    /// The job that a group's next batch begins with.
    pub(super) fn first_of(&self, index: usize) -> &Job<'a> {
        &self.groups[index].jobs[0]
    }

    /// The next batch of a group: at least one job, and at most `most`.
    pub(super) fn take(&mut self, index: usize, feed: Feed, most: usize) -> Vec<Job<'a>> {
        let group = &mut self.groups[index];
        let mut size = group.batch_size(feed, most);
        let last = &group.jobs[size - 1];
        let belongs = |job: &&Job| job.test.group.is_some() && job.test.group == last.test.group;
        if feed == Feed::Input && !last.needs_own_process() {
            size += group
                .jobs
                .range(size..)
                .take_while(|job| belongs(job) && !job.needs_own_process())
                .count();
        }
        let batch: Vec<Job> = group.jobs.drain(..size).collect();
        group.waiting -= batch.iter().map(|job| job.test.weight).sum::<u64>();
        if group.jobs.is_empty() {
            self.groups.remove(index);
        }
        batch
    }

    /// All of a group's jobs.
    pub(super) fn take_all(&mut self, index: usize) -> VecDeque<Job<'a>> {
        self.groups
            .remove(index)
            .map(|group| group.jobs)
            .unwrap_or_default()
    }
}

impl Group<'_> {
    fn for_job(job: &Job, processes: usize) -> Self {
        Self {
            program: job.test.program,
            request: job.request.clone(),
            excuses_exit: job.test.excuses_exit,
            cohort: job.cohort,
            jobs: VecDeque::new(),
            processes: processes.max(1),
            total: 0,
            waiting: 0,
        }
    }

    fn fits(&self, job: &Job) -> bool {
        self.program == job.test.program
            && self.cohort == job.cohort
            && self.request == job.request
            && self.excuses_exit == job.test.excuses_exit
    }

    fn batch_size(&self, feed: Feed, most: usize) -> usize {
        let (share, mut weight) = (self.fair_share(feed), 0);
        let wanted = self.jobs.iter().take(most).take_while(move |job| {
            weight += job.test.weight;
            weight <= share && !job.needs_own_process()
        });
        let costs = wanted.map(|job| Feed::cost_of(job.name()));
        let room = match feed {
            Feed::Itself => return 1,
            Feed::ArgumentsOrExclusions { room, all }
                if all.saturating_sub(costs.clone().sum()) <= room =>
            {
                usize::MAX
            }
            Feed::Arguments(room) | Feed::ArgumentsOrExclusions { room, .. } => room,
            _ => usize::MAX,
        };
        let totals = costs.scan(0, |total, cost| {
            *total += cost;
            Some(*total)
        });
        totals.take_while(|total| *total <= room).count().max(1)
    }

    /// Batches shrink towards the end, so that all cards finish together.
    /// Where each costs a process, they shrink only so far.
    fn fair_share(&self, feed: Feed) -> u64 {
        let processes = self.processes as u64;
        if processes == 1 {
            return u64::MAX;
        }
        let least = match feed {
            Feed::Input => 1,
            _ => self.total.div_ceil(3 * processes),
        };
        (self.waiting / (2 * processes)).max(least)
    }
}
