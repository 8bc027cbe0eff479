//! Reasons to doubt that the results which stand tell the whole story.

use std::collections::BTreeSet;

use model::text::{count, some_of};

use crate::runs::{Order, ReportId, short_commit};

/// What is wrong with the reports that have a result which stands, as evidence
/// for the commit that is checked out.
pub(super) fn of_evidence(order: &Order, used: &BTreeSet<ReportId>) -> Vec<String> {
    let reports = || used.iter().map(|id| &order.reports[*id]);
    let mut caveats = Vec::from_iter(of_commits(order, used));
    let edited = reports().filter(|report| report.run.dirty).count();
    if edited > 0 {
        let runs = count(edited, "run");
        caveats.push(format!("{runs} tested edits that were not committed"));
    }
    if !used.is_empty() && !reports().any(|report| report.is_real()) {
        caveats.push("no report is from a real device".into());
    }
    caveats
}

fn of_commits(order: &Order, used: &BTreeSet<ReportId>) -> Option<String> {
    let commit_of = |id: &ReportId| order.run(*id).commit.as_deref();
    let commits: BTreeSet<&str> = used.iter().filter_map(commit_of).collect();
    let listed = some_of(commits.iter().map(|commit| short_commit(commit)), 6);
    if commits.len() > 1 {
        return Some(format!(
            "the newest runs come from different commits: {listed}"
        ));
    }
    let head = order.head.as_deref()?;
    (*commits.first()? != head).then(|| {
        let head = short_commit(head);
        format!("the newest runs come from the commit {listed}, and {head} is checked out")
    })
}
