//! One go at one test: what is gathered while it runs, and the attempts that come of it.

use std::time::{Instant, SystemTime};

use super::plan::{Job, Setting};
use crate::capture::Capture;
use crate::outcome::{Attempt, Outcome};
use crate::pool::CardSet;

/// More refusals than this say nothing new.
const MOST_REFUSALS: usize = 3;

pub(super) struct Trial<'a> {
    pub job: Job<'a>,
    /// How many ranks have begun it.
    pub starts: usize,
    /// One for each rank that has ended it.
    pub results: Vec<Attempt>,
    /// When the first rank began, and when the last did.
    began: Option<(Instant, Instant)>,
    ended: Option<Instant>,
    output: Capture,
    /// The `skip-output` text that it printed.
    skipped_with: Option<&'a str>,
    usage: Vec<Usage>,
    refusals: Vec<String>,
    violation: Option<String>,
}

/// What the guard counted in one process.
struct Usage {
    pid: String,
    allocations: u64,
    live_before: u64,
    peak: u64,
}

impl<'a> Trial<'a> {
    pub(super) fn new(job: Job<'a>) -> Self {
        let (results, output, usage, refusals) = Default::default();
        Self {
            job,
            starts: 0,
            results,
            began: None,
            ended: None,
            output,
            skipped_with: None,
            usage,
            refusals,
            violation: None,
        }
    }

    pub(super) fn start(&mut self, now: Instant) {
        self.starts += 1;
        self.began = Some((self.began.map_or(now, |(first, _)| first), now));
    }

    pub(super) fn end(&mut self, attempt: Attempt, now: Instant) {
        self.results.push(attempt);
        self.ended = Some(now);
    }

    pub(super) fn is_open(&self) -> bool {
        self.starts > self.results.len()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.results
            .iter()
            .any(|result| result.outcome.is_failure())
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.began
            .filter(|_| self.is_open())
            .map(|(_, last)| last + self.job.limit)
    }

    pub(super) fn print(&mut self, text: &str, skip_output: &[&'a str]) {
        self.output.push(text);
        self.skipped_with = self
            .skipped_with
            .or_else(|| skip_output.iter().copied().find(|sign| text.contains(sign)));
    }

    pub(super) fn output(&mut self) -> String {
        let output = self.output.take();
        self.output.push(&output);
        output
    }

    pub(super) fn count(&mut self, pid: &str, frame: &str) {
        let mut numbers = frame.split(' ').map(|number| number.parse().unwrap_or(0));
        let [allocations, live_before, peak] = [(); 3].map(|()| numbers.next().unwrap_or(0));
        match self.usage.iter_mut().find(|usage| usage.pid == pid) {
            Some(usage) => {
                (usage.allocations, usage.peak) =
                    (usage.allocations + allocations, usage.peak.max(peak))
            }
            None => self.usage.push(Usage {
                pid: pid.to_owned(),
                allocations,
                live_before,
                peak,
            }),
        }
    }

    pub(super) fn refuse(&mut self, refusal: &str) {
        if self.refusals.len() < MOST_REFUSALS
            && !self.refusals.iter().any(|known| known == refusal)
        {
            self.refusals.push(refusal.to_owned());
        }
    }

    pub(super) fn violate(&mut self, violation: &str) {
        self.violation.get_or_insert_with(|| violation.to_owned());
    }

    /// Adds its results to the job's attempts, and says how many they are.
    pub(super) fn conclude(
        mut self,
        setting: &Setting,
        cards: CardSet,
        counted: bool,
    ) -> (Job<'a>, usize) {
        let each = self.usage.iter().map(|usage| usage.allocations);
        // Ranks are copies of one test, while helpers are part of it.
        let allocations = if self.starts > 1 {
            each.max().unwrap_or(0)
        } else {
            each.sum()
        };
        let too_many = self
            .job
            .max_allocs
            .filter(|most| allocations > u64::from(*most));
        let too_many = too_many.map(|most| {
            format!("more driver allocations than max-allocs allows\nit made {allocations}, and may make {most}")
        });
        let forbidden = self.violation.take().or(too_many);
        let (mut output, added) = (self.output.take(), self.results.len());
        let (adapter, required) = (
            &setting.suites[self.job.suite].adapter,
            setting.order.options.judging.require.is_some(),
        );

        for (rank, result) in self.results.iter_mut().enumerate() {
            result.rank = rank as u32;
            (result.outcome, result.message) = match (result.outcome, &forbidden, self.skipped_with)
            {
                (Outcome::Fail | Outcome::Skip, ..) if result.message.is_empty() => {
                    let own = adapter.failure(self.job.name, &output);
                    let fallback = || {
                        if result.outcome == Outcome::Fail {
                            output.trim().to_owned()
                        } else {
                            String::new()
                        }
                    };
                    (result.outcome, own.unwrap_or_else(fallback))
                }
                // A panic that aborts, or an assertion before a crash, tells one crash from another.
                (Outcome::Crash, ..) => match adapter.failure(self.job.name, &output) {
                    Some(own) => (Outcome::Crash, format!("{}\n{own}", result.message)),
                    None => continue,
                },
                (Outcome::Pass, Some(forbidden), _) => (Outcome::Fail, forbidden.clone()),
                (Outcome::Pass, _, Some(sign)) => {
                    let Attempt {
                        outcome, message, ..
                    } = Attempt::passed_printing(sign, required);
                    (outcome, message)
                }
                (Outcome::Pass, ..) if !self.refusals.is_empty() => {
                    (Outcome::Guarded, String::new())
                }
                _ => continue,
            };
        }
        // The ranks' output is mixed, so one copy serves them all.
        let holder = self
            .results
            .iter()
            .position(|result| result.outcome.is_failure())
            .unwrap_or(0);
        if let Some(result) = self.results.get_mut(holder) {
            result.output = std::mem::take(&mut output);
        }

        let measures = &mut self.job.measures;
        measures.cards = if setting.environment.machine.devices.is_empty() {
            Vec::new()
        } else {
            cards.iter().collect()
        };
        if let (Some((began, _)), Some(ended)) = (self.began, self.ended) {
            let since_1970 = (SystemTime::now() - began.elapsed())
                .duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default();
            measures.started_us = Some(since_1970.as_micros() as u64);
            measures.duration_us = Some((ended - began).as_micros() as u64);
        }
        let peak = self
            .usage
            .iter()
            .map(|usage| usage.peak.saturating_sub(usage.live_before))
            .fold(0, u64::saturating_add);
        (measures.allocations, measures.peak_bytes) =
            counted.then_some((allocations, peak)).unzip();
        measures.refusals = self.refusals;
        self.job.attempts.append(&mut self.results);
        (self.job, added)
    }
}
