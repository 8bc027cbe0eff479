//! One change between two manifests, and the kinds of change.

use model::text::words;
use serde::Serialize;

words! {
    /// The kinds that let more through come first.
    pub enum Kind as "kind of change" {
        StopsGating = "stops-gating",
        MessageLoosened = "message-loosened",
        OutcomeChanged = "outcome-changed",
        DeadlinePushedBack = "deadline-pushed-back",
        GateWeakened = "gate-weakened",
        StartsGating = "starts-gating",
        Tightened = "tightened",
        Other = "other",
    }
}

impl Kind {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::StopsGating => "Stops gating",
            Self::MessageLoosened => "Message loosened",
            Self::OutcomeChanged => "Another outcome is accepted",
            Self::DeadlinePushedBack => "Deadline pushed back",
            Self::GateWeakened => "Gate weakened",
            Self::StartsGating => "Starts gating",
            Self::Tightened => "Tightened",
            Self::Other => "Other changes",
        }
    }

    /// Whether it lets more through.
    pub(super) fn weakens(self) -> bool {
        self < Self::StartsGating
    }
}

/// A kind of change, and the words for before and after.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Difference {
    pub kind: Kind,
    pub before: String,
    pub after: String,
}

impl Difference {
    pub(super) fn new(kind: Kind, before: impl ToString, after: impl ToString) -> Self {
        Self {
            kind,
            before: before.to_string(),
            after: after.to_string(),
        }
    }
}

/// A difference with what it concerns, as the JSON holds it.
#[derive(Serialize)]
pub(super) struct Change {
    pub kind: Kind,
    /// A test's name or pattern, or a setting.
    pub subject: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub suite: String,
    /// Empty for a setting.
    pub devices: Vec<String>,
    pub before: String,
    pub after: String,
    /// With reports: how many real tests it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<usize>,
    /// The devices in a few words.
    #[serde(skip)]
    pub device_summary: String,
}

impl Change {
    /// A change that names no suite and no device.
    pub(super) fn new(subject: &str, difference: Difference) -> Self {
        Self {
            kind: difference.kind,
            subject: subject.to_owned(),
            suite: String::new(),
            devices: Vec::new(),
            before: difference.before,
            after: difference.after,
            tests: None,
            device_summary: String::new(),
        }
    }

    pub(super) fn difference(&self) -> Difference {
        Difference::new(self.kind, &self.before, &self.after)
    }
}
