//! `when`: conditions on the device, the host and the run, which must all hold.

mod condition;
mod keys;

pub use condition::Fact;
pub use keys::{KEYS, Key, Target};

use self::condition::Condition;
use super::pattern::Pattern;
use super::table;
use super::value::{At, FromToml, Toml, wrong_type};
use crate::checker::Checker;
use crate::device::{Device, MemoryModel};
use crate::finding::{Finding, Span};
use crate::text::Word;

#[derive(Debug)]
pub struct When {
    /// In the order of [`KEYS`].
    pub clauses: Vec<Clause>,
    /// From the table's start to the end of its last value.
    pub extent: Span,
}

/// One key of a `when`, as it was written.
#[derive(Debug)]
pub struct Clause {
    pub key: &'static Key,
    /// Where its value is.
    pub span: Span,
    condition: Condition,
}

impl Clause {
    /// The names that it lists, if its key takes a list.
    pub fn listed(&self) -> Vec<&Pattern> {
        match &self.condition {
            Condition::OneOf(names) => names.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether its comparisons exclude each other, as `"> 2, < 1"` do.
    fn is_unmeetable(&self) -> bool {
        matches!(self.condition, Condition::Within(bounds) if bounds.is_empty())
    }
}

/// All that a `when` asks for, to compare it with another. The default is that
/// of an entry with no conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Meaning(Vec<(&'static str, Condition)>);

impl FromToml for When {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let Some(pairs) = toml.get_ref().as_table() else {
            return wrong_type(toml, "a table", errors);
        };
        let known: Vec<&str> = KEYS.iter().map(|key| key.name).collect();
        for written in pairs.keys() {
            if !known.contains(&written.get_ref().as_ref()) {
                errors.push(table::unknown_key(
                    written.get_ref(),
                    &written.span(),
                    &known,
                ));
            }
        }
        let clauses = KEYS.iter().filter_map(|key| {
            let value = pairs.get(key.name)?;
            Some(Clause {
                key,
                span: value.span(),
                condition: (key.read)(value, errors)?,
            })
        });
        Some(Self {
            clauses: clauses.collect(),
            extent: table::extent(toml),
        })
    }

    fn schema() -> serde_json::Value {
        let keys = KEYS
            .iter()
            .map(|key| (key.name, key.description, (key.schema)()));
        table::schema("Conditions that must all hold.", keys.collect(), &[])
    }
}

impl When {
    pub fn clause(&self, key: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.key.name == key)
    }

    fn condition(&self, key: &str) -> Option<&Condition> {
        self.clause(key).map(|clause| &clause.condition)
    }

    pub fn label(&self) -> Option<At<&String>> {
        let Clause {
            condition: Condition::Label(value),
            span,
            ..
        } = self.clause("label")?
        else {
            return None;
        };
        Some(At {
            value,
            span: span.clone(),
        })
    }

    /// The first checker that it lists, or none.
    pub fn checker(&self) -> Checker {
        let listed = self
            .clause("checker")
            .map(Clause::listed)
            .unwrap_or_default();
        listed
            .first()
            .and_then(|name| Checker::from_word(name.as_str()).ok())
            .unwrap_or_default()
    }

    pub fn meaning(&self) -> Meaning {
        let clauses = self.clauses.iter();
        Meaning(
            clauses
                .map(|clause| (clause.key.name, clause.condition.clone()))
                .collect(),
        )
    }

    /// The first clause that does not hold, if any.
    ///
    /// It is an error if the answer rests on a fact that the device file lacks:
    /// that must never read as "does not apply".
    pub fn unmet(&self, target: &Target) -> Result<Option<&Clause>, Finding> {
        let mut unknown = None;
        for clause in &self.clauses {
            match (clause.key.fact)(target).map(|fact| clause.condition.holds(fact)) {
                Some(true) => {}
                Some(false) => return Ok(Some(clause)),
                None => unknown = unknown.or(Some(clause)),
            }
        }
        let Some(Clause { key, span, .. }) = unknown else {
            return Ok(None);
        };
        let (machine, name) = (target.machine.title(), key.name);
        let message = format!("the facts given for {machine} do not say `{name}`");
        let help = "write the device file again with `gpu-expect probe --json`";
        Err(Finding::error(span, message).help(help))
    }

    /// Finds a `name` that was surely meant for this device, and misses it for
    /// want of a `*`. `finding` makes it an error or a warning.
    pub fn partial_name(
        &self,
        device: &Device,
        finding: fn(&Span, String) -> Finding,
    ) -> Option<Finding> {
        let (clause, whole) = (self.clause("name")?, &device.name);
        if clause.condition.holds(Fact::Name(whole)) {
            return None;
        }
        let part = clause
            .listed()
            .into_iter()
            .find(|name| name.is_inside_device(whole))?;
        let message =
            format!("`{part}` is only a part of the name `{whole}`, so it does not match");
        let stem = part.as_str().trim_end_matches('*');
        Some(finding(&clause.span, message).help(format!("write \"*{stem}*\"")))
    }

    /// Why these conditions can hold on no device of `model`, or of any model.
    pub fn contradiction(&self, model: Option<MemoryModel>) -> Option<&'static str> {
        let asks = |key, value| self.condition(key) == Some(&Condition::Is(value));
        let (pageable, tables) = ("pageable-memory-access", "host-page-tables");
        let has_no_gpu =
            matches!(self.condition("gpus"), Some(Condition::Within(gpus)) if gpus.is_only_zero());

        if self.clauses.iter().any(Clause::is_unmeetable) {
            return Some("no value meets that comparison");
        }
        if asks("managed-memory", false) && asks("concurrent-managed-access", true) {
            return Some("concurrent managed access needs managed memory");
        }
        match model? {
            _ if has_no_gpu => Some("a run with no GPU has no memory model"),
            MemoryModel::Discrete if asks(pageable, true) && asks(tables, true) => Some(
                "a device with pageable access through the host's page tables is coherent, \
                 not discrete",
            ),
            MemoryModel::Coherent if asks(pageable, false) || asks(tables, false) => {
                Some("every coherent device has pageable access through the host's page tables")
            }
            _ => None,
        }
    }
}
