//! Decides, before anything starts, what becomes of each selected test.

use std::rc::Rc;

use model::error::Result;
use model::finding::Finding;
use model::manifest::Needs;
use model::outcome::{Attempt, Outcome};
use model::report::Measures;
use model::text;

use super::context::RunContext;
use super::job::{Isolation, Job, PlannedTest};
use super::subtests::Subtests;
use super::timings::Timings;
use crate::batch::Limits;
use crate::framework::{Feed, ListedProgram, ProgramId, Schedule, Test};
use crate::pool::{Card, CardSet, Pool, Request};

/// A card has no more slots than this.
const MOST_SLOTS: usize = 256;

pub(super) struct Plan<'a> {
    pub pool: Pool,
    pub to_start: Vec<Job<'a>>,
    /// Those that are withheld or skipped. Each has its one attempt.
    pub not_to_start: Vec<Job<'a>>,
    pub warnings: Vec<String>,
}

impl<'a> Plan<'a> {
    /// `errors` are those of the skips.
    pub(super) fn new(
        context: &RunContext<'a>,
        mut errors: Vec<Finding>,
        timings: Option<&Timings>,
    ) -> Result<Self> {
        let (pool, mut warnings) = context.environment.pool_of(cards(context)?);
        warnings.extend(context.environment.warnings.iter().cloned());
        let mut planner = Planner {
            context,
            pool: &pool,
            timings,
            last_fit: None,
        };
        let selected = context.programs.iter().flat_map(ListedProgram::selected);
        let (mut to_start, mut not_to_start) = (Vec::with_capacity(selected.count()), Vec::new());
        for (program, listed) in ProgramId::enumerate(context.programs) {
            for test in listed.selected() {
                match planner.job(program, test) {
                    Ok(job) if job.attempts.is_empty() => to_start.push(job),
                    Ok(job) => not_to_start.push(job),
                    Err(finding) => errors.push(finding),
                }
            }
        }
        if !errors.is_empty() {
            return Err(context.config.manifest.error(errors));
        }
        Ok(Self {
            pool,
            to_start,
            not_to_start,
            warnings,
        })
    }
}

/// The machine's cards, each with its slots.
fn cards(context: &RunContext) -> Result<Vec<Card>> {
    let (manifest, devices) = (
        context.config.manifest,
        &context.environment.machine.devices,
    );
    let default = default_slots(context);
    let by_name = manifest.slots();
    let mut cards = Vec::new();
    for (index, device) in devices.iter().enumerate() {
        let slots = by_name.map_or(Ok(default), |slots| slots.of(&device.name));
        cards.push(Card {
            uuid: device.uuid.clone().unwrap_or_else(|| index.to_string()),
            slots: slots.map_err(|why| manifest.error([why]))?,
            memory: device.memory_bytes,
        });
    }
    if cards.is_empty() {
        cards.push(Card {
            uuid: String::new(),
            slots: default,
            memory: 0,
        });
    }
    Ok(cards)
}

/// The slots of each card, where the manifest sets none.
fn default_slots(context: &RunContext) -> u32 {
    let preferences = &context.config.preferences;
    let mut adapters = context.programs.iter().map(|listed| &listed.adapter);
    let may_share = !adapters.any(|adapter| adapter.may_assume_one_process());
    let by_tool = preferences.slots.map(|slots| slots as usize);
    let at_once = by_tool
        .or(preferences.threads.filter(|_| may_share))
        .unwrap_or(1);
    let cards = context.environment.machine.devices.len().max(1);
    at_once.div_ceil(cards).clamp(1, MOST_SLOTS) as u32
}

struct Planner<'a, 'p> {
    context: &'p RunContext<'a>,
    pool: &'p Pool,
    timings: Option<&'p Timings>,
    /// Most tests ask for the same as the one before, which is known to fit.
    last_fit: Option<Request>,
}

impl<'a> Planner<'a, '_> {
    /// A job that is not to start has an attempt already.
    fn job(&mut self, program: ProgramId, test: &'a Test) -> Result<Job<'a>, Finding> {
        let context = self.context;
        let (manifest, listed) = (context.config.manifest, &context.programs[program]);
        // A test that is being tried is expected to pass.
        let is_tried = context.resolvers.is_tried(listed.suite(), &test.name);
        let mut matches = manifest.matching_in(listed.suite(), &test.name);
        matches.retain(|_| !is_tried);
        let resolvers = context.resolvers_of(program);
        let needs = resolvers.needs_of(listed.suite(), &test.name)?;
        let (mut withholding, mut may_fail) = (CardSet::default(), test.has_failing_subtest);
        let mut may_end_its_process = needs.allow_sticky_error;
        for (card, resolver) in resolvers.iter().enumerate() {
            if matches.is_empty() {
                break;
            }
            let expected = resolver.decide(&matches, listed.suite(), &test.name)?;
            if expected.withholds() {
                withholding = withholding.with(CardSet::only(card));
            }
            may_fail |= expected.outcomes.has(Outcome::Fail);
            may_end_its_process |= [Outcome::Crash, Outcome::Timeout]
                .into_iter()
                .any(|death| expected.outcomes.has(death));
        }
        // An entry for a finding must not accept an executable's own failure too.
        if may_fail && listed.feed() == Feed::Itself {
            context.checking[program].keeps_status.set(true);
        }
        let mut request = self.request(program, &needs);
        // A test may choose another card than the one that it is given.
        let is_known_withheld = test
            .result
            .as_ref()
            .is_some_and(|known| known.outcome == Outcome::Withheld);
        if is_known_withheld || !withholding.is_empty() {
            request.allowed = CardSet::default();
        }
        request.exclusive |= is_tried;
        let judged_by = request.allowed.iter().chain(withholding.iter()).next();
        let is_fresh = needs.fresh_process.or(manifest.fresh_process());
        let is_alone = is_fresh.unwrap_or(listed.schedule.isolates_tests)
            || needs.allow_running_kernel
            || test.runs_alone
            // Its failure could hide another test's finding.
            || ((may_fail || may_end_its_process) && context.is_checked(program))
            || is_tried;
        let planned = PlannedTest {
            group: test.group,
            program,
            name: &test.name,
            may_end_its_process,
            matches,
            limits: self.limits(program, test, &needs),
            weight: self
                .timings
                .map_or(1, |timings| timings.micros(listed.suite(), &test.name.name)),
            excuses_exit: may_fail && listed.adapter.protocol().failure_status.is_some(),
        };
        Ok(Job {
            test: Rc::new(planned),
            cohort: 0,
            investigation: None,
            was_investigated: false,
            subtests: Subtests::default(),
            fails_after: Vec::new(),
            attempts: self.why_not(test, &needs, &request).into_iter().collect(),
            request,
            isolation: if is_alone {
                Isolation::Alone
            } else {
                Isolation::Shared
            },
            measures: Measures {
                checker: context.own_checker(program),
                cards: judged_by.filter(|card| *card > 0).into_iter().collect(),
                ..Measures::default()
            },
        })
    }

    fn request(&self, program: ProgramId, needs: &Needs) -> Request {
        let (cards, schedule) = (
            self.context.resolvers.len(),
            &self.context.programs[program].schedule,
        );
        let mut request = Request {
            slots: needs.slots.or_else(|| self.slots(schedule)).unwrap_or(1),
            gpus: needs.gpus.or(schedule.gpus).unwrap_or(1),
            memory: needs.memory.unwrap_or(0),
            card_sizes: needs.card_sizes.clone(),
            exclusive: needs.exclusive,
            allowed: CardSet::first(cards),
        };
        let invocation = &self.context.programs[program].program.invocation;
        request.gpus = request
            .gpus
            .max(self.context.environment.cards_for_own_choice(invocation));
        // The process may land on any card, so it holds them all.
        if self.context.environment.launcher_places {
            request.gpus = request.gpus.max(cards as u32);
        }
        request
    }

    /// The pool's slots for the share of a card that a tool's project asks for.
    /// It never asks for more than a whole card.
    fn slots(&self, schedule: &Schedule) -> Option<u32> {
        let asked = u64::from(schedule.slots?);
        let whole = self.pool.cards().iter().map(|card| card.slots).min()?;
        let share = match schedule.card_slots {
            Some(of) => (asked * u64::from(whole)).div_ceil(of.max(1).into()),
            None => asked,
        };
        u32::try_from(share.clamp(1, whole.into())).ok()
    }

    fn limits(&self, program: ProgramId, test: &Test, needs: &Needs) -> Limits {
        let (config, listed) = (self.context.config, &self.context.programs[program]);
        let checker = self.context.checking[program].checker;
        let by_option = config.options.timeout.map(|limit| limit.0);
        let time = needs.timeout.or(by_option).or(test.time_limit);
        Limits {
            time: time.unwrap_or_else(|| config.manifest.timeout_under(checker)),
            allocations: needs.max_allocs,
            leaked_bytes: needs.max_leak,
            allows_sticky_error: needs.allow_sticky_error,
            allows_running_kernel: needs.allow_running_kernel,
            needs_guard: self.context.needs_guard(listed, needs),
        }
    }

    /// The attempt that stands for a test that is not to start.
    fn why_not(&mut self, test: &Test, needs: &Needs, request: &Request) -> Option<Attempt> {
        let environment = self.context.environment;
        if request.allowed.is_empty() {
            return Some(Attempt::new(Outcome::Withheld, ""));
        }
        if let Some(reason) = test.ignored.as_ref().or(environment.skipped.as_ref()) {
            return Some(Attempt::new(Outcome::Skip, reason));
        }
        if let Some(known) = &test.result {
            return Some(Attempt::clone(known));
        }
        let has_device = !environment.machine.devices.is_empty();
        if has_device || needs.gpus.is_none() {
            if self.last_fit.as_ref() == Some(request) {
                return None;
            }
            if self.pool.fit(request).is_some() {
                self.last_fit = Some(request.clone());
                return None;
            }
        }
        let offered = if has_device {
            self.offer(request.allowed)
        } else {
            "none".into()
        };
        let reason = format!("needs {}; this machine offers {offered}", describe(request));
        Some(Attempt::new(Outcome::Skip, reason))
    }

    /// `2 (1 slot and 79.2 GiB, 1 slot and 79.2 GiB)`.
    fn offer(&self, cards: CardSet) -> String {
        let each = cards.iter().map(|card| {
            let Card { slots, memory, .. } = self.pool.cards()[card];
            format!(
                "{} and {}",
                text::count(slots as usize, "slot"),
                text::size(memory)
            )
        });
        format!("{} ({})", cards.len(), text::some_of(each, 4))
    }
}

/// `2 GPUs, 8.0 GiB on each, exclusive`.
pub(super) fn describe(request: &Request) -> String {
    let mut parts = vec![text::count(request.gpus as usize, "GPU")];
    if request.slots > 1 {
        parts.push(text::count(request.slots as usize, "slot"));
    }
    if request.memory > 0 {
        parts.push(format!("{} on each", text::size(request.memory)));
    }
    if !request.card_sizes.is_empty() {
        parts.push(format!("card sizes {:?}", request.card_sizes));
    }
    if request.exclusive {
        parts.push("exclusive".into());
    }
    parts.join(", ")
}
