//! `Test.xml`, which `ctest -T Test` writes for CDash.

use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use model::input::MAX_PIECE_BYTES;
use model::outcome::Outcome;

use super::status;
use crate::reading::{Document, Element, Gathered, XmlReader, attempt};

pub const DOCUMENT: Document = Document {
    roots: &["Site"],
    new: || Box::<TestXml>::default(),
};

#[derive(Default)]
struct TestXml {
    has_testing: bool,
    /// The tests in `TestList`, and those that have had a result.
    listed: usize,
    reported: usize,
    test: TestElement,
    /// The name of the open `NamedMeasurement`.
    measurement: String,
    /// The text of the innermost element.
    text: String,
    is_compressed: bool,
}

#[derive(Default)]
struct TestElement {
    name: String,
    status: String,
    /// CTest's word for a failure, such as `SEGFAULT`.
    exit_code: String,
    completion: String,
    output: String,
}

impl XmlReader for TestXml {
    fn open(&mut self, path: &[String], element: &Element) {
        self.text.clear();
        match below_testing(path).as_deref() {
            Some([]) => self.has_testing = true,
            Some(["TestList", "Test"]) => self.listed += 1,
            Some(["Test"]) => [self.test.status] = element.attributes(["Status"]),
            Some([.., "NamedMeasurement"]) => [self.measurement] = element.attributes(["name"]),
            Some([.., "Value"]) => self.is_compressed = element.attributes(["compression"]) != [""],
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        if (self.text.len() as u64) < MAX_PIECE_BYTES {
            self.text += text;
        }
    }

    fn close(&mut self, path: &[String], into: &mut Gathered) -> Result<(), String> {
        let text = std::mem::take(&mut self.text);
        match (below_testing(path).as_deref(), self.measurement.as_str()) {
            (Some(["Test", "Name"]), _) => self.test.name = text.trim().to_owned(),
            (Some([.., "NamedMeasurement", "Value"]), "Exit Code") => self.test.exit_code = text,
            (Some([.., "NamedMeasurement", "Value"]), "Completion Status") => {
                self.test.completion = text;
            }
            (Some([.., "Measurement", "Value"]), _) if self.is_compressed => {
                self.test.output = decompress(&text).unwrap_or_else(|| {
                    let name = &self.test.name;
                    into.error(
                        "",
                        format!("the compressed output of `{name}` is damaged"),
                        "",
                    );
                    String::new()
                });
            }
            (Some([.., "Measurement", "Value"]), _) => self.test.output = text,
            (Some(["Test"]), _) => {
                self.reported += 1;
                std::mem::take(&mut self.test).hand_over(into);
            }
            (Some([]), _) if self.listed > self.reported => {
                into.unnamed("", self.listed, self.reported, "");
            }
            (None, _) if path.len() == 1 && !self.has_testing => {
                return Err("it is one of CTest's files, but holds no tests; give Test.xml".into());
            }
            _ => {}
        }
        Ok(())
    }
}

/// The path from `Site/Testing` down, if it leads through there.
fn below_testing(path: &[String]) -> Option<Vec<&str>> {
    let is_in_testing = path.get(1)? == "Testing";
    is_in_testing.then(|| path[2..].iter().map(String::as_str).collect())
}

/// CTest calls it gzip, but writes a zlib stream, in base64.
fn decompress(text: &str) -> Option<String> {
    let letters: String = text.split_whitespace().collect();
    let stream = BASE64_STANDARD
        .decode(letters.trim_end_matches("===="))
        .ok()?;
    let bytes = decompress_to_vec_zlib_with_limit(&stream, MAX_PIECE_BYTES as usize).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl TestElement {
    fn hand_over(self, into: &mut Gathered) {
        let (outcome, message) = match self.status.as_str() {
            "passed" => (Outcome::Pass, ""),
            "failed" => match status::failure_of(&self.exit_code) {
                Outcome::Fail => (Outcome::Fail, ""),
                outcome => (outcome, self.exit_code.as_str()),
            },
            _ => (
                status::not_run(self.completion.trim()),
                self.completion.as_str(),
            ),
        };
        into.add("", self.name, attempt(outcome, message, self.output));
    }
}
