//! When the results that `check` reads were made, and from which commit.

use std::path::Path;
use std::time::{Duration, SystemTime};

use model::git;
use model::report::RunRecord;

/// A file's time comes from a coarser clock than git's, which may lag by this.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Dates the run by the files that were written at `times`, so that an old log
/// does not pass for a run of today's commit.
pub(super) fn date(run: &mut RunRecord, times: &[SystemTime], checkout: &Path) {
    let (Some(oldest), Some(newest)) = (times.iter().min(), times.iter().max()) else {
        return;
    };
    let ended = *newest.max(&SystemTime::UNIX_EPOCH);
    run.time = humantime::format_rfc3339_micros(ended).to_string();
    if git::head_time(checkout).is_some_and(|committed| *oldest + CLOCK_TICK < committed) {
        run.commit = None;
    }
}
