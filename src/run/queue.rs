//! The tests that wait, in groups that can share a process.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::plan::Job;
use super::suite::Feed;
use crate::pool::{Pool, Request};

pub(super) struct Group<'a> {
    pub suite: usize,
    pub request: Request,
    excuses_exit: bool,
    jobs: VecDeque<Job<'a>>,
    /// How many of its processes can run at once.
    lanes: usize,
    /// Its size at first.
    total: usize,
}

pub(super) struct Queue<'a> {
    /// None is empty.
    pub groups: VecDeque<Group<'a>>,
}

impl<'a> Queue<'a> {
    pub(super) fn new(
        jobs: impl IntoIterator<Item = Job<'a>>,
        pool: &Pool,
        threads: usize,
    ) -> Self {
        let (mut groups, mut places, mut last) = (Vec::<Group>::new(), HashMap::new(), 0);
        let mut capacities = HashMap::new();
        for job in jobs {
            if groups.get(last).is_none_or(|group| !group.fits(&job)) {
                last = *places
                    .entry((job.suite, job.request.clone(), job.excuses_exit))
                    .or_insert(groups.len());
            }
            if last == groups.len() {
                let lanes = *capacities
                    .entry(job.request.clone())
                    .or_insert_with(|| pool.capacity(&job.request).0);
                groups.push(Group::like(&job, lanes.min(threads)));
            }
            groups[last].total += 1;
            groups[last].jobs.push_back(job);
        }
        for group in &mut groups {
            group.jobs.make_contiguous().sort_by_key(|job| job.alone);
        }
        // Large requests go first, while the cards are idle anyway.
        groups.sort_by_key(|group| {
            (
                group.suite,
                Reverse((
                    group.request.gpus,
                    group.request.exclusive,
                    group.request.slots,
                    group.request.memory,
                )),
            )
        });
        Self {
            groups: groups.into(),
        }
    }

    /// Puts a job back, to run next.
    pub(super) fn put_back(&mut self, job: Job<'a>) {
        let place = self
            .groups
            .iter()
            .position(|group| group.fits(&job))
            .unwrap_or_else(|| {
                self.groups.push_front(Group::like(&job, 1));
                0
            });
        // One that runs alone would split the others' batch.
        if job.alone {
            self.groups[place].jobs.push_back(job)
        } else {
            self.groups[place].jobs.push_front(job)
        }
    }

    pub(super) fn has_suite(&self, suite: usize) -> bool {
        self.groups.iter().any(|group| group.suite == suite)
    }

    pub(super) fn len(&self) -> usize {
        self.groups.iter().map(|group| group.jobs.len()).sum()
    }

    pub(super) fn next_is_alone(&self, group: usize) -> bool {
        self.groups[group].jobs[0].alone
    }

    /// The next batch of a group: at least one job, and at most `most`.
    pub(super) fn take(&mut self, place: usize, feed: Feed, most: usize) -> Vec<Job<'a>> {
        let group = &mut self.groups[place];
        // Batches shrink towards the end, so that all cards finish together. Where each costs a
        // process, they shrink only so far.
        let least = if feed == Feed::Input {
            1
        } else {
            group.total / (8 * group.lanes)
        };
        let share = if group.lanes > 1 {
            (group.jobs.len() / (2 * group.lanes)).max(least)
        } else {
            usize::MAX
        };
        let mut room = if let Feed::Arguments(bytes) = feed {
            bytes
        } else {
            usize::MAX
        };
        let fitting = group.jobs.iter().take(most.min(share)).take_while(|job| {
            // An argument costs its bytes, a zero and a pointer.
            room = room.saturating_sub(job.name.len() + 9);
            room > 0 && !job.alone
        });
        let count = fitting.count().max(1);
        let batch = group.jobs.drain(..count).collect();
        if group.jobs.is_empty() {
            self.groups.remove(place);
        }
        batch
    }
}

impl Group<'_> {
    fn like(job: &Job, lanes: usize) -> Self {
        Self {
            suite: job.suite,
            request: job.request.clone(),
            excuses_exit: job.excuses_exit,
            jobs: VecDeque::new(),
            lanes: lanes.max(1),
            total: 0,
        }
    }

    fn fits(&self, job: &Job) -> bool {
        self.suite == job.suite
            && self.request == job.request
            && self.excuses_exit == job.excuses_exit
    }
}
