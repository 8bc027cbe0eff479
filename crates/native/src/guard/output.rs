//! Stands in front of the C library's ways of writing to standard output.
//!
//! Counts are sent before any of it, and an end-of-test marker in it ends a
//! test. Rust calls `write`. The C library's own call to `write` cannot be
//! hooked, so its streams are watched where text enters them: GoogleTest uses
//! `vprintf`, and `std::cout` uses `fwrite` and `putc`.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::ending::{self, Line};
use crate::{gtest, markers, role, sys, usage};

const STDOUT: c_int = 1;

/// The start of glibc's `FILE`, which its inline `putc` has made part of the ABI.
#[repr(C)]
struct Stream {
    flags: c_int,
    read_pointers: [usize; 3],
    write_base: *const u8,
    write_end: *const u8,
}

/// `struct iovec`.
#[repr(C)]
struct Slice {
    start: *const u8,
    len: usize,
}

/// A `va_list`. Both architectures pass one as a pointer.
type Arguments = usize;

unsafe extern "C" {
    static stdout: *const Stream;
}

/// A marker has been acted on since standard output was last flushed.
static MARKED: AtomicBool = AtomicBool::new(false);

/// Defines functions that run a body, and then the C library's function.
macro_rules! before {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        $(
            mod $name {
                use crate::real::{Real, c_name};
                pub static REAL: Real = Real::new(c_name(concat!(stringify!($name), "\0")));
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($arg: $type),*) -> $result {
                let Some(real) = $name::REAL.address() else { std::process::abort() };
                // SAFETY: the body reads only what the caller has given the C library
                // to read, whose function has this signature.
                unsafe {
                    $body;
                    type Function = unsafe extern "C" fn($($type),*) -> $result;
                    std::mem::transmute::<usize, Function>(real)($($arg),*)
                }
            }
        )*

        /// Looking a function up is not safe in a signal handler, so it is done early.
        pub fn find_real_functions() {
            $($name::REAL.address();)*
        }
    };
}

before! {
    fn write(fd: c_int, start: *const u8, len: usize) -> isize {
        if gtest::take(fd, bytes(start, len)) {
            return len as isize;
        }
        if fd == STDOUT {
            see(bytes(start, len));
        }
    }

    fn writev(fd: c_int, slices: *const Slice, count: c_int) -> isize {
        if fd == STDOUT && !slices.is_null() {
            for index in 0..count {
                let slice = &*slices.add(index as usize);
                see(bytes(slice.start, slice.len));
            }
        }
    }

    fn fwrite(start: *const u8, size: usize, count: usize, stream: *const Stream) -> usize {
        if stream == stdout {
            see(bytes(start, size.saturating_mul(count)));
        }
    }

    fn putc(byte: c_int, stream: *const Stream) -> c_int {
        if stream == stdout {
            see(&[byte as u8]);
        }
    }

    fn fputs(text: *const c_char, stream: *const Stream) -> c_int {
        see_text(stream, text);
    }

    fn puts(text: *const c_char) -> c_int {
        see_text(stdout, text);
    }

    fn vprintf(format: *const c_char, arguments: Arguments) -> c_int {
        see_text(stdout, format);
    }

    fn __vprintf_chk(flag: c_int, format: *const c_char, arguments: Arguments) -> c_int {
        see_text(stdout, format);
    }

    fn vfprintf(stream: *const Stream, format: *const c_char, arguments: Arguments) -> c_int {
        see_text(stream, format);
    }

    fn __vfprintf_chk(
        stream: *const Stream,
        flag: c_int,
        format: *const c_char,
        arguments: Arguments
    ) -> c_int {
        see_text(stream, format);
    }

    fn fflush(stream: *const Stream) -> c_int {
        usage::flush();
        if let Some(output) = stdout.as_ref().filter(|_| stream.is_null() || stream == stdout) {
            let len = (output.write_end as usize).saturating_sub(output.write_base as usize);
            see_buffer(bytes(output.write_base, len));
        }
    }
}

/// # Safety
/// `start` is null, or valid for `len` bytes.
unsafe fn bytes<'a>(start: *const u8, len: usize) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: as the caller vouches.
    unsafe { std::slice::from_raw_parts(start, len) }
}

/// # Safety
/// `text` is null, or a C string.
unsafe fn see_text(stream: *const Stream, text: *const c_char) {
    // SAFETY: as the caller vouches, and `stdout` is only compared.
    unsafe {
        if stream == stdout && !text.is_null() {
            see(CStr::from_ptr(text).to_bytes());
        }
    }
}

fn see(bytes: &[u8]) {
    usage::flush();
    if bytes.starts_with(b"[==========]") {
        crate::stdout::HAS_PRINTER.store(true, Relaxed);
    }
    if role::may_be_program() && markers::feed(bytes) {
        MARKED.store(true, Relaxed);
        sys::keeping_errno(|| ending::on_marker(Line::Open));
    }
}

/// Finds a marker that entered the stream unseen, as through `printf`.
fn see_buffer(bytes: &[u8]) {
    if role::may_be_program() && !MARKED.swap(false, Relaxed) && markers::occur_in(bytes) {
        sys::keeping_errno(|| ending::on_marker(Line::Whole));
    }
}
