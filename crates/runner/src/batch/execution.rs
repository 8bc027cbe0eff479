//! One test in one process: what is gathered while it runs, and the attempts
//! that come of it.

use std::time::Duration;

use model::capture::Capture;
use model::outcome::{Attempt, Outcome};
use model::text;

use super::rules::{Plan, Rules};
use super::usage::{Meter, Usage};

/// More refusals than this say nothing new.
const MOST_REFUSALS: usize = 3;

/// What the manifest allows a test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub time: Duration,
    pub allocations: Option<u32>,
    pub leaked_bytes: Option<u64>,
    /// It may cause a sticky error on purpose.
    pub allows_sticky_error: bool,
    /// It may leave a kernel running when its process ends.
    pub allows_running_kernel: bool,
    /// Its pass means nothing unless the guard was attached.
    pub needs_guard: bool,
}

#[derive(Debug)]
pub(super) struct Execution {
    pub limits: Limits,
    /// For a subtest: its parents, innermost first.
    pub held_by: Vec<String>,
    /// How many ranks have begun it.
    pub starts: usize,
    /// One for each rank that has ended it.
    pub results: Vec<Attempt>,
    /// The messages of failures beyond the first of each rank.
    pub further_failures: Vec<String>,
    first_start: Duration,
    last_start: Duration,
    /// Since when it has waited for other tests.
    paused_at: Option<Duration>,
    duration: Option<Duration>,
    pub output: Capture,
    /// The `skip-output` text that it printed.
    skip_sign: Option<String>,
    pub meter: Meter,
    pub refusals: Vec<String>,
    pub notes: Vec<String>,
    pub ran_out_of_memory: bool,
    /// The first forbidden call that it made.
    pub violation: Option<String>,
    /// The sticky error or card fault that the driver gave while it ran.
    pub fault: Option<i32>,
    /// The first call that it made which the simulator lacks.
    pub gap: Option<String>,
}

impl Execution {
    pub(super) fn new(limits: Limits, now: Duration) -> Self {
        Self {
            limits,
            held_by: Vec::new(),
            starts: 1,
            results: Vec::new(),
            further_failures: Vec::new(),
            first_start: now,
            last_start: now,
            paused_at: None,
            duration: None,
            output: Capture::default(),
            skip_sign: None,
            meter: Meter::default(),
            refusals: Vec::new(),
            notes: Vec::new(),
            ran_out_of_memory: false,
            violation: None,
            fault: None,
            gap: None,
        }
    }

    pub(super) fn start_another_rank(&mut self, now: Duration) {
        self.starts += 1;
        self.last_start = now;
    }

    /// A rank ends it. `reported_time` is the framework's measure, which is better
    /// than ours: we may read its output late.
    pub(super) fn end(&mut self, attempt: Attempt, reported_time: Option<Duration>, now: Duration) {
        let duration = reported_time.unwrap_or(now.saturating_sub(self.first_start));
        // If its start was read late, it began earlier than we saw.
        self.first_start = self.first_start.min(now.saturating_sub(duration));
        let of_other_ranks = self.duration.filter(|_| !self.results.is_empty());
        self.duration = of_other_ranks.max(Some(duration));
        self.results.push(attempt);
    }

    pub(super) fn is_running(&self) -> bool {
        !self.has_ended() && !self.is_paused()
    }

    pub(super) fn has_ended(&self) -> bool {
        self.results.len() >= self.starts
    }

    pub(super) fn is_paused(&self) -> bool {
        self.paused_at.is_some()
    }

    pub(super) fn pause(&mut self, now: Duration) {
        self.paused_at.get_or_insert(now);
    }

    /// Its deadline moves by the time that it has waited.
    pub(super) fn resume(&mut self, now: Duration) {
        if let Some(paused_at) = self.paused_at.take() {
            self.last_start += now.saturating_sub(paused_at);
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        first_failure(&self.results).is_some()
    }

    pub(super) fn has_passed(&self) -> bool {
        self.results
            .iter()
            .any(|result| result.outcome == Outcome::Pass)
    }

    pub(super) fn deadline(&self) -> Duration {
        self.last_start + self.limits.time
    }

    /// When it began, and how long it took.
    pub(super) fn time(&self) -> Option<(Duration, Duration)> {
        Some((self.first_start, self.duration?))
    }

    pub(super) fn usage(&self) -> Usage {
        self.meter.total(self.starts > 1)
    }

    pub(super) fn print(&mut self, text: &str, skip_output: &[&str]) {
        self.output.push(text);
        if self.skip_sign.is_none() {
            let sign = skip_output.iter().find(|sign| text.contains(**sign));
            self.skip_sign = sign.map(|sign| (*sign).to_owned());
        }
    }

    pub(super) fn refuse(&mut self, refusal: &str) {
        self.ran_out_of_memory = true;
        let is_new = !self.refusals.iter().any(|known| known == refusal);
        if is_new && self.refusals.len() < MOST_REFUSALS {
            self.refusals.push(refusal.to_owned());
        }
    }

    /// Its results, corrected by what the guard saw and by what it printed.
    pub(super) fn take_attempts(&mut self, name: &str, rules: &Rules) -> Vec<Attempt> {
        let output = self.output.take();
        let mut attempts = std::mem::take(&mut self.results);
        for (rank, attempt) in attempts.iter_mut().enumerate() {
            match attempt.outcome {
                Outcome::Pass => *attempt = self.true_result_of_a_pass(rules),
                _ => add_failure_text(attempt, name, &output, rules),
            }
            attempt.rank = rank as u32;
        }
        // The ranks' output is mixed, so one copy serves them all.
        let failed = first_failure(&attempts);
        if let Some(attempt) = attempts.get_mut(failed.unwrap_or(0)) {
            attempt.output = output;
        }
        let further = self.further_failures.drain(..);
        attempts.extend(further.map(Attempt::further_failure));
        attempts
    }

    fn true_result_of_a_pass(&self, rules: &Rules) -> Attempt {
        if let Some(offence) = self.offence() {
            Attempt::new(Outcome::Fail, offence)
        } else if let Some(sign) = &self.skip_sign {
            Attempt::passed_printing(sign, rules.device_required)
        } else if !self.refusals.is_empty() {
            Attempt::new(Outcome::Guarded, "")
        } else {
            Attempt::new(Outcome::Pass, "")
        }
    }

    /// What it did that a watch or the manifest forbids.
    fn offence(&self) -> Option<String> {
        if self.violation.is_some() {
            return self.violation.clone();
        }
        let usage = self.usage();
        if let Some(most) = self.limits.allocations
            && usage.allocations > u64::from(most)
        {
            return Some(format!(
                "more driver allocations than max-allocs allows\nit made {}, and may make {most}",
                usage.allocations
            ));
        }
        let most = self.limits.leaked_bytes?;
        (usage.leaked_bytes > most).then(|| {
            format!(
                "more memory left allocated than max-leak allows\nit left {}, and may leave {}",
                text::size(usage.leaked_bytes),
                text::size(most)
            )
        })
    }
}

pub(super) fn first_failure(attempts: &[Attempt]) -> Option<usize> {
    attempts
        .iter()
        .position(|attempt| attempt.outcome.is_failure())
}

fn add_failure_text(attempt: &mut Attempt, name: &str, output: &str, rules: &Rules) {
    let failure_text = || (rules.protocol.failure_text)(name, output);
    match attempt.outcome {
        Outcome::Fail if attempt.message.is_empty() => {
            attempt.message = failure_text().unwrap_or_else(|| output.trim().to_owned());
        }
        Outcome::Skip if attempt.message.is_empty() => {
            attempt.message = failure_text().unwrap_or_default();
        }
        // A panic that aborts, or an assertion before a crash, tells one crash
        // from another.
        Outcome::Crash => {
            // A log's last lines are its tool's.
            let last = || (rules.plan == Plan::Closed).then(|| last_lines(output));
            if let Some(text) = failure_text().or_else(last).filter(|text| !text.is_empty()) {
                attempt.message = format!("{}\n{text}", attempt.message);
            }
        }
        _ => {}
    }
}

fn last_lines(output: &str) -> String {
    const MOST: usize = 5;
    let lines = Vec::from_iter(output.lines().filter(|line| !line.trim().is_empty()));
    lines[lines.len().saturating_sub(MOST)..].join("\n")
}
