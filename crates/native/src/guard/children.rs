//! Keeps a child guarded that is started with an environment of its own.
//!
//! It may run after `vfork`, so it takes no heap.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::OnceLock;

use crate::config::{self, SEPARATOR};
use crate::sys::{self, Strings};

/// An environment of more variables goes as it is. Linux takes about as many.
const MOST_VARIABLES: usize = 2048;
/// The room for the lists that must be lengthened.
const LIST_BYTES: usize = 16 << 10;

/// What a child must have.
struct Legacy {
    /// Whole variables, as `NAME=VALUE`.
    variables: Vec<CString>,
    /// Items of lists such as `LD_PRELOAD`, as `NAME=ITEM`.
    items: Vec<CString>,
}

static LEGACY: OnceLock<Legacy> = OnceLock::new();

/// Notes what this process was given, before it can change that.
pub fn load() {
    let ours = sys::each(sys::environment()).filter(|one| {
        config::PREFIXES
            .iter()
            .any(|prefix| one.to_bytes().starts_with(prefix.as_bytes()))
    });
    let lists = std::env::var(config::LISTS).unwrap_or_default();
    let items = lists.split_terminator(SEPARATOR);
    let _ = LEGACY.set(Legacy {
        variables: ours.map(CString::from).collect(),
        items: items.filter_map(|item| CString::new(item).ok()).collect(),
    });
}

/// `NAME=` and the value.
fn split(variable: &CStr) -> (&[u8], &[u8]) {
    let bytes = variable.to_bytes();
    let equals = bytes.iter().position(|byte| *byte == b'=');
    bytes.split_at(equals.map_or(0, |at| at + 1))
}

/// Calls `start` with the environment, and what it lacks of the legacy.
fn completed(given: Strings, start: impl FnOnce(Strings) -> c_int) -> c_int {
    let Some(legacy) = LEGACY.get() else {
        return start(given);
    };
    let mut len = sys::each(given).count();
    if len + legacy.variables.len() + legacy.items.len() >= MOST_VARIABLES {
        return start(given);
    }
    let mut all = [std::ptr::null::<c_char>(); MOST_VARIABLES];
    for (slot, variable) in all.iter_mut().zip(sys::each(given)) {
        *slot = variable.as_ptr();
    }
    let mut text = [0; LIST_BYTES];
    let mut room = &mut text[..];
    let lists = legacy.items.iter().map(|item| (item, true));
    for (ours, is_list) in legacy.variables.iter().map(|one| (one, false)).chain(lists) {
        let (name, item) = split(ours);
        let mut known = sys::each(all.as_ptr()).enumerate();
        let Some((at, theirs)) = known.find(|(_, theirs)| split(theirs).0 == name) else {
            (all[len], len) = (ours.as_ptr(), len + 1);
            continue;
        };
        let separator = [config::separator_of(name)];
        let has_it = split(theirs)
            .1
            .split(|byte| *byte == separator[0])
            .any(|one| one == item);
        let parts = [theirs.to_bytes(), &separator, item, b"\0"];
        if is_list
            && !has_it
            && let Some(joined) = room.split_off_mut(..parts.iter().map(|part| part.len()).sum())
        {
            joined
                .iter_mut()
                .zip(parts.into_iter().flatten())
                .for_each(|(to, from)| *to = *from);
            all[at] = joined.as_ptr().cast();
        }
    }
    start(all.as_ptr())
}

/// Defines functions whose last parameter is an environment.
macro_rules! completing {
    ($(fn $name:ident($($arg:ident: $type:ty),*);)+) => {
        $(
            mod $name {
                use crate::real::{Real, c_name};
                pub static REAL: Real = Real::new(c_name(concat!(stringify!($name), "\0")));
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($arg: $type,)* environment: Strings) -> c_int {
                type Function = unsafe extern "C" fn($($type,)* Strings) -> c_int;
                // SAFETY: the C library's function has this signature.
                let Some(real) = (unsafe { $name::REAL.function::<Function>() }) else {
                    std::process::abort()
                };
                // SAFETY: these are the caller's own arguments, and a whole environment.
                completed(environment, |environment| unsafe { real($($arg,)* environment) })
            }
        )+

        /// Looking a function up is not safe after `vfork`, so it is done early.
        pub fn find_real_functions() {
            $($name::REAL.address();)+
        }
    };
}

completing! {
    fn execve(path: usize, arguments: usize);
    fn execvpe(file: usize, arguments: usize);
    fn fexecve(fd: c_int, arguments: usize);
    fn posix_spawn(pid: usize, path: usize, actions: usize, attributes: usize, arguments: usize);
    fn posix_spawnp(pid: usize, file: usize, actions: usize, attributes: usize, arguments: usize);
}

/// `env -i` clears its own environment, and then calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn execvp(file: usize, arguments: usize) -> c_int {
    // SAFETY: that is how the C library defines it.
    unsafe { execvpe(file, arguments, sys::environment()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execv(path: usize, arguments: usize) -> c_int {
    // SAFETY: as above.
    unsafe { execve(path, arguments, sys::environment()) }
}
