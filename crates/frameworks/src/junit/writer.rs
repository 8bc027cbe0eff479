//! Tells which tool wrote a JUnit file.

use crate::reading::Element;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Writer {
    #[default]
    Other,
    Nextest,
    Pytest,
    Gtest,
    Ctest,
    Go,
    /// Catch2 or doctest, whose totals count assertions.
    Catch,
    /// Its suites are numbered, as go-junit-report's are.
    Numbered,
}

impl Writer {
    /// What the header of a `testsuites` or `testsuite` adds.
    pub(super) fn with_header(self, header: &Element) -> Self {
        if self != Self::Other {
            return self;
        }
        let [name, uuid, id, host, doctest] =
            header.attributes(["name", "uuid", "id", "hostname", "doctest_version"]);
        match name.as_str() {
            _ if !uuid.is_empty() => Self::Nextest,
            "nextest-run" => Self::Nextest,
            "AllTests" => Self::Gtest,
            "pytest" | "pytest tests" => Self::Pytest,
            // Catch2 writes this word in place of every host's name.
            _ if host == "tbd" || !doctest.is_empty() => Self::Catch,
            _ if !id.is_empty() => Self::Numbered,
            _ => Self::Other,
        }
    }

    /// Whether a header's `tests` is the number of cases below it. pytest also
    /// counts subtests and teardown errors.
    pub(super) fn counts_cases(self) -> bool {
        !matches!(self, Self::Pytest | Self::Catch)
    }
}
