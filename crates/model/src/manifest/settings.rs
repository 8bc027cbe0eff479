//! `[run]`: how tests are run, as opposed to what they should do.

use serde_json::{Value, json};

use super::pattern::{Pattern, keep_narrowest};
use super::table::table;
use super::units::{MemoryLimit, TimeLimit};
use super::value::{At, FromToml, Number, OneOrMore, Parse, Toml, checked, wrong_type};
use crate::finding::Finding;
use crate::text;

table! {
    /// Settings for every run.
    struct Run {
        required {}
        optional {
            /// What to do with no GPU: "fail" (the default), "skip", "run" or "simulate:DEVICE".
            "no-device" no_device: NoDevice,
            /// The time limit for each test. The default is "5m".
            "timeout" timeout: TimeLimit,
            /// By suite: a full run with fewer passes is red.
            "min-passed" min_passed: ByPattern<Number<0>>,
            /// A passing test that prints one of these has really skipped.
            "skip-output" skip_output: OneOrMore<String>,
            /// The guard's budget: a share of host memory, a size, or "off". The default is "75%".
            "memory-limit" memory_limit: MemoryLimit,
            /// Tests at once on each GPU, as a number or by the device's name. The default is 1.
            "slots" slots: Slots,
            /// How many cards a run sees whose tests take turns. By default it sees all.
            "gpus" gpus: Number<1, 64>,
            /// Whether each test gets a process of its own. By default only CTest's discovered cases do.
            "fresh-process" fresh_process: bool,
            /// Scripts in CTest tests that pass their arguments on to the test program.
            "wrappers" wrappers: OneOrMore<String>,
        }
    }
}

/// What a run does on a machine with no GPU.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum NoDevice {
    #[default]
    Fail,
    Skip,
    Run,
    Simulate(String),
}

impl Parse for NoDevice {
    const EXAMPLE: &'static str = "\"simulate:gb10\"";

    fn parse(text: &str) -> Result<Self, String> {
        let (word, device) = text.split_once(':').unwrap_or((text, ""));
        match (word.trim().to_ascii_lowercase().as_str(), device.trim()) {
            ("fail", "") => Ok(Self::Fail),
            ("skip", "") => Ok(Self::Skip),
            ("run", "") => Ok(Self::Run),
            ("simulate", device) if !device.is_empty() => Ok(Self::Simulate(device.to_owned())),
            _ => Err(text::unknown(
                "choice",
                text,
                ["fail", "skip", "run", "simulate:gb10"],
            )),
        }
    }
}

impl std::fmt::Display for NoDevice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Fail => f.write_str("fail"),
            Self::Skip => f.write_str("skip"),
            Self::Run => f.write_str("run"),
            Self::Simulate(device) => write!(f, "simulate:{device}"),
        }
    }
}

/// A table whose keys are patterns.
#[derive(Clone, Debug)]
pub struct ByPattern<T>(pub Vec<(At<Pattern>, T)>);

impl<T: FromToml> FromToml for ByPattern<T> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let Some(table) = toml.get_ref().as_table() else {
            return wrong_type(toml, "a table such as { name = 1 }", errors);
        };
        let pairs = table.iter().filter_map(|(key, value)| {
            let pattern = At {
                value: checked(Pattern::parse(key.get_ref()), key.span(), errors)?,
                span: key.span(),
            };
            Some((pattern, T::read(value, errors)?))
        });
        Some(Self(pairs.collect()))
    }

    fn schema() -> Value {
        json!({"type": "object", "additionalProperties": T::schema()})
    }
}

type SlotCount = Number<1, 256>;

/// How many tests may share a GPU, by patterns for the device's name.
#[derive(Debug)]
pub struct Slots(ByPattern<SlotCount>);

impl Slots {
    pub fn iter(&self) -> impl Iterator<Item = (&At<Pattern>, u32)> {
        let ByPattern(pairs) = &self.0;
        pairs.iter().map(|(name, Number(slots))| (name, *slots))
    }

    /// The slots of the device with this name, by the narrowest pattern.
    pub fn of(&self, device: &str) -> Result<u32, Finding> {
        let mut given: Vec<_> = self.iter().collect();
        given.retain(|(name, _)| name.matches_device(device));
        // Names match in any letter case, so they are compared in one.
        let folded = Vec::from_iter(
            given
                .iter()
                .map(|(name, _)| Pattern::parse(&name.as_str().to_lowercase()).ok()),
        );
        let mut narrowest = Vec::from_iter(folded.iter().flatten().zip(given));
        keep_narrowest(&mut narrowest, |(name, _)| name);
        let given = Vec::from_iter(narrowest.into_iter().map(|(_, given)| given));

        let Some(&(first, slots)) = given.first() else {
            return Ok(1);
        };
        let Some((other, _)) = given.iter().find(|(_, other)| *other != slots) else {
            return Ok(slots);
        };
        let message = format!("two patterns give {device} different slots");
        Err(Finding::error(&first.span, message).and(&other.span))
    }
}

impl FromToml for Slots {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        if toml.get_ref().is_table() {
            return ByPattern::read(toml, errors).map(Self);
        }
        let every_device = At {
            value: Pattern::everything(),
            span: toml.span(),
        };
        let slots = SlotCount::read(toml, errors)?;
        Some(Self(ByPattern(vec![(every_device, slots)])))
    }

    fn schema() -> Value {
        json!({"anyOf": [SlotCount::schema(), ByPattern::<SlotCount>::schema()]})
    }
}
