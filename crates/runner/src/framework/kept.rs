//! A process that has listed its tests, and stays to run the first of them.
//!
//! That serves a program whose start is slow, such as one that imports a large
//! library.

use std::time::Duration;

use native::guard;

use crate::environment::Environment;
use crate::pool::CardSet;
use crate::process::{Child, Finished, Invocation, Piece, Then, follow};

/// How long a process that is not needed has, to end by itself.
const TIME_TO_END: Duration = Duration::from_secs(10);

pub struct KeptProcess {
    /// `None` once it has been handed over.
    child: Option<Child>,
    /// The cards that it sees.
    pub cards: CardSet,
    /// What the guard has said so far.
    guard_frames: Vec<GuardFrame>,
}

pub struct GuardFrame {
    pub pid: String,
    pub kind: String,
    pub text: String,
}

impl KeptProcess {
    /// Starts `invocation`, which is prepared for all cards, and gives `read`
    /// the kind and text of each frame until it returns the listing.
    ///
    /// Each frame gives the process its time limit afresh. The error is for a
    /// process that has ended first.
    pub fn start<T>(
        environment: &Environment,
        invocation: &Invocation,
        mut read: impl FnMut(&str, &str) -> Option<T>,
    ) -> Result<(T, Self), Finished> {
        let mut child =
            Child::start(invocation, &environment.token, true).map_err(Finished::unstarted)?;
        let (mut listing, mut guard_frames) = (None, Vec::new());
        let finished = follow(
            &mut child,
            environment.start_limit,
            &mut |piece| match *piece {
                Piece::Text(_) => Then::GoOn,
                Piece::Frame { pid, kind, text } if guard::FRAMES.contains(&kind) => {
                    let [pid, kind, text] = [pid, kind, text].map(String::from);
                    guard_frames.push(GuardFrame { pid, kind, text });
                    Then::GoOn
                }
                Piece::Frame { kind, text, .. } => {
                    listing = listing.take().or_else(|| read(kind, text));
                    if listing.is_some() {
                        Then::Leave
                    } else {
                        Then::RenewLimit
                    }
                }
            },
        );
        let Some(listing) = listing else {
            return Err(finished.expect("only a listing leaves it alive"));
        };
        let kept = Self {
            child: finished.is_none().then_some(child),
            cards: environment.all_cards(),
            guard_frames,
        };
        Ok((listing, kept))
    }

    /// Gives the process up to the runner, unless it has ended.
    pub fn hand_over(mut self) -> Option<(Child, Vec<GuardFrame>)> {
        Some((self.child.take()?, std::mem::take(&mut self.guard_frames)))
    }
}

impl Drop for KeptProcess {
    /// Tells it that no test will come, so that it can clean up after itself.
    fn drop(&mut self) {
        let Some(child) = &mut self.child else { return };
        child.close_input();
        follow(child, TIME_TO_END, &mut |_| Then::GoOn);
    }
}
