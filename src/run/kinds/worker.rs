//! Our own harness, and what it and the runner agree on.
//!
//! The command may drive a harness of another release, so this protocol only grows.

use serde::{Deserialize, Serialize};

use crate::device::{Device, MemoryModel, Os};
use crate::environment::Environment;
use crate::outcome::Outcome;
use crate::pool::CardSet;
use crate::process::{Invocation, Piece};
use crate::run::suite::{Adapter, Event, Feed};
use crate::text::Word;

/// Followed by the token, a [`Context`], and the tests. With no tests, each line of standard
/// input is a batch of names between tabs.
pub(crate) const ARGUMENT: &str = "--gpu-expect-worker";
/// A key in the last line of the JSON listing, by which the command knows our harness.
pub(crate) const LISTING_KEY: &str = "gpu_expect_worker";

/// Frame: a test's name.
pub(crate) const START: &str = "start";
/// Frame: outcome, name and message, between tabs.
pub(crate) const END: &str = "end";
pub(crate) const FINISHED: &str = "finished";
pub(crate) const SPENT: &str = "spent";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Context {
    /// The cards that this process sees, in CUDA's order.
    pub devices: Vec<Device>,
    pub simulated: bool,
    /// The most that device allocations may take from the host, where they can take any.
    pub host_budget: Option<u64>,
}

pub(crate) struct Worker;

impl Adapter for Worker {
    fn feed(&self, launched: bool) -> Feed {
        // mpirun gives standard input to one rank only.
        if launched {
            Feed::ONE_ARGUMENT
        } else {
            Feed::Input
        }
    }

    fn select(
        &self,
        invocation: &mut Invocation,
        tests: &[&str],
        environment: &Environment,
        cards: CardSet,
    ) {
        let machine = &environment.machine;
        let devices: Vec<Device> = cards
            .iter()
            .filter_map(|card| machine.devices.get(card).cloned())
            .collect();
        let takes_from_host = machine.host.os == Some(Os::Wsl)
            || devices
                .iter()
                .any(|device| device.memory_model == MemoryModel::Unified);
        let budget = environment
            .guard
            .as_ref()
            .map_or(machine.host_bytes(), |guard| guard.budget());
        let context = Context {
            devices,
            simulated: machine.is_simulated(),
            host_budget: takes_from_host.then_some(budget),
        };
        let context = serde_json::to_string(&context).expect("facts are plain data");
        invocation.args = [ARGUMENT, &environment.token, &context]
            .map(Into::into)
            .into();
        if !invocation.launcher.is_empty() {
            invocation.args.extend(tests.iter().map(Into::into));
        }
    }

    fn event<'a>(&self, piece: &Piece<'a>) -> Option<(&'a str, Event<'a>)> {
        let Piece::Frame { kind, text, .. } = *piece else {
            return None;
        };
        let event = match kind {
            START => Event::Start(text.into()),
            END => {
                let (outcome, rest) = text.split_once('\t')?;
                let (name, message) = rest.split_once('\t')?;
                Event::End(
                    name.into(),
                    *Outcome::ALL.iter().find(|known| known.word() == outcome)?,
                    message.to_owned(),
                )
            }
            FINISHED => Event::Finished,
            SPENT => Event::Spent,
            _ => return None,
        };
        Some(("", event))
    }

    fn failure(&self, test: &str, output: &str) -> Option<String> {
        crate::results::panic::message(test, output)
    }

    fn is_worker(&self) -> bool {
        true
    }

    fn list_only(&self, invocation: &mut Invocation) {
        invocation.args = vec!["--list".into()];
    }

    fn rerun_arguments(&self, test: &str) -> Vec<String> {
        vec!["--exact".into(), test.into()]
    }
}
