//! The harness started again: holds one context, and runs the tests that the runner names.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::time::Instant;

use model::capture::Capture;
use native::faults;
use runner::environment::driver::{Driver, preloaded};

use crate::gpu::Gpu;
use crate::registered::{Ended, Registered, record_other_panics};
use crate::result::RED;

use model::outcome::Outcome;
use model::text::Word;
use native::{frame, guard};
pub(crate) use runner::harness::worker::ARGUMENT;
use runner::harness::worker::{Context, END, FINISHED, RELEASE, SPENT, START};

/// Runs the tests in `names`, or with no names, those that come on standard input.
pub(crate) fn main(tests: &[Registered], token: &str, context: &str, names: &[String]) -> ExitCode {
    let served = Worker::new(tests, token, context).and_then(|mut worker| {
        let served = match names {
            [name] if worker.is_debugged => worker.run_for_debugger(name),
            names => worker.serve(names).map(|()| ExitCode::SUCCESS),
        };
        if worker.context == ContextState::Busy {
            // Releasing the context would wait for the kernel that still runs.
            std::mem::forget(worker);
        }
        Ok(served?)
    });
    match served {
        Ok(code) => code,
        Err(why) => {
            // With standard error closed there is nobody to tell.
            let _ = writeln!(io::stderr(), "the worker cannot run tests: {why}");
            ExitCode::FAILURE
        }
    }
}

/// What the driver says of the context once a test has ended.
#[derive(Clone, Copy, PartialEq)]
enum ContextState {
    Idle,
    /// A kernel still runs, and the guard has stopped waiting for it.
    Busy,
    /// It has this error, and can serve no other test.
    Poisoned(i32),
}

struct Worker<'a> {
    tests: HashMap<&'a str, &'a Registered>,
    token: &'a str,
    /// Our own copy of standard output, which a test can neither close nor redirect.
    out: File,
    is_debugged: bool,
    gpu: Gpu,
    /// Waits for the device, and gives its error code, or says that it is still busy.
    wait_for_device: Option<extern "C" fn() -> i32>,
    context: ContextState,
    flush_guard: Option<extern "C" fn()>,
}

impl<'a> Worker<'a> {
    fn new(tests: &'a [Registered], token: &'a str, context: &str) -> Result<Self, Box<dyn Error>> {
        let context: Context = serde_json::from_str(context)?;
        if context.release != RELEASE {
            let why = format!(
                "it is built on gpu-expect {RELEASE}, and `gpu-expect run` is of another release"
            );
            return Err(why.into());
        }
        let driver = if context.devices.is_empty() {
            None
        } else {
            Driver::open()?
        };
        // SAFETY: this is its signature in cuda.h.
        let synchronize = driver
            .as_ref()
            .and_then(|driver| unsafe { driver.function(c"cuCtxSynchronize") });
        // The guard waits only for a while. Where it is off,
        // the test's time limit is what ends the wait.
        // SAFETY: this is its signature in the guard.
        let end_test = unsafe { preloaded(c"gpu_expect_guard_end_test") };
        // SAFETY: as above.
        let flush_guard = unsafe { preloaded(c"gpu_expect_guard_flush") };
        record_other_panics();
        Ok(Self {
            tests: tests.iter().map(|test| (&*test.name, test)).collect(),
            token,
            out: io::stdout().as_fd().try_clone_to_owned()?.into(),
            is_debugged: context.is_debugged,
            gpu: Gpu::open(context, driver.as_ref())?,
            wait_for_device: end_test.or(synchronize),
            context: ContextState::Idle,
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
                self.run(name)?;
                if let ContextState::Poisoned(_) = self.context {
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

    fn run(&mut self, name: &str) -> io::Result<()> {
        self.send(START, name)?;
        let began = Instant::now();
        let (ended, error) = self.call(name);
        let micros = began.elapsed().as_micros().to_string();
        let error = error.map(|code| code.to_string()).unwrap_or_default();
        let message = Capture::ends_of(ended.message);
        self.send(
            END,
            &[ended.outcome.word(), &micros, &error, name, &message].join("\t"),
        )
    }

    /// Runs one test, and prints how it ended, as libtest would.
    fn run_for_debugger(&mut self, name: &str) -> io::Result<ExitCode> {
        let (Ended { outcome, message }, error) = self.call(name);
        let (result, code) = match outcome {
            _ if error.is_some() => {
                let error = error.map(faults::name).unwrap_or_default();
                (
                    format!("FAILED\n{message}\nit left the device with {error}"),
                    ExitCode::from(RED),
                )
            }
            Outcome::Pass => ("ok".into(), ExitCode::SUCCESS),
            Outcome::Skip => (format!("ignored, {message}"), ExitCode::SUCCESS),
            _ => (format!("FAILED\n{message}"), ExitCode::from(RED)),
        };
        writeln!(io::stdout(), "test {name} ... {result}")?;
        Ok(code)
    }

    /// Calls the test, and asks the driver for the error that it has left behind.
    fn call(&mut self, name: &str) -> (Ended, Option<i32>) {
        let ended = match self.tests.get(name) {
            Some(test) => test.call(&self.gpu),
            None => Ended::new(
                Outcome::Missing,
                "the worker has no such test; `main` must add the same tests every time",
            ),
        };

        let deferred = self.gpu.take_deferred_error();
        // Waiting for the device here charges a fault to the test that caused it.
        self.context = match self.wait_for_device.map_or(0, |wait| wait()) {
            0 => ContextState::Idle,
            guard::STILL_BUSY => ContextState::Busy,
            code => ContextState::Poisoned(code),
        };
        let error = match self.context {
            ContextState::Poisoned(code) => Some(code),
            _ => deferred,
        };
        let is_allowed = self.gpu.take_sticky_error_allowed();
        (ended, error.filter(|_| !is_allowed))
    }
}

/// Takes standard input, and leaves the tests an empty one, so that none can eat the next batch.
fn take_standard_input() -> io::Result<File> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(input.into())
}
