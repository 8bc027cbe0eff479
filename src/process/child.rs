//! A running child. Nothing here blocks, so one thread watches any number of them.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::stream::Stream;
use super::{Ending, Invocation, Piece, supervisor};
use crate::capture::Capture;

/// A process that is stuck in a driver cannot be killed. After this long the run goes on without it.
const PATIENCE: Duration = Duration::from_millis(supervisor::GRACE_MS as u64 + 20_000);

pub(crate) struct Child {
    supervisor: std::process::Child,
    /// Closing it ends the tree. The wait status comes over it once the tree is gone.
    lifeline: UnixStream,
    /// Standard output and error share it, which keeps their order.
    output: PipeReader,
    output_open: bool,
    stream: Stream,
    buffer: Vec<u8>,
    input: Option<UnixStream>,
    unsent: Vec<u8>,
    launched: bool,
    /// Why we ended it, and when.
    stopped: Option<(Ending, Instant)>,
    /// Whether the lifeline is worth reading.
    has_ended: bool,
    reaped: bool,
}

impl Child {
    /// Frames that begin with `token` are told from the rest of its output.
    pub(crate) fn start(
        invocation: &Invocation,
        token: &str,
        takes_input: bool,
    ) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        let (lifeline, far_end) = UnixStream::pair()?;
        let (input, stdin) = takes_input.then(UnixStream::pair).transpose()?.unzip();
        let mut command = invocation.command();
        command.stdin(stdin.map_or_else(Stdio::null, |stdin| OwnedFd::from(stdin).into()));
        command.stdout(writer.try_clone()?).stderr(writer);
        if let Some(name) = invocation.output_variable {
            command.env(
                name,
                format!("/proc/{}/fd/{}", std::process::id(), output.as_raw_fd()),
            );
        }
        let socket = far_end.as_raw_fd();
        // SAFETY: this is `pre_exec`, and the socket outlives the call to `spawn`. The pipe is ours.
        unsafe {
            command.pre_exec(move || supervisor::interpose(socket));
            libc::fcntl(output.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
        }
        input
            .iter()
            .try_for_each(|input| input.set_nonblocking(true))?;
        Ok(Self {
            supervisor: command.spawn()?,
            lifeline,
            output,
            output_open: true,
            stream: Stream::new(token),
            buffer: vec![0; 1 << 16],
            input,
            unsent: Vec::new(),
            launched: !invocation.launcher.is_empty(),
            stopped: None,
            has_ended: false,
            reaped: false,
        })
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        if let (Some(input), false) = (&mut self.input, self.unsent.is_empty()) {
            match input.write(&self.unsent) {
                Ok(sent) => drop(self.unsent.drain(..sent)),
                Err(why) if why.kind() == ErrorKind::WouldBlock => {}
                // It is dead, which `read` is about to tell.
                Err(_) => self.unsent.clear(),
            }
        }
    }

    pub(crate) fn takes_input(&self) -> bool {
        self.input.is_some()
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    /// Begins to end the whole tree. [`Self::read`] then gives `why` as its ending.
    pub(crate) fn stop(&mut self, why: Ending) {
        self.stopped.get_or_insert((why, Instant::now()));
        // If this fails the supervisor is gone already.
        let _ = self.lifeline.shutdown(Shutdown::Write);
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopped.is_some()
    }

    /// Hands on the output that has come. After the last of it, gives the ending.
    pub(crate) fn read(&mut self, take: &mut dyn FnMut(Piece)) -> Option<Ending> {
        self.send(&[]);
        // One read at a time while it lives, so that a flood of output cannot hide a deadline.
        for _ in 0..if self.has_ended { 64 } else { 1 } {
            match self.output.read(&mut self.buffer) {
                Ok(0) => self.output_open = false,
                Ok(len) => {
                    self.stream.feed(&self.buffer[..len], take);
                    continue;
                }
                Err(_) => {}
            }
            break;
        }
        if !self.has_ended {
            return self
                .stopped
                .filter(|(_, since)| since.elapsed() > PATIENCE)
                .map(|(why, _)| why);
        }
        self.stream.finish(take);
        let mut status = [0; 4];
        // With no status, something killed the supervisor, and the child dies with it.
        let ending = match self.lifeline.read_exact(&mut status) {
            Ok(()) => Ending::of(i32::from_ne_bytes(status), self.launched),
            Err(_) => Ending::KILLED,
        };
        self.reaped = self.supervisor.wait().is_ok();
        Some(self.stopped.map_or(ending, |(why, _)| why))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop(Ending::Stopped);
        while !self.reaped && self.read(&mut |_| {}).is_none() {
            wait_for_any([&mut *self], Instant::now() + Duration::from_secs(1));
        }
    }
}

/// Waits until one of them has something to read, but not past `until`.
pub(crate) fn wait_for_any<'a>(children: impl IntoIterator<Item = &'a mut Child>, until: Instant) {
    let mut children: Vec<_> = children.into_iter().collect();
    let watch = |fd: Option<i32>, events| libc::pollfd {
        fd: fd.unwrap_or(-1),
        events,
        revents: 0,
    };
    let mut watched = Vec::new();
    for child in &children {
        watched.push(watch(Some(child.lifeline.as_raw_fd()), libc::POLLIN));
        watched.push(watch(
            child.output_open.then(|| child.output.as_raw_fd()),
            libc::POLLIN,
        ));
        watched.push(watch(
            child
                .input
                .as_ref()
                .filter(|_| !child.unsent.is_empty())
                .map(|input| input.as_raw_fd()),
            libc::POLLOUT,
        ));
    }
    let millis = until
        .saturating_duration_since(Instant::now())
        .as_micros()
        .div_ceil(1000)
        .min(1000);
    // SAFETY: the pointer and the length are the vector's.
    unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, millis as i32) };
    for (child, watched) in children.iter_mut().zip(watched.chunks(3)) {
        child.has_ended |= watched[0].revents != 0;
    }
}

/// What a short-lived child left.
pub(crate) struct Finished {
    /// An error if it could not be started.
    pub ending: io::Result<Ending>,
    pub output: String,
    /// Each frame's kind and text.
    pub frames: Vec<(String, String)>,
}

impl Finished {
    pub(crate) fn succeeded(&self) -> bool {
        matches!(self.ending, Ok(Ending::SUCCESS))
    }

    pub(crate) fn frames<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.frames
            .iter()
            .filter(move |(own, _)| own == kind)
            .map(|(_, text)| text.as_str())
    }

    pub(crate) fn how(&self) -> String {
        self.ending.as_ref().map_or_else(
            |why| format!("it could not be started: {why}"),
            Ending::to_string,
        )
    }
}

/// Runs one child for at most `limit`, showing each line of its output to `see`.
pub(crate) fn run_to_end(
    invocation: &Invocation,
    token: &str,
    limit: Duration,
    see: &mut dyn FnMut(&str),
) -> Finished {
    let (mut output, mut frames, deadline) =
        (Capture::default(), Vec::new(), Instant::now() + limit);
    let mut take = |piece: Piece| match piece {
        Piece::Text(text) => {
            see(text);
            output.push(text);
        }
        Piece::Frame { kind, text, .. } => frames.push((kind.to_owned(), text.to_owned())),
    };
    let ending = Child::start(invocation, token, false).map(|mut child| {
        loop {
            let until = if child.is_stopping() {
                Instant::now() + PATIENCE
            } else {
                deadline
            };
            wait_for_any([&mut child], until);
            match child.read(&mut take) {
                Some(ending) => return ending,
                None if Instant::now() >= deadline => child.stop(Ending::TimedOut(limit)),
                None => {}
            }
        }
    });
    Finished {
        ending,
        output: output.take(),
        frames,
    }
}
