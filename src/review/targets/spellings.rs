//! Tests and suites that are known only by a name that somebody wrote.
//!
//! A run learns a test's other spellings from its framework. `lint`, `explain`
//! and `diff` have only the text, so they work them out from its form.

use std::collections::BTreeSet;

use crate::manifest::Entry;
use crate::names::{SuiteId, TestName};

/// Stands for each suite that no entry names.
pub(crate) const ANY_OTHER_SUITE: &str = "";

/// The test with this name. A pytest test gets both its node id and its dotted
/// form.
///
/// A pattern's own text also serves as a name, since it is matched by just the
/// patterns that cover it.
pub(crate) fn test(written: &str) -> TestName {
    let mut test = TestName::new(written);
    // pytest's parameters may hold anything, `::` and `*` too.
    let (path, parameters) = written.split_at(written.find('[').unwrap_or(written.len()));
    if !path.contains('*')
        && let Some((scope, function)) = path.rsplit_once("::")
        && let Some(scope) = dotted(scope).or_else(|| node_id(scope))
    {
        test.add_alias(format!("{scope}::{function}{parameters}"));
    }
    test
}

/// `tests/test_a.py::TestB` as `tests.test_a.TestB`.
fn dotted(scope: &str) -> Option<String> {
    let mut parts = scope.split("::");
    let module = parts.next()?.strip_suffix(".py")?.replace('/', ".");
    Some(parts.fold(module, |scope, class| format!("{scope}.{class}")))
}

/// `tests.test_a.TestB` as `tests/test_a.py::TestB`. The module is the last part
/// that is named as pytest's test files are.
fn node_id(scope: &str) -> Option<String> {
    if scope.contains("::") {
        return None;
    }
    let parts: Vec<&str> = scope.split('.').collect();
    let is_module = |part: &&str| part.starts_with("test_") || part.ends_with("_test");
    let (module, classes) = parts.split_at(parts.iter().rposition(is_module)? + 1);
    let file = module.join("/") + ".py";
    Some(
        classes
            .iter()
            .fold(file, |scope, class| format!("{scope}::{class}")),
    )
}

/// The suite with this name. `package/target` is that Cargo target.
pub(crate) fn suite(written: &str) -> SuiteId {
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
pub(crate) fn suite_of(entry: &Entry) -> &str {
    let pattern = entry.suite.as_ref();
    pattern.map_or(ANY_OTHER_SUITE, |pattern| pattern.as_str())
}

/// A suite's name for each case that these entries tell apart.
pub(crate) fn suites_of<'m>(entries: impl IntoIterator<Item = &'m Entry>) -> BTreeSet<&'m str> {
    let named = entries.into_iter().map(suite_of);
    named.chain([ANY_OTHER_SUITE]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_id_and_its_dotted_form_spell_each_other() {
        for (id, dotted) in [
            ("test_a.py::test_b", "test_a::test_b"),
            ("t/a_test.py::test_b", "t.a_test::test_b"),
            ("t/test_a.py::B::C::test_d", "t.test_a.B.C::test_d"),
            (
                "t/test_a.py::test_b[x::y/*.py]",
                "t.test_a::test_b[x::y/*.py]",
            ),
        ] {
            assert_eq!(test(id).aliases, [dotted]);
            assert_eq!(test(dotted).aliases, [id]);
        }
    }

    #[test]
    fn other_names_and_wildcards_have_one_spelling() {
        for name in ["pool::trim", "a::test_b::c", "Pool.Trim", "test_a.py::*"] {
            assert_eq!(test(name).aliases, [""; 0], "{name}");
        }
    }
}
