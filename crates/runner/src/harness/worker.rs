//! Our own harness, and what it and the runner agree on.
//!
//! The command may drive a harness of another release, so this protocol only grows.

use std::time::Duration;

use model::device::{Device, MemoryModel, Os};
use model::outcome::Outcome;
use model::text::Word;
use serde::{Deserialize, Serialize};

use crate::batch::{Channel, Event, OnFault, Protocol, Sink, TestEnd};
use crate::framework::{Adapter, Decoder, Feed, Placement};
use crate::process::Invocation;
use crate::rust_panic;

/// Followed by the token, a [`Context`], and the tests. With no tests, each
/// line of standard input is a batch of names between tabs.
pub const ARGUMENT: &str = "--gpu-expect-worker";
/// A key in the last line of the JSON listing, by which the command knows our harness.
pub const LISTING_KEY: &str = "gpu_expect_worker";

/// Frame: a test's name.
pub const START: &str = "start";
/// Frame: outcome, name and message, between tabs.
pub const END: &str = "end";
/// Frame, just before an `END`: the microseconds that the test took.
pub const TOOK: &str = "took";
/// Frame: it has run all that it was given.
pub const FINISHED: &str = "finished";
/// Frame: its context is poisoned, and it is about to exit.
pub const SPENT: &str = "spent";

/// What a worker is told of the machine.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The cards that this process sees, in CUDA's order.
    pub devices: Vec<Device>,
    pub simulated: bool,
    /// The most that device allocations may take from the host, where they can take any.
    pub host_budget: Option<u64>,
    /// A person reads its output, so it prints results and sends no frames.
    pub is_debugged: bool,
}

impl Context {
    pub fn at(placement: Placement) -> Self {
        let machine = &placement.environment.machine;
        let cards = placement.cards.iter();
        let devices: Vec<Device> = cards
            .filter_map(|card| machine.devices.get(card).cloned())
            .collect();
        let is_unified = |device: &Device| device.memory_model == MemoryModel::Unified;
        let takes_from_host = machine.host.os == Some(Os::Wsl) || devices.iter().any(is_unified);
        let guard = placement.environment.guard.as_ref();
        let budget = guard.map_or(machine.host_bytes(), |guard| guard.budget());
        Self {
            devices,
            simulated: machine.is_simulated(),
            host_budget: takes_from_host.then_some(budget),
            is_debugged: false,
        }
    }

    /// Makes the invocation start a worker with this context.
    fn start(&self, invocation: &mut Invocation, placement: Placement) {
        let context = serde_json::to_string(self).expect("facts are plain data");
        let token = &placement.environment.token;
        invocation.args = [ARGUMENT, token, &context].map(Into::into).into();
    }
}

pub struct Worker;

impl Adapter for Worker {
    fn protocol(&self) -> Protocol {
        Protocol {
            channel: Channel::Private,
            on_fault: OnFault::FailsTestAndLeaves,
            failure_text: rust_panic::message,
            ..Protocol::PLAIN
        }
    }

    fn feed(&self, launched: bool) -> Feed {
        // mpirun gives standard input to one rank only.
        if launched {
            Feed::ONE_ARGUMENT
        } else {
            Feed::Input
        }
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], placement: Placement) {
        Context::at(placement).start(invocation, placement);
        if !invocation.launcher.is_empty() {
            invocation.args.extend(tests.iter().map(Into::into));
        }
    }

    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, placement: Placement) {
        let context = Context {
            is_debugged: true,
            ..Context::at(placement)
        };
        context.start(invocation, placement);
        invocation.args.push(test.into());
    }

    fn request(&self, tests: &[&str], _is_last: bool) -> Vec<u8> {
        (tests.join("\t") + "\n").into_bytes()
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder> {
        Box::<Frames>::default()
    }

    fn may_assume_one_process(&self) -> bool {
        false
    }

    fn list_only(&self, invocation: &mut Invocation) {
        invocation.args = vec!["--list".into()];
    }

    fn rerun_arguments(&self, test: &str) -> Vec<String> {
        vec!["--exact".into(), test.into()]
    }
}

#[derive(Default)]
struct Frames {
    /// Of the test that is about to end. A harness of the first release gives none.
    took: Option<Duration>,
}

impl Decoder for Frames {
    fn frame(&mut self, kind: &str, text: &str, sink: &mut dyn Sink) {
        let event = match kind {
            START => Some(Event::Start(text.into())),
            TOOK => {
                self.took = text.parse().ok().map(Duration::from_micros);
                None
            }
            END => test_end(text).map(|end| {
                Event::End(TestEnd {
                    duration: self.took.take(),
                    ..end
                })
            }),
            FINISHED => Some(Event::Finished),
            SPENT => Some(Event::Spent),
            _ => None,
        };
        if let Some(event) = event {
            sink.event(event);
        }
    }
}

fn test_end(text: &str) -> Option<TestEnd<'_>> {
    let (outcome, rest) = text.split_once('\t')?;
    let (name, message) = rest.split_once('\t')?;
    Some(TestEnd::new(
        name,
        Outcome::from_word(outcome).ok()?,
        message,
    ))
}
