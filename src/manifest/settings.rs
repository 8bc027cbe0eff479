//! `[run]` and `[[needs]]`: how tests are run, as opposed to what they should do.

use std::time::Duration;

use serde_json::{Value, json};

use super::pattern::Pattern;
use super::table::{At, ByPattern, FromToml, Number, OneOrMore, Parse, Toml, table};
use crate::finding::Finding;
use crate::finding::Span;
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
        }
    }
}

table! {
    /// What some tests need. Each key comes from the narrowest pattern that sets it.
    struct Need {
        required {
            /// A test's whole name, or a pattern in which `*` matches any characters; or a list of them.
            "test" test: OneOrMore<Pattern>,
        }
        optional {
            /// At least this many cards.
            "gpus" gpus: Number<1, 64>,
            /// This many slots, over all of its cards.
            "slots" slots: Number<1, 16384>,
            /// Only cards that have one of these numbers of slots.
            "card-sizes" card_sizes: OneOrMore<Number<1, 256>>,
            /// This much memory on each of its cards.
            "memory" memory: Size,
            /// No other test may use its cards meanwhile.
            "exclusive" exclusive: bool,
            /// A process of its own.
            "fresh-process" fresh_process: bool,
            /// Its time limit, in place of the run's.
            "timeout" timeout: TimeLimit,
            /// It fails if it makes more driver allocations than this.
            "max-allocs" max_allocs: Number<0>,
        }
    }
}

/// One test's needs, gathered from every `[[needs]]` that matches it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub gpus: Option<u32>,
    pub slots: Option<u32>,
    pub card_sizes: Vec<u32>,
    pub memory: u64,
    pub exclusive: bool,
    pub fresh_process: bool,
    pub timeout: Option<Duration>,
    pub max_allocs: Option<u32>,
}

impl Needs {
    pub(super) fn gather(matches: &[(&At<Pattern>, &Need)], name: &str) -> Result<Self, Finding> {
        macro_rules! narrowest {
            ($key:literal, $field:ident, $value:expr) => {{
                let set = matches.iter().filter_map(|(pattern, need)| Some((*pattern, need.$field.as_ref()?)));
                narrowest(set.collect(), $value).map_err(|(a, b)| {
                    Finding::error(&a, format!("two [[needs]] disagree on `{}` for `{name}`", $key))
                        .and(&b)
                        .help("neither pattern is narrower than the other; add one that is narrower than both")
                })?
            }};
        }
        if matches.is_empty() {
            return Ok(Self::default());
        }
        Ok(Self {
            gpus: narrowest!("gpus", gpus, |gpus| gpus.0),
            slots: narrowest!("slots", slots, |slots| slots.0),
            card_sizes: narrowest!("card-sizes", card_sizes, |sizes| {
                sizes
                    .values()
                    .map(|size| size.0)
                    .collect::<std::collections::BTreeSet<_>>()
            })
            .map_or_else(Vec::new, Vec::from_iter),
            memory: narrowest!("memory", memory, |size| size.0).unwrap_or(0),
            exclusive: narrowest!("exclusive", exclusive, |on| *on).unwrap_or(false),
            fresh_process: narrowest!("fresh-process", fresh_process, |on| *on).unwrap_or(false),
            timeout: narrowest!("timeout", timeout, |limit| limit.0),
            max_allocs: narrowest!("max-allocs", max_allocs, |most| most.0),
        })
    }
}

/// The value under the narrowest pattern, or the places of two that tie and differ.
fn narrowest<T, V: PartialEq>(
    set: Vec<(&At<Pattern>, &At<T>)>,
    value: impl Fn(&T) -> V,
) -> Result<Option<V>, (Span, Span)> {
    let mut left = set
        .iter()
        .filter(|(pattern, _)| !set.iter().any(|(other, _)| other.is_narrower_than(pattern)));
    let Some((_, first)) = left.next() else {
        return Ok(None);
    };
    match left.find(|(_, other)| value(other) != value(first)) {
        Some((_, other)) => Err((first.span.clone(), other.span.clone())),
        None => Ok(Some(value(first))),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum NoDevice {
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeLimit(pub Duration);

impl TimeLimit {
    pub(crate) const DEFAULT: Duration = Duration::from_secs(5 * 60);
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
}

impl Parse for TimeLimit {
    const EXAMPLE: &'static str = "\"90s\"";

    fn parse(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(&text.trim().to_ascii_lowercase()) {
            Ok(limit) if !limit.is_zero() && limit <= Self::LONGEST => Ok(Self(limit)),
            _ => Err(format!(
                "`{text}` is not a time limit; write one such as 500ms, 90s, 5m or 1h, up to a year"
            )),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size(pub u64);

impl Parse for Size {
    const EXAMPLE: &'static str = "\"8GiB\"";

    fn parse(text: &str) -> Result<Self, String> {
        match text.trim().parse::<bytesize::ByteSize>() {
            Ok(size) if text.contains(char::is_alphabetic) => Ok(Self(size.0)),
            _ => Err(format!(
                "`{text}` is not a size; write a number and a unit, such as 100GB or 512MiB"
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MemoryLimit {
    Percent(f64),
    Bytes(u64),
    Off,
}

impl MemoryLimit {
    pub(crate) const DEFAULT: Self = Self::Percent(75.0);

    /// `None` when the guard is off.
    pub(crate) fn bytes(self, host_bytes: u64) -> Option<u64> {
        match self {
            Self::Percent(percent) => Some((host_bytes as f64 * percent / 100.0) as u64),
            Self::Bytes(bytes) => Some(bytes),
            Self::Off => None,
        }
    }
}

impl Parse for MemoryLimit {
    const EXAMPLE: &'static str = "\"75%\"";

    fn parse(text: &str) -> Result<Self, String> {
        let limit = match text.trim().strip_suffix('%') {
            Some(share) => share
                .trim()
                .parse()
                .ok()
                .filter(|share| *share > 0.0 && *share <= 100.0)
                .map(Self::Percent),
            None if text.trim().eq_ignore_ascii_case("off") => Some(Self::Off),
            None => Size::parse(text).ok().map(|size| Self::Bytes(size.0)),
        };
        limit.ok_or_else(|| {
            format!("`{text}` is not a memory limit; write a share up to 100%, a size such as 64GiB, or off")
        })
    }
}

impl std::fmt::Display for MemoryLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Bytes(bytes) => f.write_str(&text::size(*bytes)),
            Self::Off => f.write_str("off"),
        }
    }
}

type SlotCount = Number<1, 256>;

#[derive(Debug)]
pub(crate) struct Slots(pub Vec<(At<Pattern>, At<u32>)>);

impl Slots {
    pub(crate) fn of(&self, device: &str) -> Result<u32, Finding> {
        let set = self
            .0
            .iter()
            .filter(|(pattern, _)| pattern.matches_device(device))
            .map(|(pattern, slots)| (pattern, slots));
        let slots = narrowest(set.collect(), |slots| *slots);
        slots.map(|slots| slots.unwrap_or(1)).map_err(|(a, b)| {
            Finding::error(&a, format!("two patterns give {device} different slots")).and(&b)
        })
    }
}

impl FromToml for Slots {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let by_name = match toml.get_ref().is_table() {
            true => ByPattern::<SlotCount>::read(toml, errors)?.0,
            false => vec![(
                At {
                    value: Pattern::parse("*").ok()?,
                    span: toml.span(),
                },
                SlotCount::read(toml, errors)?,
            )],
        };
        let placed = |(pattern, slots): (At<Pattern>, SlotCount)| {
            let span = pattern.span.clone();
            (
                pattern,
                At {
                    value: slots.0,
                    span,
                },
            )
        };
        Some(Self(by_name.into_iter().map(placed).collect()))
    }

    fn schema() -> Value {
        json!({"anyOf": [SlotCount::schema(), ByPattern::<SlotCount>::schema()]})
    }
}
