//! The harness started again: holds one context, and runs the tests that the runner names.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::process::ExitCode;

use super::gpu::Gpu;
use super::registered::{Ended, Registered, record_other_panics};
use crate::capture::Capture;
use crate::device::driver::{Driver, preloaded};
use crate::device::faults;
pub(super) use crate::frameworks::worker::ARGUMENT;
use crate::frameworks::worker::{Context, END, FINISHED, SPENT, START};
use crate::native::frame;
use crate::outcome::Outcome;
use crate::text::Word;

/// Runs the tests in `names`, or with no names, those that come on standard input.
pub(super) fn main(tests: &[Registered], token: &str, context: &str, names: &[String]) -> ExitCode {
    let served = Worker::new(tests, token, context).and_then(|mut worker| Ok(worker.serve(names)?));
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            // With standard error closed there is nobody to tell.
            let _ = writeln!(io::stderr(), "the worker cannot run tests: {why}");
            ExitCode::FAILURE
        }
    }
}

/// Whether a context can serve another test.
#[derive(Clone, Copy, PartialEq)]
enum ContextState {
    Usable,
    Poisoned,
}

struct Worker<'a> {
    tests: HashMap<&'a str, &'a Registered>,
    token: &'a str,
    /// Our own copy of standard output, which a test can neither close nor redirect.
    out: File,
    gpu: Gpu,
    synchronize: Option<extern "C" fn() -> i32>,
    flush_guard: Option<extern "C" fn()>,
}

impl<'a> Worker<'a> {
    fn new(tests: &'a [Registered], token: &'a str, context: &str) -> Result<Self, Box<dyn Error>> {
        let context: Context = serde_json::from_str(context)?;
        let driver = if context.devices.is_empty() {
            None
        } else {
            Driver::open()?
        };
        // SAFETY: this is its signature in cuda.h.
        let synchronize = driver
            .as_ref()
            .and_then(|driver| unsafe { driver.function(c"cuCtxSynchronize") });
        // SAFETY: this is its signature in the guard.
        let flush_guard = unsafe { preloaded(c"gpu_expect_guard_flush") };
        record_other_panics();
        Ok(Self {
            tests: tests.iter().map(|test| (&*test.name, test)).collect(),
            token,
            out: io::stdout().as_fd().try_clone_to_owned()?.into(),
            gpu: Gpu::open(context, driver.as_ref())?,
            synchronize,
            flush_guard,
        })
    }

    fn serve(&mut self, names: &[String]) -> io::Result<()> {
        // A batch is names between tabs.
        let batches: Box<dyn Iterator<Item = io::Result<String>>> = match names {
            [] => Box::new(BufReader::new(take_standard_input()?).lines()),
            names => Box::new(std::iter::once(Ok(names.join("\t")))),
        };
        for batch in batches {
            for name in batch?.split('\t') {
                if self.run(name)? == ContextState::Poisoned {
                    return self.send(SPENT, "");
                }
            }
        }
        self.send(FINISHED, "")
    }

    /// Sends a frame. Whatever was printed or counted before goes out first.
    fn send(&mut self, kind: &str, text: &str) -> io::Result<()> {
        // A test may have closed its standard output, which is no reason to lose its result.
        let _ = io::stdout().flush();
        // SAFETY: null means every open stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        if let Some(flush_guard) = self.flush_guard {
            flush_guard();
        }
        frame::send(&mut self.out, self.token, kind, text)
    }

    fn run(&mut self, name: &str) -> io::Result<ContextState> {
        self.send(START, name)?;
        let mut ended = match self.tests.get(name) {
            Some(test) => test.call(&self.gpu),
            None => Ended::new(
                Outcome::Missing,
                "the worker has no such test; `main` must add the same tests every time",
            ),
        };

        let deferred = self.gpu.take_deferred_error();
        // Waiting for the device here charges a fault to the test that caused it.
        let fault = self
            .synchronize
            .map(|synchronize| synchronize())
            .filter(|&code| code != 0);
        let is_allowed = self.gpu.take_sticky_error_allowed();
        if !is_allowed && let Some(code) = fault.or(deferred) {
            ended = ended.also_failed(&format!("it left the device with {}", faults::name(code)));
        }

        let message = Capture::ends_of(ended.message);
        self.send(END, &[ended.outcome.word(), name, &message].join("\t"))?;
        Ok(match fault {
            Some(_) => ContextState::Poisoned,
            None => ContextState::Usable,
        })
    }
}

/// Takes standard input, and leaves the tests an empty one, so that none can eat the next batch.
fn take_standard_input() -> io::Result<File> {
    let own = io::stdin().as_fd().try_clone_to_owned()?;
    let empty = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing has read from standard input yet.
    unsafe { libc::dup2(empty.as_raw_fd(), libc::STDIN_FILENO) };
    Ok(own.into())
}
