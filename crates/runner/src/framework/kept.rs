//! A process that has listed its tests, and stays to run the first of them.
//!
//! That serves a program whose start is slow, such as one that imports a large
//! library.

use std::time::{Duration, Instant};

use model::capture::Capture;
use model::ending::Ending;
use native::guard;

use crate::environment::Environment;
use crate::pool::CardSet;
use crate::process::{Child, Finished, Invocation, Piece, wait_for_any};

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
        let finished = |ending, output| Finished {
            ending,
            output,
            frames: Vec::new(),
        };
        let child = Child::start(invocation, &environment.token, true);
        let mut child = child.map_err(|why| finished(Err(why), String::new()))?;
        let (mut listing, mut guard_frames, mut output) = (None, Vec::new(), Capture::default());
        let limit = environment.start_limit;
        let mut deadline = Instant::now() + limit;
        loop {
            wait_for_any([&mut child], deadline);
            let ending = child.read(&mut |piece| match piece {
                Piece::Text(text) => output.push(text),
                Piece::Frame { pid, kind, text } if guard::FRAMES.contains(&kind) => {
                    let [pid, kind, text] = [pid, kind, text].map(String::from);
                    guard_frames.push(GuardFrame { pid, kind, text });
                }
                Piece::Frame { kind, text, .. } => {
                    deadline = Instant::now() + limit;
                    listing = listing.take().or_else(|| read(kind, text));
                }
            });
            if let Some(listing) = listing {
                let kept = Self {
                    child: ending.is_none().then_some(child),
                    cards: environment.all_cards(),
                    guard_frames,
                };
                return Ok((listing, kept));
            }
            if let Some(ending) = ending {
                return Err(finished(Ok(ending), output.take()));
            }
            if Instant::now() >= deadline {
                child.stop(Ending::TimedOut(limit));
                deadline = Instant::now() + limit;
            }
        }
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
        let deadline = Instant::now() + TIME_TO_END;
        while Instant::now() < deadline {
            wait_for_any([&mut *child], deadline);
            if child.read(&mut |_| {}).is_some() {
                return;
            }
        }
    }
}
