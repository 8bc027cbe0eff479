//! Walks the elements of a JUnit file.

use std::io::{BufRead, Read};

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::case::{Case, Mark, Writer};
use crate::capture::Capture;
use crate::frameworks::reading::{Gathered, MAX_PIECE_BYTES, too_long};

const MAX_DEPTH: usize = 64;

/// An open `testsuites` or `testsuite`.
struct Group {
    name: String,
    /// What its header claims.
    tests: usize,
    failures: usize,
    /// The counts of cases and of failed cases when it opened.
    before: (usize, usize),
}

#[derive(Default)]
struct Walk {
    depth: usize,
    groups: Vec<Group>,
    case: Option<Case>,
    /// Where text goes.
    text: Option<Capture>,
    writer: Writer,
    /// The cases so far, and those that failed.
    seen: (usize, usize),
    has_root: bool,
}

pub(super) fn read(input: &mut dyn BufRead, into: &mut Gathered) -> Result<(), String> {
    let mut xml = quick_xml::Reader::from_reader(input.take(0));
    xml.config_mut().expand_empty_elements = true;
    let (mut walk, mut buffer) = (Walk::default(), Vec::new());
    let broken = loop {
        buffer.clear();
        xml.get_mut().set_limit(MAX_PIECE_BYTES);
        let event = xml.read_event_into(&mut buffer);
        if xml.get_ref().limit() == 0 {
            return Err(too_long("a piece of XML"));
        }
        match event {
            Ok(Event::Start(element)) => walk.open(&element)?,
            Ok(Event::End(element)) => walk.close(element.name().as_ref(), into),
            Ok(Event::Text(text)) => walk.push(&text.xml10_content()),
            Ok(Event::CData(text)) => walk.push(&text.xml10_content()),
            Ok(Event::GeneralRef(name)) => {
                let reference = format!("&{};", &*name);
                walk.push(
                    &quick_xml::escape::unescape(&reference).unwrap_or(reference.as_str().into()),
                );
            }
            Ok(Event::Eof) => {
                break (walk.depth > 0).then(|| "it ends inside an element".to_owned());
            }
            Ok(_) => {}
            Err(why) => break Some(format!("{why}, near byte {}", xml.error_position())),
        }
    };
    match broken {
        Some(why) if walk.has_root => {
            into.suites
                .values_mut()
                .for_each(|suite| suite.partial = true);
            into.error("", format!("the XML is cut off or damaged: {why}"), "");
        }
        _ if !walk.has_root => {
            return Err("it is cut off, or is not JUnit XML: it has no <testsuite> element".into());
        }
        _ => {}
    }
    Ok(())
}

/// The values of these keys. One that is absent is empty.
fn attributes<const N: usize>(element: &BytesStart, keys: [&str; N]) -> [String; N] {
    let mut values = [const { String::new() }; N];
    for attribute in element.attributes().with_checks(false).flatten() {
        if let Some(place) = keys.iter().position(|key| *key == attribute.key.as_ref()) {
            values[place] = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .unwrap_or(attribute.value.clone())
                .into_owned();
        }
    }
    values
}

impl Walk {
    fn push(&mut self, text: &str) {
        if let Some(capture) = &mut self.text {
            capture.push(text);
        }
    }

    fn open(&mut self, element: &BytesStart) -> Result<(), String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!(
                "its elements nest deeper than the limit of {MAX_DEPTH}"
            ));
        }
        match (element.name().as_ref(), &mut self.case) {
            ("testsuites" | "testsuite", None) => {
                let [name, tests, failures, errors, uuid, id] = attributes(
                    element,
                    ["name", "tests", "failures", "errors", "uuid", "id"],
                );
                self.writer = self.writer.refine(&name, !uuid.is_empty(), !id.is_empty());
                let [tests, failures, errors] =
                    [tests, failures, errors].map(|count| count.trim().parse().unwrap_or(0_usize));
                self.groups.push(Group {
                    name,
                    tests,
                    failures: failures.saturating_add(errors),
                    before: self.seen,
                });
                self.has_root = true;
            }
            (other, _) if self.groups.is_empty() => {
                return Err(format!(
                    "it is not JUnit XML: its root is <{}>",
                    crate::text::clip(other, 40)
                ));
            }
            ("testcase", None) => {
                let [name, class, status] = attributes(element, ["name", "classname", "status"]);
                self.case = Some(Case {
                    name,
                    class,
                    status,
                    ..Case::default()
                });
            }
            ("property", None) if attributes(element, ["name"]) == ["go.version"] => {
                self.writer = Writer::Go
            }
            (
                name @ ("failure" | "error" | "skipped" | "flakyFailure" | "flakyError"
                | "rerunFailure" | "rerunError"),
                Some(case),
            ) => {
                let [kind, message] = attributes(element, ["type", "message"]);
                case.marks.push(Mark {
                    element: name.to_owned(),
                    kind,
                    message,
                    text: String::new(),
                });
                self.text = Some(Capture::default());
            }
            ("system-out" | "system-err", Some(_)) => drop(self.text.get_or_insert_default()),
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, element: &str, into: &mut Gathered) {
        self.depth = self.depth.saturating_sub(1);
        let in_case = self.depth.saturating_sub(self.groups.len());
        match (element, &mut self.case) {
            ("testcase", Some(_)) if in_case == 0 => {
                let (case, suite) = (
                    self.case.take().unwrap_or_default(),
                    self.groups.last().map_or("", |group| &group.name),
                );
                self.seen = (
                    self.seen.0 + 1,
                    self.seen.1 + usize::from(case.has_failure()),
                );
                case.hand_over(self.writer, suite, into);
            }
            (_, Some(case)) if in_case == 1 => match (self.text.take(), case.marks.last_mut()) {
                (Some(mut text), _) if element.starts_with("system-") => {
                    case.output += &text.take()
                }
                (Some(mut text), Some(mark)) => mark.text = text.take(),
                _ => {}
            },
            ("testsuites" | "testsuite", None) => {
                let Some(group) = self.groups.pop() else {
                    return;
                };
                let (cases, failed) = (self.seen.0 - group.before.0, self.seen.1 - group.before.1);
                // pytest counts subtests and teardown errors, which have no case of their own.
                if group.tests > cases && (self.writer != Writer::Pytest || cases == 0) {
                    into.unnamed("", group.tests, cases, "");
                    self.seen.0 +=
                        group.tests.min(u32::MAX as usize) - cases.min(u32::MAX as usize);
                } else if group.failures > 0 && failed == 0 {
                    into.error(
                        "",
                        format!(
                            "the totals of `{}` show a failure that no test in it has",
                            group.name
                        ),
                        "",
                    );
                    self.seen.1 += 1;
                }
            }
            _ => {}
        }
    }
}
