//! The harness started again: holds one context, and runs the tests that the runner names.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::Mutex;

use super::result::{Skipped, Stop};
use super::{Gpu, Registered};
use crate::capture::Capture;
use crate::device::driver::{Driver, preloaded};
use crate::device::faults;
use crate::native::frame;
use crate::outcome::Outcome;
use crate::run::kinds::worker::{Context, END, FINISHED, SPENT, START};
use crate::text::Word;

/// What other threads have panicked with during this test. The test's own panic often only says that one did.
static OTHER_PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) fn main(tests: &[Registered], token: &str, context: &str, names: &[String]) -> ExitCode {
    let served = serde_json::from_str(context)
        .map_err(|why| why.to_string())
        .and_then(|context| Worker::new(tests, token, context));
    match served.and_then(|mut worker| worker.serve(names).map_err(|why| why.to_string())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            let _ = writeln!(io::stderr(), "the worker cannot run tests: {why}");
            ExitCode::FAILURE
        }
    }
}

struct Worker<'a> {
    tests: HashMap<&'a str, &'a Registered>,
    token: &'a str,
    /// Our own copy of standard output, which a test can neither close nor redirect.
    out: std::fs::File,
    gpu: Gpu,
    synchronize: Option<extern "C" fn() -> i32>,
    flush_guard: Option<extern "C" fn()>,
}

impl<'a> Worker<'a> {
    fn new(tests: &'a [Registered], token: &'a str, context: Context) -> Result<Self, String> {
        use std::os::fd::AsFd;
        let driver = if context.devices.is_empty() {
            None
        } else {
            Driver::open()?
        };
        let (usual, main) = (panic::take_hook(), std::thread::current().id());
        panic::set_hook(Box::new(move |panic| {
            if let (true, Ok(mut others)) =
                (std::thread::current().id() != main, OTHER_PANICS.lock())
            {
                others.extend(panic.payload_as_str().map(String::from));
            }
            usual(panic);
        }));
        Ok(Self {
            tests: tests
                .iter()
                .map(|test| (test.name.as_str(), test))
                .collect(),
            token,
            out: io::stdout()
                .as_fd()
                .try_clone_to_owned()
                .map_err(|why| why.to_string())?
                .into(),
            // SAFETY: these are their signatures, in cuda.h and in the guard.
            synchronize: driver
                .as_ref()
                .and_then(|driver| unsafe { driver.function(c"cuCtxSynchronize") }),
            // SAFETY: as above.
            flush_guard: unsafe { preloaded(c"gpu_expect_guard_flush") },
            gpu: Gpu::open(context, driver.as_ref())?,
        })
    }

    fn serve(&mut self, names: &[String]) -> io::Result<()> {
        let batches: Box<dyn Iterator<Item = io::Result<String>>> = match names {
            [] => Box::new(io::BufReader::new(take_standard_input()?).lines()),
            names => Box::new(std::iter::once(Ok(names.join("\t")))),
        };
        for batch in batches {
            for name in batch?.split('\t') {
                if !self.run(name)? {
                    return self.send(SPENT, "");
                }
            }
        }
        self.send(FINISHED, "")
    }

    /// Whatever was printed or counted before goes out first.
    fn send(&mut self, kind: &str, text: &str) -> io::Result<()> {
        // A test may have closed its standard output, which is no reason to lose its result.
        let _ = io::stdout().flush();
        // SAFETY: null means every open stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        self.flush_guard.inspect(|flush| flush());
        frame::send(&mut self.out, self.token, kind, text)
    }

    /// False if the context is of no more use.
    fn run(&mut self, name: &str) -> io::Result<bool> {
        self.send(START, name)?;
        let (mut outcome, mut message) = match self.tests.get(name) {
            Some(test) => self.call(test),
            None => (
                Outcome::Missing,
                "the worker has no such test; `main` must add the same tests every time".into(),
            ),
        };
        // Waiting for the device here charges a fault to the test that caused it.
        let (unseen, allowed) = self.gpu.end_test();
        let fault = self.synchronize.map_or(0, |synchronize| synchronize());
        if let Some(code) = Some(fault)
            .filter(|code| *code != 0)
            .or(unseen)
            .filter(|_| !allowed)
        {
            let earlier = if outcome == Outcome::Fail {
                message + "\n"
            } else {
                String::new()
            };
            (outcome, message) = (
                Outcome::Fail,
                format!("{earlier}it left the device with {}", faults::name(code)),
            );
        }
        self.send(
            END,
            &[outcome.word(), name, &Capture::ends_of(message)].join("\t"),
        )?;
        Ok(fault == 0)
    }

    fn call(&self, test: &Registered) -> (Outcome, String) {
        let ended = panic::catch_unwind(AssertUnwindSafe(|| (test.body)(&self.gpu)));
        let mut panics = OTHER_PANICS
            .lock()
            .map(|mut others| std::mem::take(&mut *others))
            .unwrap_or_default();
        panics.push(match ended {
            Ok(Ok(())) => return (Outcome::Pass, String::new()),
            Ok(Err(error)) => match error.0 {
                Stop::Skip(reason) => return (Outcome::Skip, reason),
                Stop::Fail(message) => message,
            },
            Err(payload) => match payload.downcast::<Skipped>() {
                Ok(skipped) => return (Outcome::Skip, skipped.0.into()),
                Err(payload) => {
                    let text = payload
                        .downcast_ref::<String>()
                        .map(String::as_str)
                        .or(payload.downcast_ref::<&str>().copied());
                    text.unwrap_or("it panicked").to_owned()
                }
            },
        });
        (Outcome::Fail, panics.join("\n"))
    }
}

/// Leaves the tests an empty standard input, so that none can eat the next batch.
fn take_standard_input() -> io::Result<std::fs::File> {
    use std::os::fd::{AsFd, AsRawFd};
    let (own, empty) = (
        io::stdin().as_fd().try_clone_to_owned()?,
        std::fs::File::open("/dev/null")?,
    );
    // SAFETY: both descriptors are open, and nothing has read from standard input yet.
    unsafe { libc::dup2(empty.as_raw_fd(), 0) };
    Ok(own.into())
}
