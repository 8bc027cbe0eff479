//! Watched regions: records the driver calls that any thread makes between a begin and its end.

use std::backtrace::Backtrace;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::real::Real;
use crate::state::lock;
use crate::{channel, config};

/// Each watch takes backtraces for its first calls only: they are slow, and the first tell enough.
const TRACED_CALLS: usize = 16;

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

/// The last id given out, and the open watches.
static WATCHES: Mutex<(u64, Vec<Watch>)> = Mutex::new((0, Vec::new()));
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
    let mut taken = None;
    for watch in lock(&WATCHES)
        .1
        .iter_mut()
        .filter(|watch| watch.kinds & kind != 0)
    {
        let mut take = || {
            taken
                .get_or_insert_with(|| Arc::new(Backtrace::force_capture()))
                .clone()
        };
        let trace = (watch.calls.len() < TRACED_CALLS).then(&mut take);
        watch.calls.push(Call { name, bytes, trace });
    }
}

#[unsafe(no_mangle)]
extern "C" fn gpu_expect_watch_begin(kinds: u32) -> u64 {
    let (last_id, watches) = &mut *lock(&WATCHES);
    *last_id += 1;
    watches.push(Watch {
        id: *last_id,
        kinds,
        calls: Vec::new(),
    });
    WATCHED.fetch_or(kinds, Relaxed);
    *last_id
}

fn end(id: u64) -> Vec<Call> {
    let watches = &mut lock(&WATCHES).1;
    let ended = watches
        .iter()
        .position(|watch| watch.id == id)
        .map(|index| watches.remove(index));
    WATCHED.store(
        watches.iter().fold(0, |kinds, watch| kinds | watch.kinds),
        Relaxed,
    );
    ended.map(|watch| watch.calls).unwrap_or_default()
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

/// Ends a watch of the C header. Any call fails the test that is running.
#[unsafe(no_mangle)]
extern "C" fn gpu_expect_watch_forbid(id: u64) -> u64 {
    let calls = end(id);
    if let Some(first) = calls.first() {
        let text = config::violation(calls.len(), first.name, first.bytes, &first.backtrace());
        channel::send(config::VIOLATION, &text);
    }
    calls.len() as u64
}

impl Call {
    /// The frames below the guard's own, with C++ names made readable.
    fn backtrace(&self) -> String {
        let text = self
            .trace
            .as_ref()
            .map(|trace| trace.to_string())
            .unwrap_or_default();
        let mut frames = Vec::new();
        for line in text.lines().map(str::trim) {
            match line
                .split_once(": ")
                .filter(|(number, _)| number.bytes().all(|byte| byte.is_ascii_digit()))
            {
                Some((_, function)) if function == self.name => frames.clear(),
                Some((_, function)) => frames.push(format!(
                    "  {}",
                    demangle(function).as_deref().unwrap_or(function)
                )),
                None if frames.is_empty() => {}
                None => frames.push(format!("      {line}")),
            }
        }
        frames.join("\n")
    }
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
