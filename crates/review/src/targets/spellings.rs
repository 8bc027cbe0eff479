//! Tests and suites that are known only by a name that somebody wrote.
//!
//! A run learns a test's other spellings from its framework. `lint`, `explain`
//! and `diff` have only the text, so they work them out from its form.

use std::collections::BTreeSet;

use model::manifest::Entry;
use model::names::{SuiteId, TestName};
use model::pytest_spelling::other_spelling;

/// Stands for each suite that no entry names.
pub const ANY_OTHER_SUITE: &str = "";

/// The test with this name. A pytest test gets both its node id and its dotted
/// form.
///
/// A pattern's own text also serves as a name, since it is matched by just the
/// patterns that cover it.
pub fn test(written: &str) -> TestName {
    let mut test = TestName::new(written);
    test.aliases.extend(other_spelling(written));
    test
}

/// The suite with this name. `package/target` is that Cargo target.
pub fn suite(written: &str) -> SuiteId {
    let mut suite = SuiteId::new(written);
    // The path of a Go package mostly has a dot or a second slash.
    if let Some((package, target)) = written.split_once('/')
        && !package.contains(['.', ':'])
        && !target.contains('/')
    {
        suite.add_alias(target);
    }
    suite
}

/// The name of a suite that the entry concerns.
pub fn suite_of(entry: &Entry) -> &str {
    let pattern = entry.suite.as_ref();
    pattern.map_or(ANY_OTHER_SUITE, |pattern| pattern.as_str())
}

/// A suite's name for each case that these entries tell apart.
pub fn suites_of<'m>(entries: impl IntoIterator<Item = &'m Entry>) -> BTreeSet<&'m str> {
    let named = entries.into_iter().map(suite_of);
    named.chain([ANY_OTHER_SUITE]).collect()
}
