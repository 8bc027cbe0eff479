//! What it means that a full run lacks a test or a suite.

use crate::runs::order::Order;

/// What later runs without a test say of its red result.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Absence {
    /// Nothing: the red stands.
    Unexplained,
    /// A full run lacks it, but that may not be the same suite at a later commit.
    Doubtful,
    /// The test is gone.
    Removed,
}

/// What it means that the full run at `later` lacks something that `earlier` had.
pub(super) fn absence_from(order: &Order, later: usize, earlier: usize) -> Absence {
    let (new, old) = (order.run(later), order.run(earlier));
    // Another command may build other tests, as with another Cargo feature.
    let is_like = new.command == old.command || new.command.is_empty() || old.command.is_empty();
    match (&new.commit, &old.commit) {
        _ if !order.is_newer(later, earlier) => Absence::Unexplained,
        (None, None) => Absence::Doubtful,
        (None, Some(_)) => Absence::Unexplained,
        (new, old) if new == old => Absence::Unexplained,
        _ if is_like => Absence::Removed,
        _ => Absence::Doubtful,
    }
}
