//! Keeps apart the results of jobs that run side by side, such as a Debug and a
//! Release build. A job that took another's place goes on with its series.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::runs::{JobId, Jobs, Stored};

/// Each series of one test's results, with the name of its device. All have the
/// newest first.
pub(super) fn of<'j, 'r>(
    jobs: &'j Jobs,
    results: &[Stored<'r>],
) -> Vec<(Cow<'j, str>, Vec<Stored<'r>>)> {
    let mut by_job: IndexMap<JobId, Vec<Stored>> = IndexMap::new();
    for one in results.iter().filter(|one| !jobs.order.is_lacking(one.id)) {
        by_job.entry(jobs.job(one.id)).or_default().push(*one);
    }
    let mut all: Vec<Vec<Stored>> = Vec::new();
    for older in by_job.into_values() {
        let goes_on_from_it = |series: &&mut Vec<Stored>| {
            jobs.may_clear(series[series.len() - 1].id, older[0].id, |_| false)
        };
        match all.iter_mut().find(goes_on_from_it) {
            Some(series) => series.extend(older),
            None => all.push(older),
        }
    }
    let columns: Vec<_> = all.iter().map(|series| jobs.column(series[0].id)).collect();
    let named = |series: Vec<Stored<'r>>| {
        let newest = series[0].id;
        let column = jobs.column(newest);
        let device = column.map_or("", |column| &jobs.columns[column]);
        if columns.iter().filter(|other| **other == column).count() > 1 {
            return (
                format!("{device}, {}", jobs.describe(newest)).into(),
                series,
            );
        }
        (device.into(), series)
    };
    all.into_iter().map(named).collect()
}
