//! The tests that wait, in groups that can share a process.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::job::Job;
use crate::frameworks::running::Feed;
use crate::pool::{Pool, Request};

/// Jobs of one program that ask for the same cards.
pub(super) struct Group<'a> {
    pub program: usize,
    pub request: Request,
    excuses_exit: bool,
    jobs: VecDeque<Job<'a>>,
    /// How many of its processes can run at once.
    processes: usize,
    /// Its size at first.
    total: usize,
}

pub(super) struct Queue<'a> {
    /// None is empty.
    pub groups: VecDeque<Group<'a>>,
}

impl<'a> Queue<'a> {
    /// At most `threads` tests are to run at once.
    pub(super) fn new(jobs: Vec<Job<'a>>, pool: &Pool, threads: usize) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        let (mut places, mut capacities) = (HashMap::new(), HashMap::new());
        let mut place = 0;
        for job in jobs {
            // Most jobs belong with the one before.
            if groups.get(place).is_none_or(|group| !group.fits(&job)) {
                let key = (job.test.program, job.request.clone(), job.test.excuses_exit);
                place = *places.entry(key).or_insert(groups.len());
            }
            if place == groups.len() {
                let capacity = capacities.entry(job.request.clone());
                let capacity = *capacity.or_insert_with(|| pool.capacity(&job.request).0);
                groups.push(Group::for_job(&job, capacity.min(threads)));
            }
            groups[place].total += 1;
            groups[place].jobs.push_back(job);
        }
        for group in &mut groups {
            group
                .jobs
                .make_contiguous()
                .sort_by_key(Job::needs_own_process);
        }
        // Large requests go first, while the cards are idle anyway.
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
                (*program, Reverse(size))
            },
        );
        Self {
            groups: groups.into(),
        }
    }

    /// Puts a job back, to run next.
    pub(super) fn put_back(&mut self, job: Job<'a>) {
        let place = self.groups.iter().position(|group| group.fits(&job));
        let place = place.unwrap_or_else(|| {
            self.groups.push_front(Group::for_job(&job, 1));
            0
        });
        let jobs = &mut self.groups[place].jobs;
        // One that runs alone would split the others' batch.
        if job.needs_own_process() {
            jobs.push_back(job);
        } else {
            jobs.push_front(job);
        }
    }

    pub(super) fn has_program(&self, program: usize) -> bool {
        self.groups.iter().any(|group| group.program == program)
    }

    pub(super) fn len(&self) -> usize {
        self.groups.iter().map(|group| group.jobs.len()).sum()
    }

    /// The job that a group's next batch begins with.
    pub(super) fn first_of(&self, place: usize) -> &Job<'a> {
        &self.groups[place].jobs[0]
    }

    /// The next batch of a group: at least one job, and at most `most`.
    pub(super) fn take(&mut self, place: usize, feed: Feed, most: usize) -> Vec<Job<'a>> {
        let group = &mut self.groups[place];
        let size = group.batch_size(feed, most);
        let batch = group.jobs.drain(..size).collect();
        if group.jobs.is_empty() {
            self.groups.remove(place);
        }
        batch
    }

    /// All of a group's jobs.
    pub(super) fn take_all(&mut self, place: usize) -> VecDeque<Job<'a>> {
        self.groups
            .remove(place)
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
            jobs: VecDeque::new(),
            processes: processes.max(1),
            total: 0,
        }
    }

    fn fits(&self, job: &Job) -> bool {
        self.program == job.test.program
            && self.request == job.request
            && self.excuses_exit == job.test.excuses_exit
    }

    fn batch_size(&self, feed: Feed, most: usize) -> usize {
        let mut room = match feed {
            Feed::Arguments(bytes) => bytes,
            Feed::Input => usize::MAX,
            Feed::Itself => return 1,
        };
        let candidates = self.jobs.iter().take(most.min(self.fair_share(feed)));
        let fitting = candidates.take_while(|job| {
            // An argument costs its bytes, a zero and a pointer.
            room = room.saturating_sub(job.name().len() + 9);
            room > 0 && !job.needs_own_process()
        });
        fitting.count().max(1)
    }

    /// Batches shrink towards the end, so that all cards finish together.
    /// Where each costs a process, they shrink only so far.
    fn fair_share(&self, feed: Feed) -> usize {
        if self.processes == 1 {
            return usize::MAX;
        }
        let least = match feed {
            Feed::Input => 1,
            _ => self.total / (8 * self.processes),
        };
        (self.jobs.len() / (2 * self.processes)).max(least)
    }
}
