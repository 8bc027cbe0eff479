//! A running child. Nothing here blocks, so one thread watches any number of them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use model::termination::Termination;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;

use super::invocation::Invocation;
use super::stream::{Piece, Stream};
use super::tally::Tally;
use super::watchdog::Watchdog;
use super::{spawner, supervisor};

/// A process that is stuck in a driver cannot be killed. After this long the
/// run goes on without it.
const PATIENCE: Duration = supervisor::GRACE.saturating_add(Duration::from_secs(20));
/// No single wait is longer, so that callers notice a signal or a deadline.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const READ_BYTES: usize = 64 << 10;
/// Output that trickles is left to gather for this long. Waking for each line
/// of quick tests would cost more than the tests do.
const GATHER: Duration = Duration::from_millis(1);
/// A worker that takes its tests as input times them itself, so its output can wait longer.
const GATHER_FROM_WORKER: Duration = Duration::from_millis(8);
/// A read of less than this leaves the pipe room for what gathers.
const TRICKLE_BYTES: usize = READ_BYTES / 8;
/// Enough to empty the largest pipe. It is a limit, since a process outside the
/// tree may still be writing.
const READS_AFTER_EXIT: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ChildState {
    Running,
    /// The lifeline has the wait status, or has closed.
    Exited,
    Reaped,
}

pub struct Child {
    /// Its id. The spawner reaps it.
    supervisor: u32,
    /// Closing it ends the tree. The wait status comes over it once the tree is gone.
    lifeline: UnixStream,
    state: ChildState,
    /// Why we ended it, and when.
    stopped: Option<(Termination, Instant)>,
    has_launcher: bool,
    keeps_descendants: bool,

    /// Standard output and error share it, which keeps their order.
    output: File,
    output_open: bool,
    /// It may be waiting for input, so its output is read at once.
    pub may_await_us: bool,
    /// Until then, its output wakes nobody.
    gathers_until: Option<Instant>,
    stream: Stream,
    buffer: Vec<u8>,
    tally: Option<Tally>,
    watchdog: Option<Watchdog>,

    input: Option<UnixStream>,
    unsent: Vec<u8>,
}

impl Child {
    /// Starts it. Frames that begin with `token` are told from the rest of its output.
    pub fn start(invocation: &Invocation, token: &str, takes_input: bool) -> io::Result<Self> {
        let mut invocation = invocation.clone();

        let (output, writer) = io::pipe()?;
        rustix::fs::fcntl_setfl(&output, OFlags::NONBLOCK)?;
        let output = File::from(OwnedFd::from(output));
        let mut tally = None;
        if let Some(name) = invocation.output_variable {
            let tally = tally.insert(Tally::new()?);
            invocation.set(name, tally.channel(&output)?);
        }

        let mut input = None;
        let mut stdin = OwnedFd::from(File::open("/dev/null")?);
        if takes_input {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_nonblocking(true)?;
            stdin = theirs.into();
            input = Some(ours);
        }

        let (lifeline, far_end) = UnixStream::pair()?;
        let ends = [stdin.as_fd(), writer.as_fd(), far_end.as_fd()];
        let supervisor = spawner::spawn(&invocation, ends)?;
        let watchdog = |budget| Watchdog::new(supervisor, budget);
        Ok(Self {
            watchdog: invocation.memory_budget.map(watchdog),
            supervisor,
            lifeline,
            state: ChildState::Running,
            stopped: None,
            has_launcher: !invocation.launcher.is_empty(),
            keeps_descendants: invocation.keeps_descendants,
            output,
            output_open: true,
            may_await_us: takes_input,
            gathers_until: None,
            stream: Stream::new(token),
            buffer: vec![0; READ_BYTES],
            tally,
            input,
            unsent: Vec::new(),
        })
    }

    /// Queues bytes for its standard input, and writes as many as it will take.
    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        let Some(input) = self.input.as_mut().filter(|_| !self.unsent.is_empty()) else {
            return;
        };
        match input.write(&self.unsent) {
            Ok(sent) => drop(self.unsent.drain(..sent)),
            Err(why) if why.kind() == ErrorKind::WouldBlock => {}
            // It is dead, which `read` is about to tell.
            Err(_) => self.unsent.clear(),
        }
    }

    pub fn id(&self) -> u32 {
        self.supervisor
    }

    pub fn takes_input(&self) -> bool {
        self.input.is_some()
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Begins to end the whole tree. [`Self::read`] then gives `why` as its termination.
    pub fn stop(&mut self, why: Termination) {
        self.stopped.get_or_insert((why, Instant::now()));
        // If this fails the supervisor is gone already.
        let _ = self.lifeline.shutdown(Shutdown::Write);
    }

    pub fn is_stopping(&self) -> bool {
        self.stopped.is_some()
    }

    /// Hands on the output that has come. After the last of it, gives the termination.
    pub fn read(&mut self, give: &mut dyn FnMut(Piece)) -> Option<Termination> {
        self.send(&[]);
        if self.state == ChildState::Running {
            // One read at a time, so that a flood of output cannot hide a deadline.
            self.read_output(1, give);
            if let Some(why) = self.watchdog.as_mut().and_then(Watchdog::look) {
                self.stop(why);
            }
            let (why, since) = self.stopped?;
            if since.elapsed() <= PATIENCE {
                return None;
            }
            self.give_the_rest(give);
            return Some(why);
        }
        self.give_the_rest(give);
        let termination = self.reap();
        Some(self.stopped.map_or(termination, |(why, _)| why))
    }

    fn give_the_rest(&mut self, give: &mut dyn FnMut(Piece)) {
        self.read_output(READS_AFTER_EXIT, give);
        if let Some(tally) = self.tally.take() {
            tally.give_last_counts(give);
        }
        self.stream.finish(give);
    }

    fn read_output(&mut self, most_reads: usize, give: &mut dyn FnMut(Piece)) {
        for _ in 0..most_reads {
            let Ok(len) = self.output.read(&mut self.buffer) else {
                return;
            };
            if len == 0 {
                self.output_open = false;
                return;
            }
            let may_gather = len < TRICKLE_BYTES && !self.may_await_us;
            let wait = if self.takes_input() {
                GATHER_FROM_WORKER
            } else {
                GATHER
            };
            self.gathers_until = may_gather.then(|| Instant::now() + wait);
            self.stream.feed(&self.buffer[..len], give);
        }
    }

    fn reap(&mut self) -> Termination {
        let mut status = [0; 4];
        let termination = match self.lifeline.read_exact(&mut status) {
            Ok(()) => termination_of(i32::from_ne_bytes(status), self.has_launcher),
            // Something killed the supervisor, and the child dies with it.
            Err(_) => Termination::KILLED,
        };
        self.state = ChildState::Reaped;
        termination
    }

    /// Its output and input, where they are worth waiting for.
    fn pipes(&self) -> impl Iterator<Item = PollFd<'_>> {
        let is_awaited = self.output_open && self.gathers_until.is_none();
        let output = Some(&self.output).filter(|_| is_awaited);
        let input = self.input.as_ref().filter(|_| !self.unsent.is_empty());
        let readable = output.map(|output| PollFd::new(output, PollFlags::IN));
        let writable = input.map(|input| PollFd::new(input, PollFlags::OUT));
        readable.into_iter().chain(writable)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop(Termination::Stopped);
        while self.state != ChildState::Reaped && self.read(&mut |_| {}).is_none() {
            wait_for_any([&mut *self], Instant::now() + LONGEST_WAIT);
        }
        if self.keeps_descendants && self.state == ChildState::Reaped {
            // The supervisor closes its end once it has ended them.
            _ = self.lifeline.read(&mut [0]);
        }
    }
}

/// A path by which other processes can open one of our descriptors.
pub fn path_to(descriptor: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), descriptor.as_raw_fd())
}

/// Waits until one of them has something to read, but not past `until`.
pub fn wait_for_any<'a>(children: impl IntoIterator<Item = &'a mut Child>, until: Instant) {
    let mut children: Vec<&mut Child> = children.into_iter().collect();
    let (now, mut until) = (Instant::now(), until);
    for child in &mut children {
        child.gathers_until.take_if(|end| *end <= now);
        until = child.gathers_until.map_or(until, |end| end.min(until));
        let looks = child.watchdog.iter().map(|watchdog| watchdog.next_look);
        until = looks.fold(until, Instant::min);
    }
    // The lifelines come first, in the children's order.
    let mut watched: Vec<PollFd> = children
        .iter()
        .map(|child| PollFd::new(&child.lifeline, PollFlags::IN))
        .collect();
    watched.extend(children.iter().flat_map(|child| child.pipes()));

    let left = until.saturating_duration_since(now);
    let timeout = Timespec::try_from(left.min(LONGEST_WAIT)).unwrap_or_default();
    // A signal ends the wait early, which every caller allows for.
    let _ = rustix::event::poll(&mut watched, Some(&timeout));

    let ready: Vec<bool> = watched.iter().map(|fd| !fd.revents().is_empty()).collect();
    for (child, has_exited) in children.iter_mut().zip(ready) {
        if has_exited && child.state == ChildState::Running {
            child.state = ChildState::Exited;
        }
    }
}

/// Reads a status from `waitpid`. A launcher reports its child's signal N as the
/// exit status 128 + N.
fn termination_of(wait_status: i32, launched: bool) -> Termination {
    let status = std::process::ExitStatus::from_raw(wait_status);
    match (status.signal(), status.code().unwrap_or_default()) {
        (Some(signal), _) => Termination::Signal(signal),
        (None, code @ 129..=192) if launched => Termination::Signal(code - 128),
        (None, code) => Termination::Status(code),
    }
}
