//! The JUnit view. A red verdict is a failure; an expected divergence is skipped, as pytest's xfail is.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::record::{ErrorRecord, RunRecord, TestRecord};
use crate::manifest::Expectation;
use crate::text::without_colour;
use crate::verdict::Verdict;

#[derive(Default)]
pub(super) struct Junit {
    suites: BTreeMap<String, Vec<Case>>,
}

struct Case {
    name: String,
    micros: u64,
    /// `None` for a pass.
    mark: Option<Mark>,
}

struct Mark {
    element: &'static str,
    kind: String,
    message: String,
    text: String,
}

impl Junit {
    pub(super) fn test(&mut self, test: &TestRecord, expected: &Expectation) {
        let mark = |element, message| Mark {
            element,
            kind: test.verdict.to_string(),
            message,
            text: [&test.message, test.output()].join("\n").trim().to_owned(),
        };
        let reason = expected.entry().map_or("", |entry| &entry.reason.0);
        let mark = match test.verdict {
            Verdict::Pass => None,
            Verdict::Skipped => Some(mark(
                "skipped",
                [test.message.clone(), test.measures.refusals.join("\n")].concat(),
            )),
            Verdict::ExpectedDivergence => {
                Some(mark("skipped", format!("{}: {reason}", test.outcome)))
            }
            _ => Some(mark(
                "failure",
                format!("expected {expected}, but the outcome was {}", test.outcome),
            )),
        };
        let case = Case {
            name: test.name.clone(),
            micros: test.measures.duration_us.unwrap_or(0),
            mark,
        };
        self.suites
            .entry(test.suite.clone())
            .or_default()
            .push(case);
    }

    pub(super) fn error(&mut self, error: &ErrorRecord) {
        let mark = Mark {
            element: "error",
            kind: "error".into(),
            message: error.message.clone(),
            text: error.output.clone(),
        };
        let suite = if error.suite.is_empty() {
            "gpu-expect"
        } else {
            &error.suite
        };
        let cases = self.suites.entry(suite.to_owned()).or_default();
        cases.push(Case {
            name: format!("(error {})", cases.len() + 1),
            micros: 0,
            mark: Some(mark),
        });
    }

    pub(super) fn write(&self, run: &RunRecord, out: impl Write) -> io::Result<()> {
        let mut xml = Writer::new_with_indent(io::BufWriter::new(out), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let device = legal(&run.machine.title()) + if run.simulated { " (SIMULATED)" } else { "" };
        xml.create_element("testsuites")
            .with_attribute(("name", &*device))
            .write_inner_content(|xml| {
                self.suites
                    .iter()
                    .try_for_each(|(suite, cases)| write_suite(xml, &legal(suite), cases, run))
            })?;
        let mut out = xml.into_inner();
        writeln!(out).and_then(|()| out.flush())
    }
}

fn write_suite<W: Write>(
    xml: &mut Writer<W>,
    suite: &str,
    cases: &[Case],
    run: &RunRecord,
) -> io::Result<()> {
    let marked = |element| {
        cases
            .iter()
            .flat_map(|case| &case.mark)
            .filter(|mark| mark.element == element)
            .count()
    };
    let counts = [
        ("tests", cases.len()),
        ("failures", marked("failure")),
        ("errors", marked("error")),
        ("skipped", marked("skipped")),
    ];
    let counts = counts.map(|(key, count)| (key, count.to_string()));
    let element = xml
        .create_element("testsuite")
        .with_attributes([("name", suite), ("timestamp", &run.time)]);
    element
        .with_attributes(counts.iter().map(|(key, count)| (*key, &**count)))
        .write_inner_content(|xml| {
            for case in cases {
                let (name, time) = (
                    legal(&case.name),
                    format!("{:.3}", case.micros as f64 / 1e6),
                );
                let element = xml.create_element("testcase").with_attributes([
                    ("name", &*name),
                    ("classname", suite),
                    ("time", &time),
                ]);
                match &case.mark {
                    None => element.write_empty()?,
                    Some(mark) => element.write_inner_content(|xml| {
                        let message = legal(&mark.message);
                        let element = xml
                            .create_element(mark.element)
                            .with_attributes([("type", &*mark.kind), ("message", &message)]);
                        element
                            .write_text_content(BytesText::new(&legal(&mark.text)))
                            .map(drop)
                    })?,
                };
            }
            Ok(())
        })?;
    Ok(())
}

/// XML 1.0 has no way to write most control characters, so they are spelled out.
fn legal(text: &str) -> String {
    let mut legal = String::new();
    for c in without_colour(text).chars() {
        match c {
            '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                legal.extend(c.escape_default())
            }
            c => legal.push(c),
        }
    }
    legal
}
