//! How suites and tests are named.
//!
//! Each has one name, which reports hold, and may have other spellings. A
//! pattern applies if it matches any of them.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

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

/// A test's name within its suite.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestName {
    pub name: String,
    pub aliases: Vec<String>,
}

impl TestName {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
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
#[derive(Clone, Debug, Default)]
pub struct SuiteId {
    pub name: String,
    /// The Cargo package. Targets of one name in two packages are two suites.
    pub package: Option<String>,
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

/// The failed test of a Go package that cannot list its tests.
pub const WHOLE_PACKAGE: &str = "TestMain";

/// The names that a module, a package, a parent test or a function with
/// parameters may have, if it holds this test.
pub fn holders(test: &str) -> impl Iterator<Item = &str> {
    let ends = test.match_indices([':', '/', '.', '[']);
    ends.map(|(end, _)| &test[..end]).chain([WHOLE_PACKAGE])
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
