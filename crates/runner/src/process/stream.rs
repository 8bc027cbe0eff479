//! Splits a child's output into text and frames.

use std::collections::HashMap;
use std::mem::take;

use native::{frame, guard};

/// A longer line is handed on in pieces, so that no output can fill our memory.
const MOST_LINE_BYTES: usize = 1 << 20;
/// The end of such a line is held back, in case a frame or a test's result
/// begins there.
const HELD_BYTES: usize = 64 << 10;

pub enum Piece<'a> {
    /// A line with its newline, or the start of one.
    Text(&'a str),
    /// A message to the runner, from the guard, a worker or the probe.
    Frame {
        /// The process that sent it.
        pid: &'a str,
        kind: &'a str,
        text: &'a str,
    },
}

pub(super) struct Stream {
    /// What a frame begins with.
    frame_start: String,
    /// Bytes whose line has not ended yet.
    unfinished: Vec<u8>,
    /// The text so far of each process's long frame.
    parts: HashMap<String, String>,
    /// Text that stood before a frame on its line. The rest of its line may
    /// follow the frame.
    interrupted: String,
    /// The start of a line that waits while other text is set aside.
    set_aside: String,
}

impl Stream {
    pub(super) fn new(token: &str) -> Self {
        Self {
            frame_start: format!("{}{token} ", frame::START as char),
            unfinished: Vec::new(),
            parts: HashMap::new(),
            interrupted: String::new(),
            set_aside: String::new(),
        }
    }

    /// Hands on each line and frame that `bytes` completes.
    pub(super) fn feed(&mut self, bytes: &[u8], give: &mut dyn FnMut(Piece)) {
        let held = self.unfinished.len();
        self.unfinished.extend_from_slice(bytes);
        let ready_len = match memchr::memrchr(b'\n', bytes) {
            Some(newline) => held + newline + 1,
            None if self.unfinished.len() > MOST_LINE_BYTES => self.unfinished.len() - HELD_BYTES,
            None => return,
        };
        let rest = self.unfinished.split_off(ready_len);
        let ready = std::mem::replace(&mut self.unfinished, rest);
        for line in String::from_utf8_lossy(&ready).split_inclusive('\n') {
            match self.split_at_frame(line) {
                Some((before, body)) => self.give_frame(before, body, give),
                None => self.give_text(line, give),
            }
        }
    }

    /// Hands on the last line, if it has no newline.
    pub(super) fn finish(&mut self, give: &mut dyn FnMut(Piece)) {
        let unfinished = take(&mut self.unfinished);
        let rest = take(&mut self.set_aside)
            + &take(&mut self.interrupted)
            + &String::from_utf8_lossy(&unfinished);
        if !rest.is_empty() {
            give(Piece::Text(&rest));
        }
    }

    /// The text before a line's frame, and what follows the frame's token.
    fn split_at_frame<'a>(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        // A frame's own text never holds this byte, but the program's may.
        let start = memchr::memrchr(frame::START, line.as_bytes())?;
        let (before, frame) = line.split_at(start);
        Some((before, frame.strip_prefix(&self.frame_start)?))
    }

    fn give_text(&mut self, line: &str, give: &mut dyn FnMut(Piece)) {
        if self.interrupted.is_empty() {
            give(Piece::Text(line));
        } else {
            give(Piece::Text(&(take(&mut self.interrupted) + line)));
        }
    }

    fn give_frame(&mut self, before: &str, body: &str, give: &mut dyn FnMut(Piece)) {
        let mut words = without_line_end(body).splitn(3, ' ');
        let [pid, kind, text] = [(); 3].map(|()| words.next().unwrap_or_default());

        // The guard's frames come in the middle of the program's lines. Other
        // frames end a line.
        self.interrupted += before;
        let may_interrupt = kind == frame::PART || guard::FRAMES.contains(&kind);
        let ends_line = !may_interrupt || self.interrupted.len() > HELD_BYTES;
        if ends_line && !self.interrupted.is_empty() {
            give(Piece::Text(&take(&mut self.interrupted)));
        }

        if kind == guard::ASIDE[0] {
            self.set_aside += &take(&mut self.interrupted);
        } else if kind == guard::ASIDE[1] {
            let aside = std::mem::replace(&mut self.interrupted, take(&mut self.set_aside));
            if !aside.is_empty() {
                give(Piece::Text(&(aside + "\n")));
            }
        } else if kind == frame::PART {
            self.parts.entry(pid.to_owned()).or_default().push_str(text);
        } else if self.parts.is_empty() && !text.contains(frame::NEWLINE as char) {
            give(Piece::Frame { pid, kind, text });
        } else {
            let whole = self.parts.remove(pid).unwrap_or_default() + text;
            let text = &whole.replace(frame::NEWLINE as char, "\n");
            give(Piece::Frame { pid, kind, text });
        }
    }
}

/// A launcher's terminal turns a newline into CR LF.
fn without_line_end(line: &str) -> &str {
    line.strip_suffix("\r\n")
        .or_else(|| line.strip_suffix('\n'))
        .unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text and the frames in `bytes`, when they arrive in random chunks.
    fn split(mut bytes: &[u8], seed: u64) -> (String, Vec<(String, String)>) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut stream = Stream::new("token");
        let (mut text, mut frames) = (String::new(), Vec::new());
        let mut give = |piece: Piece| match piece {
            Piece::Text(more) => text += more,
            Piece::Frame { kind, text, .. } => frames.push((kind.to_owned(), text.to_owned())),
        };
        while !bytes.is_empty() {
            let chunk;
            (chunk, bytes) = bytes.split_at(rng.usize(1..=bytes.len().min(3000)));
            stream.feed(chunk, &mut give);
        }
        stream.finish(&mut give);
        (text, frames)
    }

    #[test]
    fn frames_survive_any_split_of_the_bytes() {
        let long = "é\n".repeat(5000);
        let mut bytes = b"one\n\x1eother 1 end x\nhalf".to_vec();
        frame::send(&mut bytes, "token", "end", &long).unwrap();
        bytes.extend(b"last");
        for seed in 0..40 {
            let (text, frames) = split(&bytes, seed);
            assert_eq!(text, "one\n\x1eother 1 end x\nhalflast");
            assert_eq!(frames, [("end".to_owned(), long.clone())]);
        }
    }
}
