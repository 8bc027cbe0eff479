//! The JUnit view. A red verdict is a failure; an expected divergence is
//! skipped, as pytest's xfail is.
//!
//! quick-junit would add 12 crates to every build of the harness.

use std::collections::BTreeMap;
use std::io::{self, Write};

use model::manifest::Expectation;
use model::report::{ErrorRecord, RunRecord, TestRecord};
use model::text::legal_in_xml as legal;
use model::verdict::Verdict;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

/// Holds the errors of the whole run, which every file must show.
const NO_SUITE: &str = "gpu-expect";

/// A run's cases, kept until its end, since each suite begins with its counts.
#[derive(Default)]
pub(super) struct Junit {
    suites: BTreeMap<String, Vec<Case>>,
}

struct Case {
    name: String,
    duration_us: u64,
    /// `None` for a pass.
    problem: Option<Problem>,
}

/// The element inside a case that did not pass.
struct Problem {
    status: Status,
    /// Its `type` attribute.
    kind: String,
    message: String,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Failure,
    Error,
    Skipped,
}

impl Status {
    fn element(self) -> &'static str {
        match self {
            Self::Failure => "failure",
            Self::Error => "error",
            Self::Skipped => "skipped",
        }
    }
}

impl Problem {
    fn of(test: &TestRecord, expected: &Expectation) -> Option<Self> {
        let outcome = test.outcome;
        let (status, message) = match test.verdict {
            Verdict::Pass => return None,
            Verdict::Skipped => {
                let refusals = test.measures.refusals.join("\n");
                (Status::Skipped, format!("{}{refusals}", test.message))
            }
            Verdict::ExpectedDivergence => {
                let reason = test.reason(expected);
                (Status::Skipped, format!("{outcome}: {reason}"))
            }
            Verdict::UnexpectedPass | Verdict::UnexpectedFailure => {
                let message = format!("expected {expected}, but the outcome was {outcome}");
                (Status::Failure, message)
            }
        };
        let text = format!("{}\n{}", test.message, test.output());
        Some(Self {
            status,
            kind: test.verdict.to_string(),
            message,
            text: text.trim().to_owned(),
        })
    }
}

impl Junit {
    pub(super) fn test(&mut self, suite: String, test: &TestRecord, expected: &Expectation) {
        self.suites.entry(suite).or_default().push(Case {
            name: test.name.clone(),
            duration_us: test.measures.duration_us.unwrap_or(0),
            problem: Problem::of(test, expected),
        });
    }

    /// Adds a red with no test to blame, as a case of its own.
    pub(super) fn error(&mut self, suite: String, error: &ErrorRecord) {
        let suite = if suite.is_empty() {
            NO_SUITE.into()
        } else {
            suite
        };
        let cases = self.suites.entry(suite).or_default();
        cases.push(Case {
            name: format!("(error {})", cases.len() + 1),
            duration_us: 0,
            problem: Some(Problem {
                status: Status::Error,
                kind: "error".into(),
                message: error.message.clone(),
                text: error.output.clone(),
            }),
        });
    }

    /// Writes these suites, or with none, all.
    pub(super) fn write(
        &self,
        run: &RunRecord,
        only: &[String],
        out: impl Write,
    ) -> io::Result<()> {
        let mut device = legal(&run.machine.title());
        if run.simulated {
            device += " (SIMULATED)";
        }
        let mut xml = Writer::new_with_indent(io::BufWriter::new(out), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites")
            .with_attribute(("name", device.as_str()))
            .write_inner_content(|xml| {
                let is_wanted = |(suite, _): &(&String, _)| {
                    only.is_empty() || only.contains(suite) || *suite == NO_SUITE
                };
                for (suite, cases) in self.suites.iter().filter(is_wanted) {
                    write_suite(xml, &legal(suite), cases, run)?;
                }
                Ok(())
            })?;
        let mut out = xml.into_inner();
        writeln!(out)?;
        out.flush()
    }
}

fn write_suite<W: Write>(
    xml: &mut Writer<W>,
    suite: &str,
    cases: &[Case],
    run: &RunRecord,
) -> io::Result<()> {
    let count = |status| {
        let problems = cases.iter().flat_map(|case| &case.problem);
        let with_status = problems.filter(|problem| problem.status == status);
        with_status.count().to_string()
    };
    xml.create_element("testsuite")
        .with_attributes([
            ("name", suite),
            ("timestamp", &run.time),
            ("tests", &cases.len().to_string()),
            ("failures", &count(Status::Failure)),
            ("errors", &count(Status::Error)),
            ("skipped", &count(Status::Skipped)),
        ])
        .write_inner_content(|xml| {
            for case in cases {
                write_case(xml, suite, case)?;
            }
            Ok(())
        })?;
    Ok(())
}

fn write_case<W: Write>(xml: &mut Writer<W>, suite: &str, case: &Case) -> io::Result<()> {
    let seconds = format!("{:.3}", case.duration_us as f64 / 1e6);
    let element = xml.create_element("testcase").with_attributes([
        ("name", legal(&case.name).as_str()),
        ("classname", suite),
        ("time", &seconds),
    ]);
    match &case.problem {
        None => element.write_empty()?,
        Some(problem) => element.write_inner_content(|xml| write_problem(xml, problem))?,
    };
    Ok(())
}

fn write_problem<W: Write>(xml: &mut Writer<W>, problem: &Problem) -> io::Result<()> {
    xml.create_element(problem.status.element())
        .with_attribute(("type", problem.kind.as_str()))
        .with_attribute(("message", legal(&problem.message).as_str()))
        .write_text_content(BytesText::new(&legal(&problem.text)))?;
    Ok(())
}
