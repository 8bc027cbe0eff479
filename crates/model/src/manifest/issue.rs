//! `issue-url`: where a short reference to an issue leads.

use super::value::Parse;

/// Stands for the issue's number or key in an address.
const PLACEHOLDER: &str = "{}";

/// An http or https address with a place for an issue's number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IssueUrl(String);

impl Parse for IssueUrl {
    const EXAMPLE: &'static str = "\"https://bugs.example.com/{}\"";

    fn parse(text: &str) -> Result<Self, String> {
        let url = text.trim();
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        if is_web && url.contains(PLACEHOLDER) {
            return Ok(Self(url.to_owned()));
        }
        Err(format!(
            "write an http or https address with {PLACEHOLDER} for the issue, such as {}",
            Self::EXAMPLE
        ))
    }
}

impl IssueUrl {
    /// The address of the issue with this number or key.
    pub fn of(&self, issue: &str) -> String {
        self.0.replace(PLACEHOLDER, issue)
    }
}
