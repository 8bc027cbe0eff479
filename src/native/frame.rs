//! Frames: how a child speaks to the runner inside its ordinary output.
//!
//! Sharing the output stream keeps frames in order with what tests print, and carries them through
//! any launcher. A frame is `START token pid kind text` and a newline. The token is new for each
//! run, so no output imitates one by accident.

use std::io::{self, Write};

pub const START: u8 = 0x1e;
/// Stands for a newline inside a frame's text.
pub const NEWLINE: u8 = 0x1f;
/// The kind of a frame whose text goes on in the same process's next frame.
pub const PART: &str = "part";
/// A write of up to `PIPE_BUF` bytes is never mixed with another writer's.
pub const MAX_BYTES: usize = 4096;

/// Writes one frame. It takes no lock and no heap, so that the guard may call it from any hook.
pub fn send(out: &mut impl Write, token: &str, kind: &str, mut text: &str) -> io::Result<()> {
    let mut buffer = [0; MAX_BYTES];
    loop {
        let mut cut = text.len().min(MAX_BYTES - 128);
        while !text.is_char_boundary(cut) {
            cut -= 1;
        }
        let (piece, rest) = text.split_at(cut);
        let kind = if rest.is_empty() { kind } else { PART };
        let mut room = &mut buffer[..];
        writeln!(
            room,
            "{}{token} {} {kind} {piece}",
            START as char,
            std::process::id()
        )?;
        let end = MAX_BYTES - room.len();
        if piece.contains('\n') || piece.contains(START as char) {
            for byte in &mut buffer[1..end - 1] {
                match *byte {
                    b'\n' => *byte = NEWLINE,
                    START => *byte = b' ',
                    _ => {}
                }
            }
        }
        out.write_all(&buffer[..end])?;
        if rest.is_empty() {
            return Ok(());
        }
        text = rest;
    }
}
