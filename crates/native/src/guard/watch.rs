//! Watched regions: records the driver calls that any thread makes between a begin and its end.
//!
//! The harness collects a region's calls and judges them itself. In a region of
//! the C header the first call is a violation, which is sent at once, since the
//! program may never reach the region's end.

use std::backtrace::Backtrace;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::real::Real;
use crate::state::PerProcess;
use crate::{channel, config};

/// Each watch takes backtraces for its first calls only: they are slow, and the first tell enough.
const TRACED_CALLS: usize = 16;

#[derive(Clone)]
struct Call {
    name: &'static str,
    bytes: u64,
    trace: Option<Arc<Backtrace>>,
}

struct Watch {
    id: u64,
    kinds: u32,
    calls: Vec<Call>,
}

#[derive(Default)]
struct Watches {
    last_id: u64,
    open: Vec<Watch>,
}

static WATCHES: PerProcess<Watches> = PerProcess::new();
/// The kinds that any open watch wants, so that other calls pay one load.
static WATCHED: AtomicU32 = AtomicU32::new(0);

#[inline]
pub fn record(name: &'static str, kind: u32, bytes: u64) {
    if WATCHED.load(Relaxed) & kind != 0 {
        record_now(name, kind, bytes);
    }
}

#[cold]
fn record_now(name: &'static str, kind: u32, bytes: u64) {
    let mut trace = None;
    let mut violation = None;
    let mut watches = WATCHES.lock();
    for watch in watches
        .open
        .iter_mut()
        .filter(|watch| watch.kinds & kind != 0)
    {
        let trace = (watch.calls.len() < TRACED_CALLS).then(|| {
            let shared = trace.get_or_insert_with(|| Arc::new(Backtrace::force_capture()));
            Arc::clone(shared)
        });
        let call = Call { name, bytes, trace };
        if watch.calls.is_empty() && watch.kinds & config::COLLECTED == 0 {
            violation = Some(call.clone());
        }
        watch.calls.push(call);
    }
    drop(watches);
    if let Some(call) = violation {
        call.send_violation();
    }
}

#[unsafe(no_mangle)]
extern "C" fn gpu_expect_watch_begin(kinds: u32) -> u64 {
    let mut watches = WATCHES.lock();
    watches.last_id += 1;
    let id = watches.last_id;
    let calls = Vec::new();
    watches.open.push(Watch { id, kinds, calls });
    WATCHED.fetch_or(kinds, Relaxed);
    id
}

fn end(id: u64) -> Vec<Call> {
    let open = &mut WATCHES.lock().open;
    let index = open.iter().position(|watch| watch.id == id);
    let ended = index.map(|index| open.remove(index));
    let kinds = open.iter().fold(0, |kinds, watch| kinds | watch.kinds);
    WATCHED.store(kinds, Relaxed);
    ended.map(|watch| watch.calls).unwrap_or_default()
}

pub fn on_fork() {
    WATCHES.start_afresh();
    WATCHED.store(0, Relaxed);
}

/// Ends a watch, and hands its calls to the harness.
#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_expect_watch_collect(
    id: u64,
    each: config::EachCall,
    context: *mut c_void,
) {
    for call in end(id) {
        let trace = call.backtrace();
        // SAFETY: the caller pairs `each` with its `context`, and both strings outlive the call.
        unsafe {
            each(
                context,
                call.name.as_ptr(),
                call.name.len(),
                call.bytes,
                trace.as_ptr(),
                trace.len(),
            )
        };
    }
}

/// Ends a watch of the C header, and returns the number of its calls.
#[unsafe(no_mangle)]
extern "C" fn gpu_expect_watch_forbid(id: u64) -> u64 {
    end(id).len() as u64
}

impl Call {
    fn send_violation(&self) {
        let text = config::violation(1, self.name, self.bytes, &self.backtrace());
        channel::send(config::VIOLATION, &text);
    }

    /// The frames below the guard's own, with C++ names made readable.
    fn backtrace(&self) -> String {
        let text = self.trace.as_ref().map(ToString::to_string);
        let mut frames = Vec::new();
        for line in text.iter().flat_map(|text| text.lines()).map(str::trim) {
            match function_in(line) {
                Some(function) if function == self.name => frames.clear(),
                Some(function) => {
                    let plain = demangle(function);
                    frames.push(format!("  {}", plain.as_deref().unwrap_or(function)));
                }
                // The file and line of the frame before.
                None if !frames.is_empty() => frames.push(format!("      {line}")),
                None => {}
            }
        }
        frames.join("\n")
    }
}

/// The function in a line such as `12: main`.
fn function_in(line: &str) -> Option<&str> {
    let (number, function) = line.split_once(": ")?;
    number.parse::<usize>().is_ok().then_some(function)
}

fn demangle(function: &str) -> Option<String> {
    static DEMANGLE: Real = Real::new(c"__cxa_demangle");
    unsafe extern "C" {
        fn free(block: *mut c_void);
    }
    let name = CString::new(function)
        .ok()
        .filter(|_| function.starts_with("_Z"))?;
    // SAFETY: this is the C++ ABI's signature. It returns null, or a string that we must free.
    unsafe {
        let demangle: unsafe extern "C" fn(*const c_char, usize, usize, *mut i32) -> *mut c_char =
            std::mem::transmute(DEMANGLE.address()?);
        let plain = std::ptr::NonNull::new(demangle(name.as_ptr(), 0, 0, &mut 0))?.as_ptr();
        let text = CStr::from_ptr(plain).to_string_lossy().into_owned();
        free(plain.cast());
        Some(text)
    }
}
