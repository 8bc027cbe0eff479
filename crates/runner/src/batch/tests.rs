//! Feeds a batch any events in any order, and cuts it off anywhere.

use std::collections::HashSet;
use std::time::Duration;

use model::outcome::Outcome;
use model::termination::Termination;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const NAMES: [&str; 6] = ["a.0", "a.1", "b.0", "b.1", "b.2", "unplanned"];
const PLANNED: usize = 5;
const LIMIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
enum Step {
    Event(Event<'static>),
    Fact(Fact<'static>),
    Output(&'static str),
    TimeOut,
}

fn termination() -> impl Strategy<Value = Termination> {
    select(vec![
        Termination::SUCCESS,
        Termination::Status(1),
        Termination::Status(9),
        Termination::Signal(11),
        Termination::KILLED,
    ])
}

fn step() -> impl Strategy<Value = Step> {
    let name = || select(&NAMES[..]);
    let outcome = select(vec![Outcome::Pass, Outcome::Fail, Outcome::Skip]);
    let end = |(name, outcome)| Step::Event(Event::End(TestEnd::new(name, outcome, "")));
    let start = name().prop_map(|name| Step::Event(Event::Start(name.into())));
    let other_events = vec![
        Event::Announced(3),
        Event::SettingUp("b.".into()),
        Event::Error("a fixture failed".into()),
        Event::Finished,
        Event::Spent,
        Event::ExitExplained,
        Event::Progress,
    ];
    let facts = vec![
        Fact::Attached,
        Fact::Refused("a request"),
        Fact::Violation("a call"),
        Fact::Fault(700),
        Fact::Fault(214),
        Fact::Busy,
        Fact::Idle,
    ];
    prop_oneof![
        10 => start,
        20 => (name(), outcome).prop_map(end),
        4 => select(other_events).prop_map(Step::Event),
        4 => select(facts).prop_map(Step::Fact),
        2 => select(vec!["noise\n", "CUDA_ERROR_ILLEGAL_ADDRESS\n"]).prop_map(Step::Output),
        1 => prop_oneof![
            Just(Step::TimeOut),
            termination().prop_map(|termination| Step::Event(Event::Replaced(termination))),
        ],
    ]
}

fn rules() -> impl Strategy<Value = Rules<'static>> {
    let protocol = (
        select(vec![Concurrency::OneAtATime, Concurrency::Overlapping]),
        select(vec![Channel::Shared, Channel::Private]),
        select(vec![
            OnFault::GoesOn,
            OnFault::Leaves,
            OnFault::ReportsAndLeaves,
        ]),
    );
    let ranks = select(vec![Some(1), Some(1), Some(2), None]);
    (protocol, ranks).prop_map(|((concurrency, channel, on_fault), ranks)| Rules {
        plan: Plan::Closed,
        ranks,
        ..Rules::of_log(Protocol {
            concurrency,
            channel,
            on_fault,
            failure_status: Some(1),
            ..Protocol::PLAIN
        })
    })
}

/// Plays one process that was given the first `tests` names, as the runner would.
fn play(rules: Rules, tests: usize, steps: &[Step], mut termination: Termination) -> Vec<Effect> {
    let mut batch = Batch::new(rules);
    for name in &NAMES[..tests] {
        batch.plan(Planned {
            name: (*name).into(),
            limits: Limits::default(),
        });
    }
    let (mut effects, mut stopped) = (Vec::new(), None);
    for step in steps.iter().cloned() {
        match step {
            Step::Event(event) => _ = batch.event(event, Duration::ZERO),
            Step::Fact(fact) => batch.fact(fact),
            Step::Output(text) => batch.output(text),
            Step::TimeOut if stopped.is_none() => {
                batch.time_out();
                stopped = Some(Termination::TimedOut(LIMIT));
            }
            Step::TimeOut => {}
        }
        for effect in batch.take_effects() {
            if matches!(effect, Effect::Stop) {
                stopped.get_or_insert(Termination::Stopped);
            }
            effects.push(effect);
        }
    }
    termination = stopped.unwrap_or(termination);
    batch.end(termination, Duration::ZERO);
    effects.extend(batch.take_effects());
    effects
}

fn reports_a_pass(step: &Step, name: &str) -> bool {
    matches!(step, Step::Event(Event::End(end)) if end.name == name && end.outcome == Outcome::Pass)
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn each_planned_test_gets_one_outcome_or_is_queued_again(
        rules in rules(),
        steps in prop::collection::vec(step(), 0..30),
        termination in termination(),
    ) {
        let mut exits = [0; PLANNED];
        for effect in play(rules, PLANNED, &steps, termination) {
            match effect {
                Effect::Concluded(test, conclusion) => {
                    prop_assert!(!conclusion.attempts.is_empty());
                    exits[test] += 1;
                }
                Effect::Requeue(test, _) => exits[test] += 1,
                _ => {}
            }
        }
        prop_assert_eq!(exits, [1; PLANNED]);
    }

    #[test]
    fn no_test_passes_unless_its_process_said_so(
        rules in rules(),
        steps in prop::collection::vec(step(), 0..30),
        termination in termination(),
    ) {
        for effect in play(rules, PLANNED, &steps, termination) {
            if let Effect::Concluded(test, conclusion) = effect {
                let passes = conclusion.attempts.iter().filter(|attempt| {
                    matches!(attempt.outcome, Outcome::Pass | Outcome::Guarded)
                });
                let reported = steps.iter().filter(|step| reports_a_pass(step, NAMES[test]));
                prop_assert!(passes.count() <= reported.count());
            }
        }
    }

    /// The runner limits false starts, a card is taken out once, and a test that
    /// is alone is never singled out again. So every run ends.
    #[test]
    fn each_restart_makes_progress(
        rules in rules(),
        tests in 1..=PLANNED,
        steps in prop::collection::vec(step(), 0..30),
        termination in termination(),
    ) {
        let is_progress = |effect: &Effect| match effect {
            Effect::Requeue(_, Rerun::Alone(_)) => tests > 1,
            Effect::Concluded(..) | Effect::ExitedBeforeAnyTest { .. } | Effect::CardFault(_) => true,
            _ => false,
        };
        prop_assert!(play(rules, tests, &steps, termination).iter().any(is_progress));
    }

    /// A healthy process is cut off after any number of its events.
    #[test]
    fn a_death_is_charged_to_the_test_that_was_running(
        cut in 1..2 * PLANNED,
        termination in termination(),
    ) {
        let whole = NAMES[..PLANNED].iter().flat_map(|name| {
            [Event::Start((*name).into()), Event::End(TestEnd::new(*name, Outcome::Pass, ""))]
        });
        let steps: Vec<Step> = whole.take(cut).map(Step::Event).collect();
        let rules = Rules { plan: Plan::Closed, ..Rules::of_log(Protocol::PLAIN) };
        let (mut outcomes, mut requeued, mut errors) = (Vec::new(), HashSet::new(), 0);
        for effect in play(rules, PLANNED, &steps, termination) {
            match effect {
                Effect::Concluded(_, conclusion) => outcomes.push(conclusion.attempts[0].outcome),
                Effect::Requeue(test, _) => _ = requeued.insert(test),
                Effect::Error { .. } | Effect::FailedAtExit { .. } => errors += 1,
                _ => {}
            }
        }
        let mut wanted = vec![Outcome::Pass; cut / 2];
        wanted.extend((cut % 2 == 1).then_some(Outcome::Crash));
        prop_assert_eq!(requeued, (wanted.len()..PLANNED).collect());
        prop_assert_eq!(outcomes, wanted);
        prop_assert_eq!(errors, usize::from(cut % 2 == 0));
    }
}
