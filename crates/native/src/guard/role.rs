//! What this process is to the runner: the test program, or something else.
//!
//! The first process that runs the file named in [`config::PROGRAM`] is the
//! test program. It keeps a copy of its standard output for frames, since a
//! launcher carries that to the runner, from another machine too. It then
//! writes a [`Claim`] into the same variable, for its children and for itself
//! after an `exec`.

use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::link::Link;
use crate::state::{self, Shared};
use crate::{config, sys};

const STDOUT: RawFd = 1;

/// Which process is the test program, and where its frames go.
pub struct Claim {
    pub pid: u32,
    pub output: Link,
    /// The runner started a script. The real program may be one of its commands.
    pub is_wrapper: bool,
}

#[derive(PartialEq, Eq)]
pub enum Start {
    /// The runner's program, and no script.
    AsProgram,
    Otherwise,
}

static CLAIM: Shared<Claim> = Shared::new();
static IS_PROGRAM: AtomicBool = AtomicBool::new(false);
/// A wrapper's command, which is the test program if it writes an end-of-test marker.
static MAY_BE_PROGRAM: AtomicBool = AtomicBool::new(false);
/// The process that this memory belongs to.
static PID: AtomicU32 = AtomicU32::new(0);

pub fn claim() -> Option<&'static Claim> {
    CLAIM.get()
}

pub fn is_program() -> bool {
    IS_PROGRAM.load(Relaxed)
}

pub fn may_be_program() -> bool {
    is_program() || MAY_BE_PROGRAM.load(Relaxed)
}

/// False in the child of a `vfork` or a raw `clone`, whose state is its parent's.
pub fn owns_state() -> bool {
    PID.load(Relaxed) == std::process::id()
}

/// Finds the role, once, when the guard is loaded.
pub fn find() -> Start {
    PID.store(std::process::id(), Relaxed);
    let variable = std::env::var_os(config::PROGRAM).unwrap_or_default();
    if let Some(claim) = variable.to_str().and_then(Claim::decode) {
        inherit(claim);
        return Start::Otherwise;
    }
    let is_named = |path: &Path| path.file_name() == Some(&variable);
    let executed = || sys::executed_file()?.canonicalize().ok();
    let is_wrapper = if std::env::current_exe().is_ok_and(|exe| is_named(&exe)) {
        false
    } else if let Some(file) = executed().filter(|file| is_named(file)) {
        is_script(&file)
    } else {
        return Start::Otherwise;
    };
    match take_over(STDOUT, is_wrapper) {
        Some(()) if !is_wrapper => Start::AsProgram,
        _ => Start::Otherwise,
    }
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"#!"
}

fn inherit(claim: Claim) {
    let (pid, is_wrapper) = (claim.pid, claim.is_wrapper);
    CLAIM.set(Box::leak(Box::new(claim)));
    if pid == std::process::id() {
        // The test program has called `exec`, which closed its copy of the output.
        IS_PROGRAM.store(true, Relaxed);
        with_output(|output| take_over(output.as_raw_fd(), is_wrapper));
    } else {
        MAY_BE_PROGRAM.store(is_wrapper, Relaxed);
    }
}

/// Makes this process the test program, whose frames go where `fd` does.
pub fn take_over(fd: RawFd, is_wrapper: bool) -> Option<()> {
    let file = sys::duplicate(fd)?;
    let claim = Claim {
        pid: std::process::id(),
        output: Link::to(&file).ok()?,
        is_wrapper,
    };
    // It stays open for good.
    let _ = file.into_raw_fd();
    sys::replace_variable(config::PROGRAM, &claim.encode());
    CLAIM.set(Box::leak(Box::new(claim)));
    IS_PROGRAM.store(true, Relaxed);
    Some(())
}

/// Called for an end-of-test marker. Says whether the test program wrote it.
pub fn confirm_program() -> bool {
    if !is_program() && may_be_program() && writes_to_runner() {
        become_program();
    }
    is_program()
}

pub fn become_program() {
    IS_PROGRAM.store(true, Relaxed);
}

/// Whether standard output is still that of the test program.
pub fn writes_to_runner() -> bool {
    claim().is_some_and(|claim| sys::borrow_if_linked(STDOUT, &claim.output).is_some())
}

/// Gives `work` the stream that frames go to. Safe in a signal handler.
///
/// That is the test program's output if it can be reached, since it keeps
/// frames in order with what tests print. Our own may be somebody's data.
pub fn with_output<T>(work: impl FnOnce(&File) -> T) -> Option<T> {
    let program = claim().map(|claim| &claim.output);
    let held = program.and_then(|link| {
        let mut candidates = [link.fd, STDOUT, 2].into_iter();
        candidates.find_map(|fd| sys::borrow_if_linked(fd, link))
    });
    if let Some(file) = held {
        return Some(work(&file));
    }
    let runner = state::runner().map(|runner| &runner.output);
    let mut links = program.into_iter().chain(runner);
    let file = links.find_map(|link| sys::follow(link, File::options().append(true)))?;
    Some(work(&file))
}

pub fn on_fork() {
    PID.store(std::process::id(), Relaxed);
    IS_PROGRAM.store(false, Relaxed);
    MAY_BE_PROGRAM.store(false, Relaxed);
}

impl Claim {
    /// It holds a slash, so it is never taken for a file's name.
    fn encode(&self) -> String {
        format!("{} {} {}", self.output, self.pid, self.is_wrapper)
    }

    fn decode(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        Some(Self {
            output: Link::decode(words.next()?)?,
            pid: words.next()?.parse().ok()?,
            is_wrapper: words.next()?.parse().ok()?,
        })
    }
}
