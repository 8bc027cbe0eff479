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

/// Writes one frame.
pub fn send(out: &mut impl Write, token: &str, kind: &str, text: &str) -> io::Result<()> {
    send_as(out, token, std::process::id(), kind, text)
}

/// Writes one frame on behalf of process `pid`. It takes no lock and no heap,
/// so that the guard may call it from any hook.
pub fn send_as(
    out: &mut impl Write,
    token: &str,
    pid: u32,
    kind: &str,
    mut text: &str,
) -> io::Result<()> {
    const HEADER_BYTES: usize = 128;
    let mut buffer = [0; MAX_BYTES];
    loop {
        let (piece, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES - HEADER_BYTES));
        let kind = if rest.is_empty() { kind } else { PART };
        let mut room = &mut buffer[..];
        writeln!(room, "{}{token} {pid} {kind} {piece}", START as char)?;
        let end = MAX_BYTES - room.len();
        if piece.contains('\n') || piece.contains(START as char) {
            escape(&mut buffer[1..end - 1]);
        }
        out.write_all(&buffer[..end])?;
        if rest.is_empty() {
            return Ok(());
        }
        text = rest;
    }
}

/// Takes out of a frame's body the bytes that would end it, or begin another.
fn escape(body: &mut [u8]) {
    for byte in body {
        match *byte {
            b'\n' => *byte = NEWLINE,
            START => *byte = b' ',
            _ => {}
        }
    }
}
