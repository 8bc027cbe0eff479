//! The parts that a suite is cut into, to run on several machines.

use serde::{Deserialize, Serialize};

use crate::text;

/// One of several parts that a suite is cut into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    /// From 1.
    pub index: u16,
    pub of: u16,
}

impl Shard {
    pub fn parse(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/');
        match numbers.map(|(index, of)| (index.trim().parse(), of.trim().parse())) {
            Some((Ok(index), Ok(of))) if (1..=of).contains(&index) => Ok(Self { index, of }),
            _ => Err(format!(
                "`{text}` is not a shard; write I/N with I from 1 to N, such as 2/4"
            )),
        }
    }

    /// Whether a test is in this shard. Only the name counts, so adding a test
    /// moves no other.
    pub fn holds(self, name: &str) -> bool {
        text::stable_hash(name) % u64::from(self.of) + 1 == u64::from(self.index)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}
