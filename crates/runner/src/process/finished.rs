//! Runs one short-lived child, such as the probe or a listing, to its end.

use std::io;
use std::time::{Duration, Instant};

use model::capture::Capture;
use model::termination::Termination;

use super::child::{Child, wait_for_any};
use super::invocation::Invocation;
use super::stream::Piece;

/// What a short-lived child left.
pub struct Finished {
    /// An error if it could not be started.
    pub termination: io::Result<Termination>,
    pub output: String,
    /// Each frame's kind and text.
    pub frames: Vec<(String, String)>,
}

impl Finished {
    pub(crate) fn unstarted(why: io::Error) -> Self {
        Self {
            termination: Err(why),
            output: String::new(),
            frames: Vec::new(),
        }
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.termination, Ok(Termination::SUCCESS))
    }

    /// The text of each frame of this kind.
    pub fn frames<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.frames
            .iter()
            .filter(move |(found, _)| found == kind)
            .map(|(_, text)| text.as_str())
    }

    /// How it ended, in words.
    pub fn how(&self) -> String {
        match &self.termination {
            Ok(termination) => termination.to_string(),
            Err(why) => format!("it could not be started: {why}"),
        }
    }
}

/// Runs one child for at most `limit`.
pub fn run_to_end(invocation: &Invocation, token: &str, limit: Duration) -> Finished {
    run_watching(invocation, token, limit, &mut |_| Then::GoOn)
}

/// The same, where `see` is shown each piece of its output, and may stop it.
pub fn run_watching(
    invocation: &Invocation,
    token: &str,
    limit: Duration,
    see: &mut dyn FnMut(&Piece) -> Then,
) -> Finished {
    match Child::start(invocation, token, false) {
        Ok(mut child) => follow(&mut child, limit, see).expect("it is followed to its end"),
        Err(why) => Finished::unstarted(why),
    }
}

/// What a piece of output means for the child that is followed. Of several, the greatest wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Then {
    #[default]
    GoOn,
    /// It has made progress, and gets its time limit afresh.
    RenewLimit,
    /// It has said all that was wanted, and stays alive.
    Leave,
    Stop,
}

/// Reads a child's output until it ends. `None` if `see` leaves it first.
pub(crate) fn follow(
    child: &mut Child,
    limit: Duration,
    see: &mut dyn FnMut(&Piece) -> Then,
) -> Option<Finished> {
    let (mut output, mut frames) = (Capture::default(), Vec::new());
    let mut deadline = Instant::now() + limit;
    loop {
        wait_for_any([&mut *child], deadline);
        let mut then = Then::GoOn;
        let termination = child.read(&mut |piece| {
            then = then.max(see(&piece));
            match piece {
                Piece::Text(text) => output.push(text),
                Piece::Frame { kind, text, .. } => frames.push((kind.to_owned(), text.to_owned())),
            }
        });
        if let Some(termination) = termination {
            return Some(Finished {
                termination: Ok(termination),
                output: output.take(),
                frames,
            });
        }
        match then {
            Then::Leave => return None,
            Then::Stop => child.stop(Termination::Stopped),
            Then::RenewLimit => deadline = Instant::now() + limit,
            Then::GoOn => {}
        }
        if Instant::now() >= deadline {
            child.stop(Termination::TimedOut(limit));
            deadline = Instant::now() + limit;
        }
    }
}
