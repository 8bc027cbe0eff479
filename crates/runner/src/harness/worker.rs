//! Our own harness, and what it and the runner agree on.
//!
//! Both sides must be of one [`RELEASE`], so the protocol may change freely.

use std::time::Duration;

use model::device::Device;
use model::outcome::Outcome;
use model::text::Word;
use serde::{Deserialize, Serialize};

use crate::batch::{Channel, Decoder, Event, OnFault, Protocol, Sink, TestEnd};
use crate::framework::{Adapter, Feed, Placement};
use crate::process::Invocation;
use crate::rust_panic;

/// Followed by the token, a [`Context`], and the tests. With no tests, each
/// line of standard input is a batch of names between tabs.
pub const ARGUMENT: &str = "--gpu-expect-worker";
/// A key in the last line of the JSON listing, by which the command knows our harness.
pub const LISTING_KEY: &str = "gpu_expect_worker";
/// The value of that key.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Frame: a test's name.
pub const START: &str = "start";
/// Frame: outcome, microseconds, the device's error or nothing, name and message, between tabs.
pub const END: &str = "end";
/// Frame: it has run all that it was given.
pub const FINISHED: &str = "finished";
/// Frame: its context is poisoned, and it is about to exit.
pub const SPENT: &str = "spent";

/// What a worker is told of the machine.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The [`RELEASE`] of the runner.
    pub release: String,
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
        let takes_from_host = devices
            .iter()
            .any(|device| machine.is_backed_by_host(device));
        let guard = placement.environment.guard.as_ref();
        let budget = guard.map_or(machine.host_bytes(), |guard| guard.budget());
        Self {
            release: RELEASE.into(),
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
            on_fault: OnFault::ReportsAndLeaves,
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
        Box::new(Frames)
    }

    fn may_assume_one_process(&self) -> bool {
        false
    }

    fn list_only(&self, invocation: &mut Invocation) {
        invocation.args = vec!["--list".into()];
    }

    fn rerun_arguments(&self, tests: &[&str]) -> Vec<String> {
        ["--exact"]
            .iter()
            .chain(tests)
            .map(|word| (*word).into())
            .collect()
    }
}

struct Frames;

impl Decoder for Frames {
    fn frame(&mut self, kind: &str, text: &str, sink: &mut dyn Sink) {
        let event = match kind {
            START => Some(Event::Start(text.into())),
            END => test_end(text).map(Event::End),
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
    let mut fields = text.splitn(5, '\t');
    let [outcome, micros, error, name, message] =
        [(); 5].map(|()| fields.next().unwrap_or_default());
    Some(TestEnd {
        duration: micros.parse().ok().map(Duration::from_micros),
        device_error: error.parse().ok(),
        ..TestEnd::new(name, Outcome::from_word(outcome).ok()?, message)
    })
}
