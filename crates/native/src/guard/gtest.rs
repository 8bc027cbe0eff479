//! Follows any GoogleTest program, whatever its printer does.
//!
//! GoogleTest sends each event to the socket that `GTEST_STREAM_RESULT_TO` names.
//! Where the user names none, we answer that variable with an address of our own,
//! and take the lines as they are written. No connection is made.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use crate::ending::{self, Line};
use crate::real::Real;
use crate::state::PerProcess;
use crate::{config, role, stdout, sys, tripwire};

const VARIABLE: &[u8] = b"GTEST_STREAM_RESULT_TO";
const ADDRESS: &CStr = c"127.255.255.254:1";
/// The same as the start of a `sockaddr_in`, on a little-endian machine.
const SOCKET_ADDRESS: [u8; 8] = [2, 0, 0, 1, 127, 255, 255, 254];

static STREAM: AtomicI32 = AtomicI32::new(-1);
static RUN: PerProcess<Run> = PerProcess::new();

#[derive(Default)]
struct Run {
    suite: String,
    test: String,
    /// We write the usual lines, since the program's own do not reach the runner.
    is_silent: bool,
    /// What the test has said looks like a failure, and not like the reason for a skip.
    has_failed: bool,
}

/// How GoogleTest's own failures begin. Its stream does not tell one from a skip.
const FAILURES: [&str; 9] = [
    "Failed",
    "Value of:",
    "Expected",
    "The difference",
    "C++ exception",
    "Unknown C++",
    "Death test",
    "Actual function",
    "\n",
];

/// It does not call the C library's: a memory allocator may ask before any lookup is safe.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    match sys::variable(name) {
        Some(value) => value.as_ptr(),
        // GoogleTest aborts if it cannot make the socket.
        None if name == VARIABLE && sys::has_sockets() => ADDRESS.as_ptr(),
        None => std::ptr::null(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn connect(fd: c_int, address: *const [u8; 8], len: u32) -> c_int {
    static REAL: Real = Real::new(c"connect");
    // SAFETY: the caller's address has `len` bytes, and this is the function's signature.
    unsafe {
        if len >= 8 && address.as_ref() == Some(&SOCKET_ADDRESS) {
            STREAM.store(fd, Relaxed);
            return 0;
        }
        let real = REAL.function::<unsafe extern "C" fn(c_int, *const [u8; 8], u32) -> c_int>();
        real.map_or(-1, |real| real(fd, address, len))
    }
}

/// Takes what is written to `fd`, if it is an event. The number may have another use by now.
pub fn take(fd: c_int, bytes: &[u8]) -> bool {
    let is_event = || bytes.starts_with(b"event=") || bytes.starts_with(b"gtest_streaming_");
    if fd < 0 || fd != STREAM.load(Relaxed) || !is_event() {
        return false;
    }
    sys::keeping_errno(|| follow(String::from_utf8_lossy(bytes).trim_end_matches('\n')));
    true
}

fn follow(line: &str) {
    let (event, rest) = line.split_once('&').unwrap_or((line, ""));
    let mut run = RUN.lock();
    let text = match event {
        "event=TestIterationStart" => {
            let is_heard = stdout::HAS_PRINTER.load(Relaxed) && role::writes_to_runner();
            run.is_silent = !is_heard
                && role::may_be_program()
                && sys::variable(config::FOLLOWS_GTEST.as_bytes()).is_some();
            return;
        }
        "event=TestCaseStart" => {
            run.suite = rest.trim_start_matches("name=").to_owned();
            format!("[----------] tests from {}\n", run.suite)
        }
        "event=TestStart" => {
            run.test = format!("{}.{}", run.suite, rest.trim_start_matches("name="));
            run.has_failed = false;
            stop_if_withheld(&run.test);
            format!("[ RUN      ] {}\n", run.test)
        }
        "event=TestPartResult" => {
            let (place, message) = rest.split_once("&message=").unwrap_or_default();
            let [place, message] = [&place.replace("&line=", ":"), message].map(decoded);
            let is_failure = FAILURES.iter().any(|start| message.starts_with(start))
                || message.contains(" evaluates to ");
            run.has_failed |= is_failure;
            let heading = if is_failure { "Failure" } else { "Skipped" };
            format!(
                "{}: {heading}\n{message}\n",
                place.trim_start_matches("file=")
            )
        }
        "event=TestEnd" if rest.starts_with("passed=1") => format!("[       OK ] {}\n", run.test),
        "event=TestEnd" if run.has_failed => format!("[  FAILED  ] {}\n", run.test),
        "event=TestEnd" => format!("[  SKIPPED ] {}\n", run.test),
        "event=TestIterationEnd" => "[==========] All tests ran.\n".into(),
        _ => return,
    };
    if run.is_silent {
        drop(run);
        stdout::flush();
        if event == "event=TestEnd" {
            role::become_program();
            ending::on_marker(Line::Whole);
        }
        role::with_output(|output| sys::write(output, text.as_bytes()));
    }
}

/// GoogleTest encodes only these.
fn decoded(text: &str) -> String {
    let codes = [("%0A", "\n"), ("%3D", "="), ("%26", "&"), ("%25", "%")];
    codes.iter().fold(text.to_owned(), |text, (code, plain)| {
        text.replace(code, plain)
    })
}

pub fn on_fork() {
    RUN.start_afresh();
}

fn stop_if_withheld(test: &str) {
    static LIST: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    if config::is_listing() {
        ending::trip(&format!(
            "`{test}` began while its program was being listed"
        ));
    }
    let Some(path) = std::env::var_os(tripwire::FILE) else {
        return;
    };
    let list = LIST.get_or_init(|| {
        let list = std::fs::read_to_string(&path);
        list.unwrap_or_else(|why| {
            ending::trip(&format!("{} cannot be read: {why}", path.display()))
        })
    });
    let program = std::env::current_exe().unwrap_or_default();
    let program = program.file_name().unwrap_or_default().to_string_lossy();
    let exceptions = std::env::var(tripwire::EXCEPT).unwrap_or_default();
    if let Some(reason) = tripwire::reason(list, &program, test)
        && !exceptions.lines().any(|name| name == test)
    {
        ending::trip(&format!(
            "{program} was ended as it began `{test}`, which is withheld: {reason}"
        ));
    }
}
