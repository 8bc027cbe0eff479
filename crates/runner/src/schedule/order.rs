//! When a program may start, by its schedule: dependencies, locks and threads.

use model::text;

use super::job::Job;
use crate::framework::{ListedProgram, ProgramId, Schedule};

pub(super) enum Readiness {
    Ready,
    /// It waits for other programs, or for something that they hold.
    NotYet,
    /// It lacks something that it requires. This says what.
    Never(String),
}

/// Knows how far each program has come.
pub(super) struct Order<'a> {
    programs: &'a [ListedProgram],
    /// For each program, its jobs that may still run.
    unfinished: Vec<usize>,
    failed: Vec<bool>,
    /// The most tests that may run at once.
    threads: usize,
}

impl<'a> Order<'a> {
    pub(super) fn new<'j>(
        programs: &'a [ListedProgram],
        jobs: impl Iterator<Item = &'j Job<'j>>,
        threads: usize,
    ) -> Self {
        let mut unfinished = vec![0; programs.len()];
        for job in jobs {
            unfinished[job.test.program] += 1;
        }
        Self {
            programs,
            unfinished,
            failed: vec![false; programs.len()],
            threads,
        }
    }

    /// The job will not run again.
    pub(super) fn finish(&mut self, job: &Job) {
        self.unfinished[job.test.program] -= 1;
        self.failed[job.test.program] |= !job.has_done_its_work();
    }

    /// Whether one more process of any program could run beside those of `running`.
    pub(super) fn has_room(&self, running: &[ProgramId]) -> bool {
        self.threads_of(running) < self.threads
            && !running.iter().any(|program| self.schedule(*program).serial)
    }

    /// `running` has the program of each process that is at work.
    pub(super) fn readiness(&self, program: ProgramId, running: &[ProgramId]) -> Readiness {
        let schedule = self.schedule(program);
        let has_ended =
            |other: &ProgramId| self.unfinished[*other] == 0 && !running.contains(other);
        if !schedule
            .after
            .iter()
            .chain(&schedule.requires)
            .all(has_ended)
        {
            return Readiness::NotYet;
        }
        if let Some(failed) = schedule.requires.iter().find(|other| self.failed[**other]) {
            let fixtures = self.programs[*failed].selected();
            let names = text::some_of(fixtures.map(|test| &test.name.name), 3);
            return Readiness::Never(format!("its fixture {names} did not pass"));
        }
        let shares_a_lock = |other: &ProgramId| {
            let held = &self.schedule(*other).locks;
            schedule.locks.iter().any(|lock| held.contains(lock))
        };
        let fits = !schedule.serial
            && self.threads_of(running) + self.threads_of(&[program]) <= self.threads
            && !running.iter().any(shares_a_lock);
        if !running.is_empty() && !fits {
            return Readiness::NotYet;
        }
        match schedule.required_files.iter().find(|path| !path.exists()) {
            Some(path) => Readiness::Never(format!("{} does not exist", path.display())),
            None => Readiness::Ready,
        }
    }

    /// The most processes of this program that can run at once.
    pub(super) fn at_once(&self, program: ProgramId) -> usize {
        let schedule = self.schedule(program);
        if schedule.serial || !schedule.locks.is_empty() {
            return 1;
        }
        self.threads / self.threads_of(&[program]).max(1)
    }

    fn schedule(&self, program: ProgramId) -> &Schedule {
        &self.programs[program].schedule
    }

    fn threads_of(&self, programs: &[ProgramId]) -> usize {
        let each = programs
            .iter()
            .map(|program| self.schedule(*program).threads);
        each.map(|threads| threads.unwrap_or(1)).sum()
    }
}
