//! Walks the elements of a JUnit file.

use std::collections::HashSet;

use model::capture::Capture;
use model::names::function_of;
use model::outcome::{Attempt, Outcome};
use model::pytest_spelling;

use super::case::{CargoTarget, Case, Mark};
use super::pytest::Reruns;
use super::writer::Writer;
use crate::go::tree;
use crate::reading::{Element, Gathered, SuiteKey, XmlReader};

#[derive(Clone, Copy, Default)]
struct Counts {
    cases: usize,
    failed: usize,
}

/// An open `testsuites` or `testsuite`.
#[derive(Default)]
struct Group {
    name: String,
    /// What its header says, and what it has held so far.
    claimed: Counts,
    seen: Counts,
    reruns: Reruns,
    /// Its cases that stand for what pytest could not collect.
    uncollected: usize,
    /// Go's failures with no text, which may be only their subtests'.
    silent_failures: Vec<(String, Attempt)>,
    /// The Go tests that have a failed subtest.
    failed_parents: HashSet<String>,
}

#[derive(Default)]
pub struct Walk {
    writer: Writer,
    groups: Vec<Group>,
    /// The open case, and how many elements are open with it.
    case: Option<(Case, usize)>,
    /// Where text goes.
    text: Option<Capture>,
    /// The file says that a filter was in use.
    is_filtered: bool,
}

impl XmlReader for Walk {
    fn open(&mut self, path: &[String], element: &Element) {
        let name = path[path.len() - 1].as_str();
        match (name, &mut self.case) {
            ("testsuites" | "testsuite", None) => self.open_group(element),
            ("testcase", None) => self.case = Some((Case::new(element), path.len())),
            ("property", None) => match element.attributes(["name"])[0].as_str() {
                "go.version" => self.writer = Writer::Go,
                "filters" => self.is_filtered = self.writer == Writer::Catch,
                _ => {}
            },
            ("system-out" | "system-err", Some(_)) => _ = self.text.get_or_insert_default(),
            (_, Some((case, _))) if Mark::ELEMENTS.contains(&name) => {
                let [kind, message] = element.attributes(["type", "message"]);
                case.marks.push(Mark {
                    element: name.to_owned(),
                    kind,
                    message,
                    text: String::new(),
                });
                self.text = Some(Capture::default());
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        if let Some(capture) = &mut self.text {
            capture.push(text);
        }
    }

    fn close(&mut self, path: &[String], into: &mut Gathered) -> Result<(), String> {
        let name = path[path.len() - 1].as_str();
        if let Some((case, _)) = self.case.take_if(|(_, depth)| *depth == path.len()) {
            self.close_case(case, into);
        } else if let Some((case, depth)) = &mut self.case {
            let text = self.text.take_if(|_| path.len() == *depth + 1);
            match (text, case.marks.last_mut()) {
                (Some(mut text), _) if name.starts_with("system-") => case.output += &text.take(),
                (Some(mut text), Some(mark)) => mark.text = text.take(),
                _ => {}
            }
        } else if matches!(name, "testsuites" | "testsuite") {
            self.close_group(into);
        }
        Ok(())
    }
}

impl Walk {
    fn open_group(&mut self, header: &Element) {
        self.writer = self.writer.with_header(header);
        let [name, counts @ ..] = header.attributes(["name", "tests", "failures", "errors"]);
        let [cases, failures, errors] = counts.map(|count| count.trim().parse().unwrap_or(0_usize));
        let failed = failures.saturating_add(errors);
        self.groups.push(Group {
            name,
            claimed: Counts { cases, failed },
            ..Group::default()
        });
    }

    fn close_case(&mut self, mut case: Case, into: &mut Gathered) {
        let Some(group) = self.groups.last_mut() else {
            return;
        };
        case.drop_allowed_failures();
        group.uncollected += usize::from(case.is_uncollected());
        group.seen.cases = group.seen.cases.saturating_add(1);
        group.seen.failed += usize::from(case.has_failure());

        let writer = case.writer(self.writer, &group.name);
        let attempts = case.attempts(writer);
        if writer == Writer::Pytest && case.name.is_empty() && !case.has_failure() {
            into.cut_short(
                "",
                "pytest was interrupted, so its later tests never ran",
                "",
            );
        } else if case.is_a_test(writer, &group.name) {
            group.add(&case, writer, attempts, into);
        } else {
            let message = format!(
                "a step that is no test failed: {} {}",
                group.name, case.name
            );
            for attempt in attempts {
                if attempt.outcome.is_failure() {
                    into.error("", &message, attempt.output);
                }
            }
        }
    }

    fn close_group(&mut self, into: &mut Gathered) {
        let Some(group) = self.groups.pop() else {
            return;
        };
        let (claimed, mut seen) = (group.claimed, group.seen);
        // What is reported here must not be reported again for the outer group.
        if claimed.cases > seen.cases && (self.writer.counts_cases() || seen.cases == 0) {
            into.unnamed("", claimed.cases, seen.cases, "");
            seen = claimed;
        } else if claimed.failed > 0 && seen.failed == 0 {
            let name = &group.name;
            let message = format!("the totals of `{name}` show a failure that no test in it has");
            into.error("", message, "");
            seen.failed = 1;
        }
        let has_only_uncollected = group.uncollected > 0 && group.uncollected == group.seen.cases;
        if has_only_uncollected && group.seen.failed > 0 {
            let why = "pytest stopped at an import that failed, so no test ran; \
                       give it --continue-on-collection-errors";
            into.cut_short("", why, "");
        }
        if let Some(outer) = self.groups.last_mut() {
            outer.seen.cases = outer.seen.cases.saturating_add(seen.cases);
            outer.seen.failed += seen.failed.min(1);
        }

        if std::mem::take(&mut self.is_filtered) {
            into.suite("").partial = true;
        }
        // A test that truly ran twice, as under `--dist each`, is counted twice.
        if claimed.cases != seen.cases {
            group.reruns.reveal(into);
        }
        // Parents come first in the file, and must be judged last.
        for (name, mut attempt) in group.silent_failures.into_iter().rev() {
            if group.failed_parents.contains(&name) {
                attempt = Attempt::inherited();
            }
            let parents = go_parents(&name);
            let id = into.add(&group.name, name, attempt);
            into.set_holders(id, || parents);
        }
    }
}

impl Group {
    fn add(&mut self, case: &Case, writer: Writer, attempts: Vec<Attempt>, into: &mut Gathered) {
        let target = (writer == Writer::Nextest).then(|| CargoTarget::of(&self.name));
        let suite = match (&target, writer) {
            (Some(target), _) => target.key(),
            (None, Writer::Go) => SuiteKey::from(&self.name),
            (None, _) => SuiteKey::from(""),
        };
        for attempt in attempts {
            let (name, alias) = case.names(writer);
            if writer == Writer::Go && attempt.outcome == Outcome::Fail {
                self.failed_parents.extend(go_parents(&name));
                if attempt.message.trim().is_empty() {
                    self.silent_failures.push((name, attempt));
                    continue;
                }
            }
            if writer == Writer::Catch && attempt.outcome == Outcome::Crash {
                into.cut_short("", "the process died, so any later tests never ran", "");
            }
            let id = into.add(suite, name, attempt);
            into.set_holders(id, || match (writer, &alias) {
                (Writer::Go, _) => go_parents(&case.name),
                (Writer::Pytest, Some(node_id)) => pytest_spelling::holders(node_id),
                _ => Vec::new(),
            });
            if let Some(alias) = alias {
                if let Some(function) = function_of(&alias) {
                    into.add_alias(id, function.to_owned());
                }
                into.add_alias(id, alias);
            }
            if writer == Writer::Pytest {
                self.reruns.note(id, case.marks.is_empty());
            }
        }
    }
}

fn go_parents(test: &str) -> Vec<String> {
    tree::above(test).map(String::from).collect()
}
