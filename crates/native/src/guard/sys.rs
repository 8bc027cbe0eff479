//! The part of the C library that only the guard needs. All of it may be called
//! in a signal handler, unless it says otherwise.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_long};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use crate::link::Link;
use crate::os;

#[cfg(target_arch = "x86_64")]
mod call {
    pub const WRITE: i64 = 1;
    pub const FUTEX: i64 = 202;
    pub const EXIT_GROUP: i64 = 231;
}
#[cfg(target_arch = "aarch64")]
mod call {
    pub const WRITE: i64 = 64;
    pub const FUTEX: i64 = 98;
    pub const EXIT_GROUP: i64 = 94;
}

type Handler = Option<extern "C" fn()>;
/// `sigset_t`.
type Signals = [u64; 16];

unsafe extern "C" {
    pub safe fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> c_int;
    pub safe fn atexit(handler: extern "C" fn()) -> c_int;
    pub safe fn at_quick_exit(handler: extern "C" fn()) -> c_int;
    pub safe fn pthread_self() -> usize;
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn getauxval(kind: u64) -> usize;
    safe fn __errno_location() -> *mut c_int;
    safe fn pthread_sigmask(how: c_int, new: &Signals, old: &mut Signals) -> c_int;
    fn poll(descriptors: *mut [c_int; 2], count: u64, timeout: c_int) -> c_int;
    fn memchr(start: *const u8, byte: c_int, len: usize) -> *const u8;
    fn syscall(number: c_long, ...) -> c_long;
    fn mincore(start: usize, len: usize, pages: *mut u8) -> c_int;
    safe fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    fn close(fd: c_int) -> c_int;
    static environ: *mut *const c_char;
}

pub fn exit_now(status: c_int) -> ! {
    loop {
        // SAFETY: it takes a number, and never returns.
        unsafe { syscall(call::EXIT_GROUP, c_long::from(status)) };
    }
}

/// Runs `work`, and leaves `errno` as the program had it.
pub fn keeping_errno(work: impl FnOnce()) {
    // SAFETY: the location is this thread's own.
    unsafe {
        let before = *__errno_location();
        work();
        *__errno_location() = before;
    }
}

/// Runs `work` with every signal blocked, which a thread that it starts inherits.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    const SIG_SETMASK: c_int = 2;
    let mut before = [0; 16];
    pthread_sigmask(SIG_SETMASK, &[u64::MAX; 16], &mut before);
    let value = work();
    pthread_sigmask(SIG_SETMASK, &before, &mut [0; 16]);
    value
}

pub fn has_ended(pid: u64) -> bool {
    const ESRCH: i32 = 3;
    kill(pid as c_int, 0) != 0 && std::io::Error::last_os_error().raw_os_error() == Some(ESRCH)
}

/// Sleeps while `word` holds `value`, for at most `limit`. It may wake early.
pub fn sleep_while(word: &AtomicU32, value: u32, limit: Duration) {
    const FUTEX_WAIT_PRIVATE: c_long = 128;
    let timespec = [limit.as_secs() as i64, limit.subsec_nanos().into()];
    let value = c_long::from(value);
    // SAFETY: both pointers are valid during the call.
    unsafe { syscall(call::FUTEX, word, FUTEX_WAIT_PRIVATE, value, &timespec) };
}

/// Wakes every thread that sleeps on `word`.
pub fn wake(word: &AtomicU32) {
    const FUTEX_WAKE_PRIVATE: c_long = 129;
    let all = c_long::from(c_int::MAX);
    // SAFETY: the pointer is valid during the call.
    unsafe { syscall(call::FUTEX, word, FUTEX_WAKE_PRIVATE, all) };
}

/// Writes without passing through the guard's own `write`.
pub fn write(file: &File, bytes: &[u8]) -> std::io::Result<usize> {
    let fd = c_long::from(file.as_raw_fd());
    // SAFETY: it reads within the slice.
    let written = unsafe { syscall(call::WRITE, fd, bytes.as_ptr(), bytes.len()) };
    usize::try_from(written).map_err(|_| std::io::Error::last_os_error())
}

/// The part of `bytes` from the first `byte` on, which is empty if there is none.
pub fn skip_to(byte: u8, bytes: &[u8]) -> &[u8] {
    // SAFETY: it reads within the slice.
    let found = unsafe { memchr(bytes.as_ptr(), byte.into(), bytes.len()) };
    match found.is_null() {
        true => &[],
        false => &bytes[found as usize - bytes.as_ptr() as usize..],
    }
}

pub fn wait_until_writable(file: &File) {
    const POLLOUT: c_int = 4;
    // SAFETY: on a little-endian machine this is one `struct pollfd`.
    unsafe { poll(&mut [file.as_raw_fd(), POLLOUT], 1, -1) };
}

/// Descriptor `fd`, if it is open on the file that `link` leads to.
pub fn borrow_if_linked(fd: RawFd, link: &Link) -> Option<ManuallyDrop<File>> {
    // SAFETY: it is never closed through this, and a closed one only makes `metadata` fail.
    let file = ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
    let metadata = file.metadata().ok()?;
    link.leads_to(&metadata).then_some(file)
}

/// Opens the file that another process holds.
pub fn follow(link: &Link, options: &mut std::fs::OpenOptions) -> Option<File> {
    const O_NOCTTY: c_int = 0o400;
    let metadata = std::fs::metadata(&link.path).ok()?;
    if !link.leads_to(&metadata) {
        return None;
    }
    options.custom_flags(O_NOCTTY).open(&link.path).ok()
}

/// A copy of `fd` that `exec` closes, clear of the numbers that programs count on.
pub fn duplicate(fd: RawFd) -> Option<File> {
    const F_DUPFD_CLOEXEC: c_int = 1030;
    // SAFETY: a new descriptor is ours alone.
    unsafe {
        let copy = os::fcntl(fd, F_DUPFD_CLOEXEC, 100);
        (copy >= 0).then(|| File::from_raw_fd(copy))
    }
}

/// The file that `exec` was given. For a script that is not `/proc/self/exe`.
pub fn executed_file() -> Option<&'static Path> {
    const AT_EXECFN: u64 = 31;
    let name = std::ptr::NonNull::new(getauxval(AT_EXECFN) as *mut c_char)?;
    // SAFETY: the kernel put a C string there, for the life of the process.
    let name = unsafe { CStr::from_ptr(name.as_ptr()) };
    Some(Path::new(OsStr::from_bytes(name.to_bytes())))
}

/// An array of C strings that ends with a null, or null itself.
pub type Strings = *const *const c_char;

pub fn environment() -> Strings {
    // SAFETY: only the pointer is read.
    unsafe { environ.cast_const() }
}

pub fn each(strings: Strings) -> impl Iterator<Item = &'static CStr> {
    // SAFETY: the array is read up to its null, and the strings outlive our use of them.
    let pointers = (0..).map_while(move |at| unsafe { strings.as_ref().map(|_| *strings.add(at)) });
    // SAFETY: as above.
    pointers
        .take_while(|text| !text.is_null())
        .map(|text| unsafe { CStr::from_ptr(text) })
}

pub fn variable(name: &[u8]) -> Option<&'static CStr> {
    let is_named = |one: &&CStr| {
        one.to_bytes()
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with(b"="))
    };
    each(environment())
        .find(is_named)
        .map(|one| &one[name.len() + 1..])
}

pub fn page_bytes() -> usize {
    const AT_PAGESZ: u64 = 6;
    getauxval(AT_PAGESZ)
}

/// How many bytes of this range have their pages already.
pub fn resident_bytes(start: u64, len: u64) -> u64 {
    let (page, mut pages) = (page_bytes(), [0; 4096]);
    let (start, end) = (
        start as usize & !(page - 1),
        start.saturating_add(len) as usize,
    );
    let mut resident = 0;
    for at in (start..end).step_by(page * pages.len()) {
        let part = (end - at).min(page * pages.len());
        // SAFETY: it writes a byte for each page of the part.
        if unsafe { mincore(at, part, pages.as_mut_ptr()) } != 0 {
            break;
        }
        resident += pages[..part.div_ceil(page)]
            .iter()
            .filter(|bits| *bits & 1 == 1)
            .count();
    }
    len.min((resident * page) as u64)
}

pub fn has_sockets() -> bool {
    const AF_INET: c_int = 2;
    const SOCK_STREAM: c_int = 1;
    let fd = socket(AF_INET, SOCK_STREAM, 0);
    // SAFETY: a new descriptor is ours alone.
    fd >= 0 && unsafe { close(fd) } == 0
}

/// Changes a variable that is set already. Not for a signal handler.
///
/// It writes the slot itself, because bash has its own `setenv`, and Go reads
/// only the array that the kernel made.
pub fn replace_variable(name: &str, value: &str) {
    let prefix = format!("{name}=");
    let Ok(entry) = CString::new(format!("{prefix}{value}")) else {
        return;
    };
    // SAFETY: the array holds C strings up to a null, and the new one is never freed.
    unsafe {
        let mut slot = environ;
        while !slot.is_null() && !(*slot).is_null() {
            if CStr::from_ptr(*slot)
                .to_bytes()
                .starts_with(prefix.as_bytes())
            {
                *slot = entry.into_raw();
                return;
            }
            slot = slot.add(1);
        }
    }
}
