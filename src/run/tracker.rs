//! Follows one process: from its output and its ending, works out what became of each test.

use std::time::{Duration, Instant};

use super::plan::{Job, Setting};
use super::suite::{Adapter, Event};
use super::trial::Trial;
use crate::capture::Capture;
use crate::device::faults;
use crate::native::codes::{Code, Reach};
use crate::native::guard;
use crate::outcome::{Attempt, Outcome};
use crate::pool::CardSet;
use crate::process::{Ending, Piece};

/// What the runner must act on.
pub(super) enum Note<'a> {
    Started(&'a str),
    /// The job has new attempts. They may be retried unless something else killed the process.
    Tried {
        job: Job<'a>,
        killed: bool,
    },
    /// The job must run again, or has not run yet.
    Unfinished(Job<'a>),
    /// The process is of no more use.
    Stop,
    /// A test began without the guard.
    Unguarded(String),
    CardFault(&'static Code),
    /// A failure that no test explains, and the output around it.
    Error(String, String),
    /// Ranks were in different tests when the process died, so each of these runs again alone.
    Doubt(Vec<&'a str>, String),
    /// It ended with no result at all. This is what it printed.
    Barren(String),
}

pub(super) struct Tracker<'a> {
    setting: &'a Setting<'a>,
    adapter: &'a dyn Adapter,
    cards: CardSet,
    /// `None` once concluded.
    trials: Vec<Option<Trial<'a>>>,
    /// Those that are begun and not concluded, oldest first.
    active: Vec<usize>,
    /// The trial whose fixtures are being set up.
    preparing: Option<usize>,
    /// Where the next name is likely to be.
    next: usize,
    left: usize,
    concluded: usize,
    last_event: Instant,
    /// Output and refusals from outside any test.
    between: Capture,
    refusals: Vec<String>,
    /// `Some` once the guard has spoken: empty, or why it cannot count.
    guard: Option<String>,
    has_failure: bool,
    finished: bool,
    spent: bool,
    /// A sticky error makes what follows worthless.
    spoiled: bool,
    timed_out: bool,
    pub notes: Vec<Note<'a>>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(setting: &'a Setting<'a>, suite: usize, cards: CardSet) -> Self {
        Self {
            setting,
            adapter: &*setting.suites[suite].adapter,
            cards,
            trials: Vec::new(),
            active: Vec::new(),
            preparing: None,
            next: 0,
            left: 0,
            concluded: 0,
            last_event: Instant::now(),
            between: Capture::default(),
            refusals: Vec::new(),
            guard: None,
            has_failure: false,
            finished: false,
            spent: false,
            spoiled: false,
            timed_out: false,
            notes: Vec::new(),
        }
    }

    /// The last batch is concluded.
    pub(super) fn assign(&mut self, batch: Vec<Job<'a>>) {
        self.trials = batch.into_iter().map(|job| Some(Trial::new(job))).collect();
        (self.left, self.next, self.last_event) = (self.trials.len(), 0, Instant::now());
    }

    /// For a process that is its one test.
    pub(super) fn begin_first(&mut self) {
        self.begin(0, Instant::now());
    }

    pub(super) fn has_work(&self) -> bool {
        self.left > 0
    }

    pub(super) fn can_go_on(&self) -> bool {
        !(self.spent || self.spoiled || self.timed_out)
    }

    pub(super) fn spoil(&mut self) {
        self.spoiled = true;
        self.notes.push(Note::Stop);
    }

    pub(super) fn running(&self) -> Option<&'a str> {
        Some(self.trials[*self.active.last()?].as_ref()?.job.name)
    }

    fn is_single(&self) -> bool {
        self.setting.environment.ranks == Some(1)
    }

    fn open(&self) -> impl Iterator<Item = (usize, &Trial<'a>)> {
        self.active.iter().filter_map(|index| {
            Some((
                *index,
                self.trials[*index]
                    .as_ref()
                    .filter(|trial| trial.is_open())?,
            ))
        })
    }

    /// When it must be stopped, and the limit that will then have passed.
    pub(super) fn deadline(&self) -> (Instant, Duration) {
        let of_tests = self
            .open()
            .filter_map(|(_, trial)| Some((trial.deadline()?, trial.job.limit)))
            .min();
        of_tests.unwrap_or((
            self.last_event + self.setting.environment.start_limit,
            self.setting.environment.start_limit,
        ))
    }

    /// From here on its output changes nothing, so the test that overran is the one that is charged.
    pub(super) fn time_out(&mut self) {
        self.timed_out = true;
    }

    pub(super) fn touch(&mut self) {
        self.last_event = Instant::now();
    }

    /// Returns the part of the piece that a test printed.
    pub(super) fn read<'p>(&mut self, piece: Piece<'p>, now: Instant) -> &'p str {
        let (text, event) = match (
            self.adapter.event(&piece).filter(|_| !self.timed_out),
            &piece,
        ) {
            (Some((before, event)), _) => (before, Some(event)),
            (None, Piece::Text(text)) => (*text, None),
            (None, Piece::Frame { pid, kind, text }) => {
                self.hear_guard(pid, kind, text);
                ("", None)
            }
        };
        self.print(text);
        let is_real = event.is_none_or(|event| self.follow(event, now));
        match piece {
            // It only looked like an event.
            Piece::Text(line) if !is_real => {
                self.print(&line[text.len()..]);
                line
            }
            _ => text,
        }
    }

    fn print(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let current = self.active.last().copied().or(self.preparing);
        match current.and_then(|index| self.trials[index].as_mut()) {
            Some(trial) if trial.is_open() || trial.starts == 0 => {
                trial.print(text, &self.setting.skip_output)
            }
            // What follows a result is the test's if the result was its own imitation, and else nobody's.
            Some(trial) => {
                trial.print(text, &[]);
                self.between.push(text);
            }
            None => self.between.push(text),
        }
    }

    fn hear_guard(&mut self, pid: &str, kind: &str, text: &str) {
        let current = self.open().last().map(|(index, _)| index);
        match (kind, current.and_then(|index| self.trials[index].as_mut())) {
            (guard::ATTACHED, _) => self.guard = Some(text.to_owned()),
            (guard::USAGE, Some(trial)) => trial.count(pid, text),
            (guard::REFUSED, Some(trial)) => trial.refuse(text),
            (guard::REFUSED, None) if self.refusals.len() < 16 => {
                self.refusals.push(text.to_owned())
            }
            (guard::VIOLATION, Some(trial)) => trial.violate(text),
            (guard::VIOLATION, None) => self.notes.push(Note::Error(
                "a forbidden driver call was made outside any test".into(),
                text.into(),
            )),
            _ => {}
        }
    }

    fn find(&self, is_it: impl Fn(&Trial) -> bool) -> Option<usize> {
        let mut likely_first = self
            .active
            .iter()
            .rev()
            .copied()
            .chain(self.next..self.trials.len())
            .chain(0..self.next);
        likely_first.find(|index| self.trials[*index].as_ref().is_some_and(&is_it))
    }

    /// False if the event cannot be the framework's, so that a test must have printed it.
    fn follow(&mut self, event: Event, now: Instant) -> bool {
        // With one rank, a result stands once the framework has moved on: until then the test may
        // have printed it, and the true one is still to come.
        if self.is_single() && !matches!(event, Event::End(..)) {
            if self.open().next().is_some() {
                return false;
            }
            if let Some(index) = self.active.first().copied() {
                self.conclude(index, false);
            }
        }
        match event {
            Event::Preparing(prefix) => {
                self.preparing =
                    self.find(|trial| trial.starts == 0 && trial.job.name.starts_with(&*prefix))
            }
            Event::Start(name) => match self.find(|trial| trial.job.name == name) {
                Some(index) => self.begin(index, now),
                None => return false,
            },
            Event::End(name, outcome, message) => {
                let found = self.active.iter().copied().find(|index| {
                    self.trials[*index]
                        .as_ref()
                        .is_some_and(|trial| trial.job.name == name)
                });
                let (single, ranks) = (self.is_single(), self.setting.environment.ranks);
                let Some((index, trial)) =
                    found.and_then(|index| Some((index, self.trials[index].as_mut()?)))
                else {
                    return false;
                };
                if single {
                    trial.results.clear();
                }
                trial.end(Attempt::new(outcome, message), now);
                if ranks == Some(trial.results.len()) && (!single || self.adapter.is_worker()) {
                    self.conclude(index, false);
                }
            }
            Event::Trouble(message) => {
                self.has_failure = true;
                self.notes.push(Note::Error(message, self.between.take()));
            }
            Event::Finished => self.finished = true,
            Event::Spent => self.spent = true,
            Event::Noise => {}
        }
        self.last_event = now;
        true
    }

    fn begin(&mut self, index: usize, now: Instant) {
        let Some(trial) = &mut self.trials[index] else {
            return;
        };
        trial.start(now);
        self.refusals
            .drain(..)
            .for_each(|refusal| trial.refuse(&refusal));
        (self.preparing, self.next) = (None, index + 1);
        if trial.starts == 1 {
            self.active.push(index);
            if !self.spoiled {
                self.notes.push(Note::Started(trial.job.name));
            }
        }
    }

    fn take(&mut self, index: usize) -> Option<Trial<'a>> {
        self.active.retain(|other| *other != index);
        self.trials[index].take().inspect(|_| self.left -= 1)
    }

    fn conclude(&mut self, index: usize, killed: bool) {
        let Some(trial) = self.take(index) else {
            return;
        };
        let suite = &self.setting.suites[trial.job.suite];
        let counted = self.guard.is_some()
            || (self.setting.environment.guard.is_some()
                && !suite.adapter.is_worker()
                && crate::environment::is_script(&suite.invocation));
        let ran = trial
            .results
            .iter()
            .any(|result| result.outcome == Outcome::Pass);
        if ran
            && self
                .setting
                .environment
                .needs_guard(trial.job.max_allocs.is_some())
            && (!counted || self.guard.as_ref().is_some_and(|why| !why.is_empty()))
        {
            return self
                .notes
                .push(Note::Unguarded(self.guard.clone().unwrap_or_default()));
        }
        let (mut job, added) = trial.conclude(self.setting, self.cards, counted);
        let first_new = job.attempts.len() - added;
        let new = &mut job.attempts[first_new..];
        let failures = new.iter().filter(|attempt| attempt.outcome.is_failure());
        self.has_failure |= failures.clone().next().is_some();
        let lasting = failures
            .flat_map(|attempt| [&attempt.message, &attempt.output])
            .find_map(|text| faults::lasting(text));
        let (was_spoiled, was_first) = (self.spoiled, self.concluded == 0);
        self.concluded += 1;

        let mut is_suspect = false;
        match lasting.filter(|_| !was_spoiled) {
            Some(code) if code.reach == Reach::Card => {
                self.notes.push(Note::CardFault(code));
                self.spoil();
            }
            // An earlier test may have left the error behind, unseen. A process of its own will tell.
            Some(_) if !self.adapter.is_worker() && self.trials.len() > 1 => {
                is_suspect = !was_first && !killed;
                self.spoil();
            }
            _ => {}
        }
        if was_spoiled || is_suspect {
            new.iter_mut().for_each(|attempt| attempt.set_aside = true);
            job.alone |= is_suspect;
            self.notes.push(Note::Unfinished(job));
        } else {
            self.notes.push(Note::Tried { job, killed });
        }
    }

    /// The process is gone. Every job leaves in a note.
    pub(super) fn end(&mut self, ending: Ending) {
        let now = Instant::now();
        let ranks = self
            .trials
            .iter()
            .flatten()
            .map(|trial| trial.starts)
            .max()
            .unwrap_or(0);
        let has_failure = self.has_failure || self.trials.iter().flatten().any(Trial::has_failed);
        // A launcher ends the other ranks as soon as one has exited with a failure.
        let orderly = (self.finished || self.spent)
            && (ending == Ending::SUCCESS
                || (has_failure && Some(ending) == self.adapter.failing_exit()));
        let mut open: Vec<usize> = self.open().map(|(index, _)| index).collect();
        if open.is_empty()
            && let Some(index) = self.preparing.filter(|_| !orderly)
        {
            self.begin(index, now);
            open.push(index);
        }
        if self.timed_out {
            open.sort_by_key(|index| self.trials[*index].as_ref().and_then(Trial::deadline));
            open.truncate(1);
        }

        let (mut culprit, mut doubted) = (None, false);
        match open[..] {
            _ if self.spoiled || ending == Ending::Stopped || (orderly && !self.is_single()) => {}
            [index] => culprit = Some(index),
            [] if orderly || (self.concluded == 0 && self.active.is_empty()) => {}
            [] => {
                let when = if self.left == self.active.len() {
                    "after its last test"
                } else {
                    "between two tests"
                };
                self.notes.push(Note::Error(
                    format!("the process failed {when}: {ending}"),
                    self.between.take(),
                ));
            }
            _ => {
                let trials = self
                    .trials
                    .iter_mut()
                    .flatten()
                    .filter(|trial| trial.is_open());
                let names = trials.map(|trial| {
                    trial.job.alone = true;
                    trial.job.name
                });
                self.notes
                    .push(Note::Doubt(names.collect(), ending.to_string()));
                doubted = true;
            }
        }
        if let Some(trial) = culprit.and_then(|index| self.trials[index].as_mut()) {
            let attempt = self
                .adapter
                .result_of(ending, &trial.output())
                .unwrap_or_else(|| match ending {
                    Ending::TimedOut(_) => Attempt::new(Outcome::Timeout, ending.to_string()),
                    Ending::Status(_) => Attempt::new(
                        Outcome::Crash,
                        format!("{ending} in the middle of the test"),
                    ),
                    _ => Attempt::new(Outcome::Crash, ending.to_string()),
                });
            trial.end(attempt, now);
        }

        let complete = self.finished && ending == Ending::SUCCESS && !self.spoiled && !self.spent;
        for index in self.active.clone() {
            let stands = |trial: &Trial| {
                trial.results.len() >= ranks
                    || trial.has_failed()
                    || culprit == Some(index)
                    || (complete && !trial.results.is_empty())
            };
            if self.trials[index].as_ref().is_some_and(stands) {
                self.conclude(index, culprit == Some(index) && ending == Ending::KILLED);
            }
        }
        let never_reported =
            (complete || (orderly && self.is_single() && !self.spent)) && !self.spoiled;
        for index in (0..self.trials.len()).rev() {
            match &mut self.trials[index] {
                Some(trial) if never_reported => {
                    trial.end(
                        Attempt::new(Outcome::Missing, "its process finished without running it"),
                        now,
                    );
                    self.conclude(index, false);
                }
                _ => {
                    let unfinished = self.take(index).map(|trial| Note::Unfinished(trial.job));
                    self.notes.extend(unfinished);
                }
            }
        }
        if self.concluded == 0 && !doubted && ending != Ending::Stopped {
            let output = self.between.take();
            let fault = faults::lasting(&output).filter(|code| code.reach == Reach::Card);
            self.notes
                .push(fault.map_or(Note::Barren(output), Note::CardFault));
        }
    }
}
