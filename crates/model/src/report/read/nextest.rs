//! Joins the files of one nextest run, in which each process writes its own.

use std::collections::HashMap;

use super::stored::Report;

/// A nextest run that is being put together.
struct Whole {
    /// Its place among the reports.
    index: usize,
    /// Where each test is in its suite, by the suite's place and the name.
    tests: HashMap<(usize, Box<str>), usize>,
}

/// Makes one report of those that share a `run_id`. The others stay as they are.
pub(super) fn join_parts(parts: Vec<Report>) -> Vec<Report> {
    let mut reports: Vec<Report> = Vec::new();
    let mut wholes: HashMap<String, Whole> = HashMap::new();
    for part in parts {
        let Some(id) = part.run.run_id.clone() else {
            reports.push(part);
            continue;
        };
        let whole = wholes.entry(id).or_insert_with(|| {
            reports.push(empty_whole(&part));
            Whole {
                index: reports.len() - 1,
                tests: HashMap::new(),
            }
        });
        whole.add(&mut reports[whole.index], part);
    }
    reports
}

/// The run that `part` belongs to, named by its folder, with no results yet.
fn empty_whole(part: &Report) -> Report {
    let mut whole = Report::new(part.path.clone(), part.run.clone());
    whole.path.pop();
    // nextest gives each process its one test as a filter.
    whole.run.filters.clear();
    whole.complete = true;
    whole
}

impl Whole {
    fn add(&mut self, report: &mut Report, part: Report) {
        // A process that failed before its probe knows no device.
        if report.run.machine.devices.is_empty() {
            report.run.machine = part.run.machine;
        }
        report.errors.extend(part.errors);
        report.complete &= part.complete;
        report.exit = report.exit.max(part.exit);
        for (id, suite) in part.suites {
            let entry = report.suites.entry(id);
            let suite_place = entry.index();
            let joined = entry.or_default();
            joined.size = joined.size.max(suite.size);
            for test in suite.tests {
                let key = (suite_place, test.name.clone());
                let index = *self.tests.entry(key).or_insert(joined.tests.len());
                match joined.tests.get_mut(index) {
                    // nextest's retries are attempts too.
                    Some(earlier) => earlier.add_attempts(test),
                    None => joined.tests.push(test),
                }
            }
        }
    }
}
