//! `[[needs]]`: what tests need in order to run, and the limits that they keep.

use super::pattern::{Pattern, keep_narrowest};
use super::setting::{Changed, Choice, Setting, raises_limit};
use super::table::table;
use super::units::{Size, TimeLimit};
use super::value::{At, Number, OneOrMore};
use super::when::{Meaning, When};
use crate::finding::Finding;

/// Declares each key once, for the table, for [`Needs`] and for `diff`.
///
/// After `=>` comes the test of whether a change from an old value to a new one
/// lets more through, or `None` if no change does.
macro_rules! needs {
    ($($(#[doc = $doc:literal])+ $key:literal $field:ident: $type:ty => $weakens:expr,)+) => {
        table! {
            /// What some tests need. Each key comes from the narrowest pattern that sets it.
            struct Need {
                required {
                    /// A test's whole name, or a pattern in which `*` matches any characters;
                    /// or a list of them.
                    "test" test: OneOrMore<Pattern>,
                }
                optional {
                    /// A pattern for the suite.
                    "suite" suite: Pattern,
                    /// Conditions, which must all hold.
                    "when" when: When,
                    $($(#[doc = $doc])+ $key $field: $type,)+
                }
            }
        }

        /// One test's needs, gathered from every `[[needs]]` that matches it.
        #[derive(Clone, Debug, Default)]
        pub struct Needs {
            $($(#[doc = $doc])+ pub $field: <$type as Setting>::Value,)+
        }

        impl Needs {
            pub(super) fn gather(matching: &MatchingNeeds) -> Result<Self, Finding> {
                if matching.tables.is_empty() {
                    return Ok(Self::default());
                }
                Ok(Self { $($field: matching.key($key, |need| &need.$field)?,)+ })
            }

            /// Each key that has another value in `new`.
            pub fn changes_to(&self, new: &Self) -> Vec<Changed> {
                let each = [$(Changed::of::<$type>($key, &self.$field, &new.$field, $weakens),)+];
                each.into_iter().flatten().collect()
            }
        }
    };
}

needs! {
    /// At least this many cards.
    "gpus" gpus: Number<1, 64> => Some(asks_more),
    /// This many slots, over all of its cards.
    "slots" slots: Number<1, 16384> => Some(asks_more),
    /// Only cards that have one of these numbers of slots.
    "card-sizes" card_sizes: OneOrMore<Number<1, 256>> => Some(drops_a_card_size),
    /// This much memory on each of its cards.
    "memory" memory: Size => Some(asks_more),
    /// No other test may use its cards meanwhile.
    "exclusive" exclusive: bool => None,
    /// A process of its own.
    "fresh-process" fresh_process: Choice => None,
    /// Its time limit, in place of the run's.
    "timeout" timeout: TimeLimit => Some(raises_limit),
    /// It fails if it makes more driver allocations than this.
    "max-allocs" max_allocs: Number<0> => Some(raises_limit),
    /// It fails if more than this is still allocated when it ends, such as "0B".
    "max-leak" max_leak: Size => Some(raises_limit),
    /// It causes a sticky CUDA error on purpose, and does not fail for that.
    "allow-sticky-error" allow_sticky_error: bool => Some(|_, allowed| *allowed),
    /// The test may leave a kernel running when its process ends.
    "allow-running-kernel" allow_running_kernel: bool => Some(|_, allowed| *allowed),
}

/// The `suite` of a `[[needs]]`, and what its `when` asks for.
pub type Scope = (Option<Pattern>, Meaning);

impl Need {
    pub fn scope(&self) -> Scope {
        let meaning = self.when.as_ref().map(|when| when.meaning());
        (self.suite.as_deref().cloned(), meaning.unwrap_or_default())
    }

    pub(super) fn is_conditional(&self) -> bool {
        self.suite.is_some()
            || self
                .when
                .as_ref()
                .is_some_and(|when| !when.clauses.is_empty())
    }
}

/// A test is skipped on each machine that cannot meet its needs, so to ask for
/// more is to test less.
fn asks_more<T: Ord>(old: &T, new: &T) -> bool {
    new > old
}

/// An empty list allows every size.
#[expect(clippy::ptr_arg, reason = "it is given the key's own type")]
fn drops_a_card_size(old: &Vec<u32>, new: &Vec<u32>) -> bool {
    !new.is_empty() && (old.is_empty() || old.iter().any(|size| !new.contains(size)))
}

/// The `[[needs]]` that match one test, each with the pattern that does.
pub(super) struct MatchingNeeds<'m> {
    pub test: &'m str,
    pub tables: Vec<(&'m Pattern, &'m Need)>,
}

impl MatchingNeeds<'_> {
    /// The value of one key, from the narrowest pattern that sets it. It is
    /// an error if two patterns tie and differ.
    fn key<T: Setting>(
        &self,
        key: &str,
        field: fn(&Need) -> &Option<At<T>>,
    ) -> Result<T::Value, Finding> {
        let mut tables = self.tables.clone();
        tables.retain(|(_, need)| field(need).is_some());
        keep_narrowest(&mut tables, |(pattern, _)| pattern);
        // On equal patterns, one with `when` or `suite` wins.
        let conditional = tables.iter().filter(|(_, need)| need.is_conditional());
        let conditional: Vec<&Pattern> = conditional.map(|(pattern, _)| *pattern).collect();
        tables.retain(|(pattern, need)| need.is_conditional() || !conditional.contains(pattern));

        let given: Vec<&At<T>> = tables
            .iter()
            .filter_map(|(_, need)| field(need).as_ref())
            .collect();
        let Some(first) = given.first() else {
            return Ok(T::Value::default());
        };
        let value = first.value.value();
        let Some(other) = given.iter().find(|other| other.value.value() != value) else {
            return Ok(value);
        };
        let message = format!("two [[needs]] disagree on `{key}` for `{}`", self.test);
        let help = "neither pattern is narrower than the other; add one that is narrower than both";
        Err(Finding::error(&first.span, message)
            .and(&other.span)
            .help(help))
    }
}
