//! Reads the guard's frames.

use crate::batch::{Counts, Fact};
use crate::native::guard;

/// `None` if the frame is not the guard's.
pub(super) fn in_frame<'a>(pid: &str, kind: &str, text: &'a str) -> Option<Fact<'a>> {
    Some(match kind {
        guard::ATTACHED if text.is_empty() => Fact::Attached,
        guard::ATTACHED => Fact::Unusable(text),
        guard::USAGE => Fact::Usage {
            pid: pid.parse().ok()?,
            counts: counts(text),
        },
        guard::REFUSED => Fact::Refused(text),
        guard::VIOLATION => Fact::Violation(text),
        "out-of-memory" => Fact::OutOfMemory,
        "fault" => Fact::Fault(text.parse().ok()?),
        "busy" => Fact::Busy,
        "idle" => Fact::Idle,
        _ => return None,
    })
}

fn counts(text: &str) -> Counts {
    let mut numbers = text.split(' ');
    let mut next = || {
        numbers
            .next()
            .and_then(|number| number.parse().ok())
            .unwrap_or(0)
    };
    Counts {
        allocations: next(),
        live_before: next(),
        peak: next(),
        live_after: next(),
    }
}
