//! Decides, before anything starts, what becomes of each selected test.

use std::time::Duration;

use super::conduct::Order;
use super::suite::Suite;
use crate::environment::Environment;
use crate::error::Result;
use crate::finding::Finding;
use crate::manifest::{Entry, Expectation, Manifest, Match, Needs, Resolver};
use crate::outcome::{Attempt, Outcome};
use crate::pool::{Card, CardSet, Pool, Request};
use crate::report::{Console, Measures};
use crate::text::{self, one_line};

/// A selected test, on its way to a verdict.
pub(super) struct Job<'a> {
    pub suite: usize,
    pub name: &'a str,
    matches: Vec<Match<'a>>,
    pub max_allocs: Option<u32>,
    pub request: Request,
    pub limit: Duration,
    /// It gets a process of its own.
    pub alone: bool,
    /// It may make its process exit with a failure, and still be green. Such tests share processes
    /// only with each other, or they would hide a failed teardown or a sanitizer's exit status.
    pub excuses_exit: bool,
    pub attempts: Vec<Attempt>,
    pub measures: Measures,
}

/// What holds for the whole run.
pub(super) struct Setting<'a> {
    pub order: &'a Order<'a>,
    pub environment: &'a Environment,
    pub suites: &'a [Suite],
    /// One for each card.
    pub resolvers: Vec<Resolver<'a>>,
    /// A passing test that prints one of these has really skipped.
    pub skip_output: Vec<&'a str>,
}

pub(super) struct Plan<'a> {
    pub pool: Pool,
    /// Those that have an attempt already are never started.
    pub jobs: Vec<Job<'a>>,
    pub warnings: Vec<String>,
}

impl<'a> Setting<'a> {
    pub(super) fn new(
        order: &'a Order<'a>,
        environment: &'a Environment,
        suites: &'a [Suite],
    ) -> Result<Self> {
        let resolvers = order
            .manifest
            .on_machine(&environment.machine, &order.options.judging.labels)?;
        Ok(Self {
            order,
            environment,
            suites,
            resolvers,
            skip_output: order.manifest.skip_output(),
        })
    }

    pub(super) fn all_tests(&self) -> impl Iterator<Item = (&'a str, &'a str)> + Clone {
        self.suites.iter().flat_map(|suite| {
            suite
                .tests
                .iter()
                .map(|test| (suite.name.as_str(), test.name.as_str()))
        })
    }

    /// By the card that the job ran on.
    pub(super) fn expectation(&self, job: &Job<'a>) -> Expectation<'a> {
        let resolver = &self.resolvers[job.measures.card()];
        resolver
            .decide(&job.matches, self.suites[job.suite].name.as_str(), job.name)
            .expect("planning found no conflict")
    }

    pub(super) fn plan(&self) -> Result<Plan<'a>> {
        let (manifest, pool) = (self.order.manifest, self.pool()?);
        let (mut errors, warnings) = self.check_skips();
        let (mut jobs, mut last_fit) = (Vec::new(), None);
        for (index, suite) in self.suites.iter().enumerate() {
            for test in suite.tests.iter().filter(|test| test.selected) {
                match self.job(index, &test.name) {
                    Ok((mut job, needs)) => {
                        let why_not =
                            self.why_not(&job, &needs, test.ignored.as_ref(), &pool, &mut last_fit);
                        job.attempts.extend(why_not);
                        jobs.push(job);
                    }
                    Err(finding) => errors.push(finding),
                }
            }
        }
        if errors.is_empty() {
            Ok(Plan {
                pool,
                jobs,
                warnings,
            })
        } else {
            Err(manifest.error(errors))
        }
    }

    fn pool(&self) -> Result<Pool> {
        let (manifest, devices) = (self.order.manifest, &self.environment.machine.devices);
        // Tests of other kinds may rely on a lock inside their process, so only the manifest can
        // put several of their processes on one card.
        let threads = self
            .order
            .manner
            .threads
            .filter(|_| self.suites.iter().all(|suite| suite.adapter.is_worker()));
        let default = threads.map_or(1, |threads| {
            threads.div_ceil(devices.len().max(1)).min(256) as u32
        });
        let slots = manifest.run.as_ref().and_then(|run| run.slots.as_ref());
        let mut cards = Vec::new();
        for (index, device) in devices.iter().enumerate() {
            let slots = slots
                .map_or(Ok(default), |slots| slots.of(device.name()))
                .map_err(|why| manifest.error([why]))?;
            let uuid = device.uuid.clone().unwrap_or_else(|| index.to_string());
            cards.push(Card {
                uuid,
                slots,
                memory: device.memory_bytes(),
            });
        }
        if cards.is_empty() {
            cards.push(Card {
                uuid: String::new(),
                slots: default,
                memory: 0,
            });
        }
        Ok(Pool::new(cards))
    }

    /// A `skip` never fails open: if a dangerous test is renamed, the run must not start.
    fn check_skips(&self) -> (Vec<Finding>, Vec<String>) {
        let manifest: &Manifest = self.order.manifest;
        let skips = |index: usize| {
            self.resolvers
                .iter()
                .any(|resolver| resolver.withholds_by(index))
        };
        let suites: Vec<&str> = self
            .suites
            .iter()
            .map(|suite| suite.name.as_str())
            .collect();
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        for device in &self.environment.machine.devices {
            let here = |entry: &&Entry| {
                entry
                    .on(Some(device.memory_model()))
                    .is_some_and(|set| set.has(Outcome::Skip))
            };
            let conditions = manifest
                .entries
                .iter()
                .filter(here)
                .filter_map(Entry::conditions);
            errors.extend(conditions.filter_map(|when| when.partial_name(device, Finding::error)));
        }
        if !(0..manifest.entries.len()).any(skips) {
            return (errors, warnings);
        }
        for found in manifest
            .unmatched(&suites, self.all_tests())
            .into_iter()
            .filter(|found| skips(found.index))
        {
            let names = self.all_tests().map(|(_, name)| name);
            let near = if errors.len() < 20 {
                text::nearest(found.pattern.as_str(), names)
            } else {
                None
            };
            let renamed = near
                .map(|near| format!("if the test was renamed, the nearest name is `{near}`; "))
                .unwrap_or_default();
            let help = format!(
                "{renamed}if it belongs to another suite, add `suite`; if it may be absent, add `optional = true`"
            );
            let message = format!(
                "`{}` is to be skipped here, but matches no test",
                found.pattern.value
            );
            errors.push(Finding::error(&found.pattern.span, message).help(help));
        }
        for (_, entry) in manifest
            .entries
            .iter()
            .enumerate()
            .filter(|(index, _)| skips(*index))
        {
            if let Some(suite) = entry
                .suite
                .as_ref()
                .filter(|_| !suites.iter().any(|suite| entry.in_suite(suite)))
                && let Some((own, name)) = self
                    .all_tests()
                    .find(|(_, name)| entry.test.values().any(|test| test.matches(name)))
            {
                let place = manifest.source.place(suite.span.start);
                warnings.push(format!(
                    "{place}: `{name}` is skipped in the suite `{}`, but not here in `{own}`",
                    suite.value
                ));
            }
        }
        (errors, warnings)
    }

    fn job(&self, suite: usize, name: &'a str) -> Result<(Job<'a>, Needs), Finding> {
        let (manifest, options) = (self.order.manifest, self.order.options);
        let (matches, needs) = (manifest.matching(name), manifest.needs_of(name)?);
        let (mut withholding, mut may_fail) = (Vec::new(), false);
        for (card, resolver) in self
            .resolvers
            .iter()
            .enumerate()
            .filter(|_| !matches.is_empty())
        {
            let expected = resolver.decide(&matches, self.suites[suite].name.as_str(), name)?;
            withholding.extend(expected.withholds().then_some(card));
            may_fail |= expected.outcomes.has(Outcome::Fail);
        }
        let allowed =
            CardSet::first(self.resolvers.len()).without(withholding.iter().copied().collect());
        let mut request = Request {
            slots: needs.slots.unwrap_or(1),
            gpus: needs.gpus.unwrap_or(1),
            memory: needs.memory,
            card_sizes: needs.card_sizes.clone(),
            exclusive: needs.exclusive,
            allowed,
        };
        if self.environment.launcher_places {
            // The process may land on any card, so it holds them all, and one that withholds it is enough.
            request.gpus = request.gpus.max(self.resolvers.len() as u32);
            request.allowed = if withholding.is_empty() {
                allowed
            } else {
                CardSet::default()
            };
        }
        let judged_by = request
            .allowed
            .iter()
            .next()
            .or(withholding.first().copied());
        let job = Job {
            suite,
            name,
            matches,
            max_allocs: needs.max_allocs,
            request,
            limit: needs
                .timeout
                .or(options.timeout.map(|limit| limit.0))
                .unwrap_or_else(|| manifest.timeout()),
            alone: needs.fresh_process,
            excuses_exit: may_fail && self.suites[suite].adapter.failing_exit().is_some(),
            attempts: Vec::new(),
            measures: Measures {
                cards: judged_by.filter(|card| *card > 0).into_iter().collect(),
                ..Measures::default()
            },
        };
        Ok((job, needs))
    }

    /// The attempt that stands for a job that is not to start.
    fn why_not(
        &self,
        job: &Job,
        needs: &Needs,
        ignored: Option<&String>,
        pool: &Pool,
        last_fit: &mut Option<Request>,
    ) -> Option<Attempt> {
        if job.request.allowed.is_empty() {
            return Some(Attempt::new(Outcome::Withheld, ""));
        }
        if let Some(reason) = ignored.or(self.environment.skipped.as_ref()) {
            return Some(Attempt::new(Outcome::Skip, reason));
        }
        let devices = self.environment.machine.devices.len();
        // Most tests ask for the same as the one before.
        let fits = last_fit.as_ref() == Some(&job.request) || pool.fit(&job.request).is_some();
        if fits && (devices > 0 || needs.gpus.is_none()) {
            *last_fit = Some(job.request.clone());
            return None;
        }
        let card = |card: usize| {
            format!(
                "{} and {}",
                text::count(pool.cards()[card].slots as usize, "slot"),
                text::size(pool.cards()[card].memory)
            )
        };
        let has = if devices == 0 {
            "none".into()
        } else {
            format!(
                "{} ({})",
                job.request.allowed.len(),
                text::some_of(job.request.allowed.iter().map(card), 4)
            )
        };
        Some(Attempt::new(
            Outcome::Skip,
            format!(
                "needs {}; this machine offers {has}",
                describe(&job.request)
            ),
        ))
    }

    /// `--dry-run`.
    pub(super) fn show(&self, plan: &Plan<'a>, console: &mut Console) {
        self.environment
            .machine
            .header()
            .iter()
            .for_each(|line| console.line(line));
        plan.warnings
            .iter()
            .for_each(|warning| console.warn(warning));
        let mut places = std::collections::HashMap::new();
        for (index, suite) in self.suites.iter().enumerate() {
            console.line(&format!(
                "\nsuite {}: {}",
                one_line(&suite.name),
                one_line(&suite.invocation.to_string())
            ));
            for job in plan.jobs[plan.jobs.partition_point(|job| job.suite < index)..]
                .iter()
                .take_while(|job| job.suite == index)
            {
                let (verb, detail) = match (job.attempts.first(), self.expectation(job)) {
                    (Some(attempt), _) if attempt.outcome == Outcome::Skip => {
                        ("skip", attempt.message.clone())
                    }
                    (Some(_), expected) => {
                        let why = expected
                            .entry()
                            .map(|entry| self.order.manifest.cite(entry));
                        ("withhold", why.unwrap_or_default())
                    }
                    (None, expected) => {
                        let place = places
                            .entry(&job.request)
                            .or_insert_with(|| self.place(&plan.pool, &job.request));
                        (
                            "run",
                            format!(
                                "{place}{}; expects {expected}",
                                if job.alone {
                                    ", in a fresh process"
                                } else {
                                    ""
                                }
                            ),
                        )
                    }
                };
                console.line(&one_line(&format!("  {verb:8} {}  ({detail})", job.name)));
            }
        }
        let with = |outcome| {
            plan.jobs
                .iter()
                .filter(|job| job.attempts.first().map(|attempt| attempt.outcome) == outcome)
                .count()
        };
        let (run, withheld, skipped) = (
            with(None),
            with(Some(Outcome::Withheld)),
            with(Some(Outcome::Skip)),
        );
        console.line(&format!(
            "\ndry run: {run} would run; {withheld} withheld; {skipped} skipped"
        ));
    }

    fn place(&self, pool: &Pool, request: &Request) -> String {
        let cards: Vec<_> = pool
            .capacity(request)
            .1
            .iter()
            .map(|card| card.to_string())
            .collect();
        match () {
            () if self.environment.machine.devices.is_empty() => "with no device".into(),
            () if self.environment.launcher_places => "where the launcher puts it".into(),
            () => format!("{}, of cards {}", describe(request), cards.join(", ")),
        }
    }
}

fn describe(request: &Request) -> String {
    let mut parts = vec![text::count(request.gpus as usize, "GPU")];
    parts.extend((request.slots > 1).then(|| text::count(request.slots as usize, "slot")));
    parts.extend((request.memory > 0).then(|| format!("{} on each", text::size(request.memory))));
    parts.extend(
        (!request.card_sizes.is_empty()).then(|| format!("card sizes {:?}", request.card_sizes)),
    );
    parts.extend(request.exclusive.then(|| "exclusive".into()));
    parts.join(", ")
}
