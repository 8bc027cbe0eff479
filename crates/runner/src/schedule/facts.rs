//! Reads the guard's frames.

use native::guard;

use crate::batch::{Counts, Fact};

/// `None` if the frame is not the guard's.
pub(super) fn in_frame<'a>(pid: &str, kind: &str, text: &'a str) -> Option<Fact<'a>> {
    Some(match kind {
        guard::ATTACHED if text.is_empty() => Fact::Attached,
        guard::ATTACHED => Fact::Unusable(text),
        guard::BLIND => Fact::Blind(text),
        guard::TRIPPED => Fact::Tripped(text),
        guard::USAGE => Fact::Usage {
            pid: pid.parse().ok()?,
            counts: counts(text),
        },
        guard::REFUSED => Fact::Refused(text),
        guard::VIOLATION => Fact::Violation(text),
        guard::OUT_OF_MEMORY => Fact::OutOfMemory,
        guard::FAULT => Fact::Fault(text.parse().ok()?),
        guard::NOT_SIMULATED => Fact::NotSimulated(text),
        guard::BUSY => Fact::Busy,
        guard::IDLE => Fact::Idle,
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
