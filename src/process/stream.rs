//! Splits a child's output into text and frames.

use std::collections::HashMap;

use super::piece::Piece;
use crate::native::frame;

/// A longer line is handed on in pieces, so that no output can fill our memory.
const MOST_LINE_BYTES: usize = 1 << 20;
/// The end of such a line is held back, in case a frame or a test's result begins there.
const HELD_BYTES: usize = 64 << 10;

pub(super) struct Stream {
    /// What a frame begins with.
    mark: String,
    unfinished: Vec<u8>,
    /// The text so far of each process's long frame.
    parts: HashMap<String, String>,
    /// Text that stood before a frame on its line. The rest of its line may follow the frame.
    before: String,
}

impl Stream {
    pub(super) fn new(token: &str) -> Self {
        let mark = format!("{}{token} ", frame::START as char);
        Self {
            mark,
            unfinished: Vec::new(),
            parts: HashMap::new(),
            before: String::new(),
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8], take: &mut dyn FnMut(Piece)) {
        // SAFETY: it reads within the slice.
        let last = unsafe { libc::memrchr(bytes.as_ptr().cast(), b'\n'.into(), bytes.len()) };
        let whole = if last.is_null() {
            0
        } else {
            last as usize - bytes.as_ptr() as usize + 1
        };
        self.unfinished.extend_from_slice(bytes);
        let ready = match self.unfinished.len() {
            len if whole > 0 => len - (bytes.len() - whole),
            len if len > MOST_LINE_BYTES => len - HELD_BYTES,
            _ => return,
        };
        let rest = self.unfinished.split_off(ready);
        let ready = std::mem::replace(&mut self.unfinished, rest);
        String::from_utf8_lossy(&ready)
            .split_inclusive('\n')
            .for_each(|line| self.line(line, take));
    }

    pub(super) fn finish(&mut self, take: &mut dyn FnMut(Piece)) {
        let rest = std::mem::take(&mut self.before)
            + &String::from_utf8_lossy(&std::mem::take(&mut self.unfinished));
        if !rest.is_empty() {
            take(Piece::Text(&rest));
        }
    }

    fn line(&mut self, line: &str, take: &mut dyn FnMut(Piece)) {
        let start = if line.starts_with(frame::START as char) {
            Some(0)
        } else {
            line.rfind(frame::START as char)
        };
        let Some((before, body)) =
            start.and_then(|at| Some((&line[..at], line[at..].strip_prefix(&self.mark)?)))
        else {
            return match self.before.is_empty() {
                true => take(Piece::Text(line)),
                false => take(Piece::Text(&(std::mem::take(&mut self.before) + line))),
            };
        };
        // A launcher's terminal turns a newline into CR LF.
        let body = body
            .strip_suffix('\n')
            .map_or(body, |body| body.strip_suffix('\r').unwrap_or(body));
        let mut words = body.splitn(3, ' ');
        let (pid, kind, text) = (
            words.next().unwrap_or(""),
            words.next().unwrap_or(""),
            words.next().unwrap_or(""),
        );
        self.before += before;
        // The guard's counts come in the middle of the program's lines. Other frames end a line.
        if !self.before.is_empty()
            && (kind != crate::native::guard::USAGE || self.before.len() > HELD_BYTES)
        {
            take(Piece::Text(&std::mem::take(&mut self.before)));
        }
        if kind == frame::PART {
            return self.parts.entry(pid.to_owned()).or_default().push_str(text);
        }
        if self.parts.is_empty() && !text.contains(frame::NEWLINE as char) {
            return take(Piece::Frame { pid, kind, text });
        }
        let text = (self.parts.remove(pid).unwrap_or_default() + text)
            .replace(frame::NEWLINE as char, "\n");
        take(Piece::Frame {
            pid,
            kind,
            text: &text,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_survive_any_split_of_the_bytes() {
        let long = "é\n".repeat(5000);
        let mut bytes = b"one\n\x1eother 1 end x\nhalf".to_vec();
        frame::send(&mut bytes, "token", "end", &long).unwrap();
        bytes.extend(b"last");
        for seed in 0..40 {
            let (mut rng, mut stream, mut rest) = (
                fastrand::Rng::with_seed(seed),
                Stream::new("token"),
                &bytes[..],
            );
            let (mut text, mut frames) = (String::new(), Vec::new());
            let mut take = |piece: Piece| match piece {
                Piece::Text(more) => text += more,
                Piece::Frame { kind, text, .. } => frames.push((kind.to_owned(), text.to_owned())),
            };
            while !rest.is_empty() {
                let chunk;
                (chunk, rest) = rest.split_at(rng.usize(1..=rest.len().min(3000)));
                stream.feed(chunk, &mut take);
            }
            stream.finish(&mut take);
            assert_eq!(text, "one\n\x1eother 1 end x\nhalflast");
            assert_eq!(frames, [("end".to_owned(), long.clone())]);
        }
    }
}
