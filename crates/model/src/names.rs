//! How suites and tests are named.
//!
//! Each has one name, which reports hold. Its other spellings serve only to
//! match patterns: one applies if it matches any of them.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// A suite or a test, as patterns see it.
pub trait Named {
    /// The name that reports and messages use.
    fn name(&self) -> &str;

    /// The other spellings.
    fn aliases(&self) -> &[String];

    /// The name, then the aliases.
    fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        let aliases = self.aliases().iter().map(String::as_str);
        std::iter::once(self.name()).chain(aliases)
    }
}

/// Makes plain text a name with no other spelling.
macro_rules! plain_name {
    ($($text:ty),+) => {$(
        impl Named for $text {
            fn name(&self) -> &str {
                self
            }

            fn aliases(&self) -> &[String] {
                &[]
            }
        }
    )+};
}
plain_name!(str, String, Box<str>);

impl<T: Named + ?Sized> Named for &T {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn aliases(&self) -> &[String] {
        (**self).aliases()
    }
}

/// What tells one test from every other.
#[derive(Clone, Copy, Debug)]
pub struct TestId<'a> {
    pub suite: &'a SuiteId,
    pub test: &'a TestName,
}

/// A test within its suite.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestName {
    pub name: String,
    pub aliases: Vec<String>,
    /// What holds it, innermost first, as its framework says: a function with
    /// parameters, a class, a module, a parent test or a CTest test. For
    /// `test_a.py::test_b[1]` they are `test_a.py::test_b` and `test_a.py`.
    pub held_by: Vec<String>,
}

impl TestName {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Adds another spelling, unless it has that one.
    pub fn add_alias(&mut self, alias: impl Into<String>) {
        add_spelling(&self.name, &mut self.aliases, alias.into());
    }
}

impl Named for TestName {
    fn name(&self) -> &str {
        &self.name
    }

    fn aliases(&self) -> &[String] {
        &self.aliases
    }
}

/// Tells one suite from another. Aliases play no part in equality or order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SuiteId {
    #[serde(rename = "suite")]
    pub name: String,
    /// The Cargo package, or the program's folder. Suites of one name in two are two suites.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl SuiteId {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// A Cargo target, which is also matched as `package/target`.
    pub fn in_package(name: &str, package: Option<&str>) -> Self {
        let qualified = package.map(|package| format!("{package}/{name}"));
        Self {
            name: name.to_owned(),
            package: package.map(String::from),
            aliases: qualified.into_iter().collect(),
        }
    }

    /// Adds another spelling, unless it has that one.
    pub fn add_alias(&mut self, alias: impl Into<String>) {
        add_spelling(&self.name, &mut self.aliases, alias.into());
    }

    /// The same suite, also matched by the name that `--suite` gives.
    pub fn also_named(&self, given: Option<&str>) -> Self {
        let mut suite = self.clone();
        if let Some(given) = given {
            suite.add_alias(given);
        }
        suite
    }

    /// `package/name`, which tells it from suites of the same name.
    pub fn qualified(&self) -> String {
        match &self.package {
            Some(package) => format!("{package}/{}", self.name),
            None => self.name.clone(),
        }
    }

    fn key(&self) -> (&str, Option<&str>) {
        (&self.name, self.package.as_deref())
    }
}

impl Named for SuiteId {
    fn name(&self) -> &str {
        &self.name
    }

    fn aliases(&self) -> &[String] {
        &self.aliases
    }
}

impl PartialEq for SuiteId {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for SuiteId {}

impl PartialOrd for SuiteId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for SuiteId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for SuiteId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

fn add_spelling(name: &str, aliases: &mut Vec<String>, alias: String) {
    if alias != name && !aliases.contains(&alias) {
        aliases.push(alias);
    }
}

/// The id of a pytest function, given that of one of its parameters: `a.py::f` for `a.py::f[1]`.
pub fn function_of(node_id: &str) -> Option<&str> {
    let inside = node_id.find(".py::")?;
    let bracket = node_id[inside..]
        .find('[')
        .filter(|_| node_id.ends_with(']'))?;
    Some(&node_id[..inside + bracket])
}

/// The suite that a test program stands for: the last part of its path on any
/// system, without the hash that Cargo appends.
pub fn program_name(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_hash = |text: &str| text.len() == 16 && text.bytes().all(|b| b.is_ascii_hexdigit());
    match file.trim_end_matches(".exe").rsplit_once('-') {
        Some((name, hash)) if is_hash(hash) => name,
        _ => file,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_programs_name_has_no_folder_and_no_hash_of_cargos() {
        assert_eq!(program_name("target/deps/gpu-0123456789abcdef"), "gpu");
        assert_eq!(program_name(r"C:\deps\gpu-0123456789abcdef.exe"), "gpu");
        assert_eq!(program_name("build/unit-tests"), "unit-tests");
    }
}
