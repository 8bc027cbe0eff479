//! The one runner: starts processes as cards come free, watches them all, and replaces those that die.

use std::time::{Duration, Instant};

use super::cards::{Cards, Grant, LOOK_AGAIN};
use super::plan::{Job, Plan, Setting};
use super::queue::Queue;
use super::settle::Settler;
use super::suite::Feed;
use super::tracker::{Note, Tracker};
use crate::device::faults;
use crate::error::{Error, Result};
use crate::native::codes::Code;
use crate::pool::{CardSet, Request};
use crate::process::{self, Child, Ending, Invocation};
use crate::report::{ErrorRecord, Recorder};
use crate::text;

/// After this many processes of a suite in a row give no result, the environment is broken.
const MOST_BARREN: usize = 3;
/// A test that has run this long may be about to reboot the host, so its name goes to disk.
const SYNC_AFTER: Duration = Duration::from_secs(1);
/// A worker's batches grow while they take less than this. Other runs get the card between them.
const QUICK_BATCH: Duration = Duration::from_millis(50);
const LARGEST_BATCH: usize = 1024;

/// One process.
struct Lane<'a> {
    child: Child,
    tracker: Tracker<'a>,
    invocation: Invocation,
    suite: usize,
    cards: CardSet,
    /// With the time of the batch's start. `None` between batches.
    grant: Option<(Grant, Instant)>,
    /// It waits for another batch when this one is done.
    takes_more: bool,
    batch_size: usize,
}

impl Lane<'_> {
    fn is_idle(&self) -> bool {
        self.grant.is_none() && self.takes_more
    }

    fn retire(&mut self) {
        self.takes_more = false;
        self.child.close_input();
        self.tracker.touch();
    }
}

struct Runner<'a, 'r> {
    setting: &'a Setting<'a>,
    settler: Settler<'a, 'r>,
    queue: Queue<'a>,
    lanes: Vec<Lane<'a>>,
    cards: Cards,
    threads: usize,
    /// For each suite.
    barren: Vec<usize>,
    /// When the first test began that the disk does not know of.
    unsynced: Option<Instant>,
    /// Cards came free, or jobs came back.
    changed: bool,
}

pub(super) fn run<'a>(
    setting: &'a Setting<'a>,
    plan: Plan<'a>,
    recorder: &mut Recorder<'a>,
) -> Result<()> {
    let mut settler = Settler::new(setting, recorder);
    let (jobs, not_to_start): (Vec<_>, Vec<_>) = plan
        .jobs
        .into_iter()
        .partition(|job| job.attempts.is_empty());
    not_to_start
        .into_iter()
        .try_for_each(|job| settler.record(job))?;
    if jobs.is_empty() {
        return Ok(());
    }
    let threads = setting.order.manner.threads.unwrap_or(usize::MAX);
    let mut runner = Runner {
        setting,
        settler,
        queue: Queue::new(jobs, &plan.pool, threads),
        lanes: Vec::new(),
        cards: Cards::new(plan.pool, setting.environment.folder_for_leases()?)?,
        threads,
        barren: vec![0; setting.suites.len()],
        unsynced: None,
        changed: true,
    };
    while runner.step()? {}
    runner.settler.close()?;
    match runner.queue.len() {
        0 => Ok(()),
        left => Err(Error::Environment(format!(
            "{} could not run: the cards that they need were taken out",
            text::count(left, "test")
        ))),
    }
}

impl<'a> Runner<'a, '_> {
    /// False when nothing more can happen.
    fn step(&mut self) -> Result<bool> {
        if self.setting.order.manner.fail_fast && self.settler.recorder.is_red() {
            self.queue.groups.clear();
            self.lanes
                .iter_mut()
                .for_each(|lane| lane.child.stop(Ending::Stopped));
        }
        if std::mem::take(&mut self.changed) || self.cards.is_queued() {
            self.schedule()?;
        }
        if self.lanes.is_empty() && !self.cards.is_queued() {
            return Ok(false);
        }
        let recorder = &mut *self.settler.recorder;
        let idle = self.lanes.iter().all(|lane| lane.grant.is_none());
        self.cards.note_wait(
            idle,
            self.setting.order.options.lock_timeout.0,
            &mut recorder.console,
        )?;
        recorder.flush(
            self.lanes
                .iter()
                .find_map(|lane| lane.tracker.running())
                .unwrap_or_default(),
        )?;
        if self
            .unsynced
            .take_if(|since| since.elapsed() >= SYNC_AFTER)
            .is_some()
        {
            recorder.sync()?;
        }

        let timed = self
            .lanes
            .iter()
            .filter(|lane| !lane.is_idle() && !lane.child.is_stopping());
        let soon = Instant::now()
            + if self.cards.is_queued() {
                LOOK_AGAIN
            } else {
                SYNC_AFTER
            };
        let until = timed
            .map(|lane| lane.tracker.deadline().0)
            .chain(self.unsynced.map(|since| since + SYNC_AFTER))
            .fold(soon, Instant::min);
        process::wait_for_any(self.lanes.iter_mut().map(|lane| &mut lane.child), until);
        (0..self.lanes.len())
            .rev()
            .try_for_each(|lane| self.attend(lane))?;
        Ok(true)
    }

    fn schedule(&mut self) -> Result<()> {
        let all = CardSet::first(self.cards.pool.cards().len());
        let (mut reserved, mut wanted, mut place) = (CardSet::default(), CardSet::default(), 0);
        while let Some(group) = self.queue.groups.get(place).filter(|_| reserved != all) {
            if self
                .lanes
                .iter()
                .filter(|lane| lane.grant.is_some())
                .count()
                >= self.threads
            {
                break;
            }
            let request = Request {
                allowed: group.request.allowed.without(reserved),
                ..group.request.clone()
            };
            match self.cards.grant(&request)? {
                Some(grant) => self.start(place, grant)?,
                None => {
                    // Later groups keep off the cards that this one waits for, so it is not starved.
                    let held_elsewhere = self.cards.pool.fit(&request);
                    wanted = wanted.with(held_elsewhere.unwrap_or_default());
                    reserved = reserved.with(
                        held_elsewhere
                            .or_else(|| self.cards.pool.idle().fit(&request))
                            .unwrap_or_default(),
                    );
                    place += 1;
                }
            }
        }
        let stuck = wanted.is_empty() && self.lanes.iter().all(|lane| lane.grant.is_none());
        for lane in self
            .lanes
            .iter_mut()
            .filter(|lane| lane.is_idle() && (stuck || !self.queue.has_suite(lane.suite)))
        {
            lane.retire();
        }
        self.cards.queue_for(wanted)
    }

    fn start(&mut self, place: usize, grant: Grant) -> Result<()> {
        let (index, cards, alone) = (
            self.queue.groups[place].suite,
            grant.cards(),
            self.queue.next_is_alone(place),
        );
        let (suite, environment) = (&self.setting.suites[index], self.setting.environment);
        let feed = suite.adapter.feed(!suite.invocation.launcher.is_empty());
        let kept = self.lanes.iter().position(|lane| {
            !alone && lane.is_idle() && (lane.suite, lane.cards) == (index, cards)
        });
        let most = if feed == Feed::Input {
            kept.map_or(1, |lane| self.lanes[lane].batch_size)
        } else {
            usize::MAX
        };
        let batch: Vec<Job> = self.queue.take(place, feed, most);
        let names: Vec<&str> = batch.iter().map(|job| job.name).collect();

        if kept.is_none() {
            let mut invocation = environment.prepare(&suite.invocation, cards);
            suite
                .adapter
                .select(&mut invocation, &names, environment, cards);
            let child = match Child::start(&invocation, &environment.token, feed == Feed::Input) {
                Ok(child) => child,
                Err(why) if feed == Feed::Itself && invocation.launcher.is_empty() => {
                    self.cards.give_back(grant);
                    return batch
                        .into_iter()
                        .try_for_each(|job| self.settler.unstartable(job, &invocation, &why));
                }
                Err(why) => {
                    let what = "a test process could not be started.";
                    return Err(self.broken(index, &invocation, what, &why.to_string(), ""));
                }
            };
            let tracker = Tracker::new(self.setting, index, cards);
            let takes_more = feed == Feed::Input && !alone;
            self.lanes.push(Lane {
                child,
                tracker,
                invocation,
                suite: index,
                cards,
                grant: None,
                takes_more,
                batch_size: 1,
            });
        }
        let place = kept.unwrap_or(self.lanes.len() - 1);
        let lane = &mut self.lanes[place];
        lane.grant = Some((grant, Instant::now()));
        lane.tracker.assign(batch);
        match feed {
            Feed::Input => lane.child.send((names.join("\t") + "\n").as_bytes()),
            Feed::Itself => lane.tracker.begin_first(),
            Feed::Arguments(_) => {}
        }
        self.act_on_notes(place, None)
    }

    /// Reads what a process has said, and holds it to its deadline.
    fn attend(&mut self, place: usize) -> Result<()> {
        let (lane, now) = (&mut self.lanes[place], Instant::now());
        let (echo, console) = (
            self.setting.order.manner.echo,
            &mut self.settler.recorder.console,
        );
        let ending = lane.child.read(&mut |piece| {
            let printed = lane.tracker.read(piece, now);
            if echo && !printed.is_empty() {
                console.raw(printed);
            }
        });
        let (deadline, limit) = lane.tracker.deadline();
        match ending {
            Some(ending) => lane.tracker.end(ending),
            None if now >= deadline && !lane.is_idle() && !lane.child.is_stopping() => {
                lane.tracker.time_out();
                lane.child.stop(Ending::TimedOut(limit));
            }
            None => {}
        }
        self.act_on_notes(place, ending)?;

        let lane = &mut self.lanes[place];
        if !lane.tracker.has_work() || !lane.tracker.can_go_on() {
            // Only a worker that stays lets go of its cards before it has ended.
            let stays = lane.takes_more && lane.tracker.can_go_on();
            if !stays && lane.child.takes_input() {
                lane.retire();
            }
            if let Some((grant, began)) = lane.grant.take_if(|_| stays || ending.is_some()) {
                lane.batch_size = if began.elapsed() < QUICK_BATCH {
                    LARGEST_BATCH.min(lane.batch_size * 4)
                } else {
                    1
                };
                self.cards.give_back(grant);
                self.changed = true;
            }
        }
        if ending.is_some() {
            self.lanes.swap_remove(place);
            self.changed = true;
        }
        Ok(())
    }

    fn act_on_notes(&mut self, place: usize, ending: Option<Ending>) -> Result<()> {
        let (index, cards) = (self.lanes[place].suite, self.lanes[place].cards);
        let suite = &self.setting.suites[index];
        for note in std::mem::take(&mut self.lanes[place].tracker.notes) {
            let lane = &mut self.lanes[place];
            match note {
                Note::Started(name) => {
                    self.unsynced.get_or_insert_with(Instant::now);
                    self.settler.recorder.start(&suite.name, name)?;
                }
                Note::Tried { job, killed } => {
                    self.barren[index] = 0;
                    if let Some(job) = self.settler.tried(
                        job,
                        killed,
                        ending.map(|ending| (&lane.invocation, ending)),
                    )? {
                        self.queue.put_back(job);
                        self.changed = true;
                    }
                }
                Note::Unfinished(job) => self.queue.put_back(job),
                Note::Stop => lane.child.stop(Ending::Stopped),
                Note::Unguarded(why) => {
                    return Err(crate::environment::unguarded(&suite.name, &why));
                }
                Note::CardFault(code) => self.take_out(cards, code),
                Note::Error(message, output) => {
                    self.settler
                        .recorder
                        .error(ErrorRecord::new(&suite.name, message, output))?
                }
                Note::Doubt(suspects, ending) => self.settler.doubt(index, suspects, ending),
                Note::Barren(output) => {
                    self.barren[index] += 1;
                    if self.barren[index] >= MOST_BARREN {
                        let what = format!(
                            "{MOST_BARREN} processes of {} in a row ended before any test began.",
                            suite.name
                        );
                        let how = ending.map(|ending| ending.to_string()).unwrap_or_default();
                        return Err(self.broken(
                            index,
                            &self.lanes[place].invocation,
                            &what,
                            &how,
                            &output,
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn take_out(&mut self, cards: CardSet, code: &Code) {
        let uuids: Vec<_> = cards
            .iter()
            .map(|card| self.cards.pool.cards()[card].uuid.as_str())
            .collect();
        let warning = format!(
            "{} is taken out: {}",
            uuids.join(", "),
            faults::explain("a test's call", code.number)
        );
        self.settler.recorder.console.warn(&warning);
        self.cards.pool.take_out(cards);
        for lane in self
            .lanes
            .iter_mut()
            .filter(|lane| lane.cards.without(cards) != lane.cards)
        {
            lane.tracker.spoil();
            lane.child.stop(Ending::Stopped);
        }
    }

    fn broken(
        &self,
        suite: usize,
        failed: &Invocation,
        what: &str,
        how: &str,
        output: &str,
    ) -> Error {
        let (suite, environment) = (&self.setting.suites[suite], self.setting.environment);
        let mut listing = environment.prepare(&suite.invocation, environment.all_cards());
        suite.adapter.list_only(&mut listing);
        Error::Environment(environment.diagnose(what, failed, how, output, &listing))
    }
}
