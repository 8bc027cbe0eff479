//! The manifest's top level: reads the text, and finds every error in it.

use serde_json::{Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::entry::{Entry, OutcomeKey};
use super::issue::IssueUrl;
use super::needs::Need;
use super::settings::Run;
use super::table::table;
use super::value::{At, FromToml, Number};
use crate::finding::{Finding, Source};
use crate::text;

/// The newest version of the format that can be read.
const VERSION: u64 = 1;

table! {
    /// What each test should do on each GPU memory model.
    struct Document {
        required {
            /// The format's version: write version = 1 at the top.
            "version" _version: Number<1, 1>,
        }
        optional {
            /// The words that `when.label` and --label may use.
            "labels" labels: Vec<At<String>>,
            /// The project's own machines, as profile names or device files.
            /// Review commands reason about these.
            "devices" devices: Vec<At<String>>,
            /// Where `issue = "#77"` leads: an address with {} in place of the number.
            /// By default it follows from the git remote.
            "issue-url" issue_url: IssueUrl,
            /// Settings for every run.
            "run" run: Run,
            /// Known divergences.
            "expect" expect: Vec<At<Entry>>,
            /// What tests need in order to run.
            "needs" needs: Vec<At<Need>>,
        }
    }
}

impl Document {
    /// Reads a manifest's text, or gives all of its errors.
    pub(super) fn parse(source: &Source) -> Result<Self, Vec<Finding>> {
        let (root, broken) = DeTable::parse_recoverable(&source.text);
        let root = root.into_inner();
        // The version comes first, since a later format may hold anything.
        if let Some(error) = later_version(&root) {
            return Err(vec![error]);
        }
        if !broken.is_empty() {
            return Err(syntax_errors(source, &broken));
        }

        let mut errors = Vec::new();
        let root = Spanned::new(0..0, DeValue::Table(root));
        let Some(document) = Self::read(&root, &mut errors) else {
            return Err(errors);
        };
        document.check_entries(&mut errors);
        if errors.is_empty() {
            Ok(document)
        } else {
            Err(errors)
        }
    }

    /// The words in `labels`.
    pub(super) fn declared_labels(&self) -> Vec<String> {
        let labels = self.labels.iter().flat_map(|list| &list.value);
        labels.map(|label| label.value.clone()).collect()
    }

    fn check_entries(&self, errors: &mut Vec<Finding>) {
        let declared = self.declared_labels();
        for entry in self.expect.iter().flat_map(|list| &list.value) {
            entry.check(errors);
        }
        let of_entries = self
            .expect
            .iter()
            .flat_map(|list| &list.value)
            .map(|entry| &entry.when);
        let of_needs = self
            .needs
            .iter()
            .flat_map(|list| &list.value)
            .map(|need| &need.when);
        for when in of_entries.chain(of_needs).flatten() {
            if let Some(label) = when.label()
                && let Err(why) = check_label(&declared, label.value)
            {
                let help = "every label is declared at the top, as in labels = [\"sanitizer\"]";
                errors.push(Finding::error(&label.span, why).help(help));
            }
        }
    }

    /// The JSON Schema of a whole manifest.
    pub(super) fn json_schema(title: &str) -> Value {
        let mut schema = Self::schema();
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = title.into();
        let some_outcome = OutcomeKey::every().map(|key| json!({"required": [key.to_string()]}));
        schema["properties"]["expect"]["items"]["anyOf"] = some_outcome.collect();
        schema
    }
}

/// Checks that a label is among those declared, in any letter case.
pub(super) fn check_label(declared: &[String], label: &str) -> Result<(), String> {
    let declared = declared.iter().map(String::as_str);
    if declared
        .clone()
        .any(|known| known.eq_ignore_ascii_case(label))
    {
        return Ok(());
    }
    Err(text::unknown("label", label, declared))
}

fn later_version(root: &DeTable) -> Option<Finding> {
    let value = root.get("version")?;
    let version: u64 = value.get_ref().as_integer()?.as_str().parse().ok()?;
    let message = format!(
        "this manifest is version {version}, and this gpu-expect reads version {VERSION}; \
         upgrade gpu-expect"
    );
    (version > VERSION).then(|| Finding::error(&value.span(), message))
}

/// The first syntax error of each line. Later ones mostly follow from it.
fn syntax_errors(source: &Source, broken: &[toml::de::Error]) -> Vec<Finding> {
    let mut errors: Vec<_> = broken
        .iter()
        .map(|why| Finding::error(&why.span().unwrap_or_default(), why.message()))
        .collect();
    errors.sort_by_key(|error| error.span.start);
    errors.dedup_by_key(|error| source.line(error.span.start));
    for error in &mut errors {
        let line = &source.text[source.lines(&error.span)];
        error.help = unseen_cause(line).map(String::from);
    }
    errors
}

/// What may be wrong with a line that looks right in an editor.
fn unseen_cause(line: &str) -> Option<&'static str> {
    if line.contains('\r') {
        Some("lines here end with CR alone; save the file with LF or CRLF line ends")
    } else if line.contains(text::is_unusual_space) {
        Some("this line has a no-break space, as text from a web page may; type a plain one")
    } else {
        None
    }
}
