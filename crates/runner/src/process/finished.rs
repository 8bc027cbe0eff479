//! Runs one short-lived child, such as the probe or a listing, to its end.

use std::io;
use std::time::{Duration, Instant};

use model::capture::Capture;
use model::ending::Ending;

use super::child::{Child, wait_for_any};
use super::invocation::Invocation;
use super::piece::Piece;

/// What a short-lived child left.
pub struct Finished {
    /// An error if it could not be started.
    pub ending: io::Result<Ending>,
    pub output: String,
    /// Each frame's kind and text.
    pub frames: Vec<(String, String)>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        matches!(self.ending, Ok(Ending::SUCCESS))
    }

    /// The text of each frame of this kind.
    pub fn frames<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.frames
            .iter()
            .filter(move |(own, _)| own == kind)
            .map(|(_, text)| text.as_str())
    }

    /// How it ended, in words.
    pub fn how(&self) -> String {
        match &self.ending {
            Ok(ending) => ending.to_string(),
            Err(why) => format!("it could not be started: {why}"),
        }
    }
}

/// Runs one child for at most `limit`, showing each line of its output to `see`.
pub fn run_to_end(
    invocation: &Invocation,
    token: &str,
    limit: Duration,
    see: &mut dyn FnMut(&str),
) -> Finished {
    let mut output = Capture::default();
    let mut frames = Vec::new();
    let mut keep = |piece: Piece| match piece {
        Piece::Text(text) => {
            see(text);
            output.push(text);
        }
        Piece::Frame { kind, text, .. } => frames.push((kind.to_owned(), text.to_owned())),
    };
    let ending =
        Child::start(invocation, token, false).map(|child| follow(child, limit, &mut keep));
    Finished {
        ending,
        output: output.take(),
        frames,
    }
}

fn follow(mut child: Child, limit: Duration, give: &mut dyn FnMut(Piece)) -> Ending {
    let deadline = Instant::now() + limit;
    loop {
        let until = match child.is_stopping() {
            true => Instant::now() + Duration::from_secs(1),
            false => deadline,
        };
        wait_for_any([&mut child], until);
        if let Some(ending) = child.read(give) {
            return ending;
        }
        if Instant::now() >= deadline {
            child.stop(Ending::TimedOut(limit));
        }
    }
}
