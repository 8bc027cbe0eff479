//! The pieces that a child's output is split into.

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
