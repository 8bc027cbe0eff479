//! Gets in front of the driver's functions, whoever finds them and however.
//!
//! The guard exports none of their names. It changes the driver's own table of
//! symbols instead, as soon as the driver is mapped, so that every lookup ends at a
//! hook: a linked call, anybody's `dlsym`, and a library's under `RTLD_DEEPBIND`.
//! What the loader has bound already is bound again.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::elf::{self, Object};
use crate::hooks::{self, define};
use crate::real::Real;
use crate::{channel, sys};

/// The start-up code of every shared library calls this, if it exists: after the
/// loader has bound the library and all that came with it, and before its
/// constructors. It was meant for `gprof`.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    sys::keeping_errno(|| _ = hook_new_drivers());
}

/// False in a program that has such a function of its own.
pub fn gets_notice() -> bool {
    let mut is_ours = true;
    elf::each_object(|program| {
        is_ours = program
            .exports()
            .all(|export| export.name != c"__gmon_start__");
        false
    });
    is_ours
}

/// A namespace of its own gets a driver of its own, out of our sight.
#[unsafe(no_mangle)]
unsafe extern "C" fn dlmopen(namespace: i64, file: usize, flags: i32) -> usize {
    static REAL: Real = Real::new(c"dlmopen");
    if namespace != 0 {
        channel::cannot_see("it loads a library with dlmopen");
    }
    // SAFETY: this is its signature, and these are the caller's own arguments.
    unsafe {
        let real = REAL.function::<unsafe extern "C" fn(i64, usize, i32) -> usize>();
        real.map_or(0, |real| real(namespace, file, flags))
    }
}

/// Says so if a driver has been loaded without our notice.
pub fn check() {
    if hook_new_drivers() {
        channel::cannot_see("the driver was loaded without the guard's notice");
    }
}

/// Under WSL there are two: `libcuda.so.1` is a loader for `libcuda.so.1.1`.
fn is_driver(object: &Object) -> bool {
    object.names().any(|name| name.starts_with(b"libcuda.so"))
}

/// Whether it found one. It costs one call into the loader if nothing has been loaded since.
fn hook_new_drivers() -> bool {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let mut found = false;
    // The outer visit keeps other threads out until all is done.
    elf::each_object(|first| {
        if LOADS.swap(first.loads, Relaxed) != first.loads {
            let mut drivers = 0;
            elf::each_object(|object| {
                if is_driver(object) {
                    drivers += 1;
                    found |= hook(object, drivers == 1);
                }
                true
            });
        }
        false
    });
    found
}

/// False if it is hooked already.
fn hook(driver: &Object, is_first: bool) -> bool {
    let hooked = || {
        driver
            .exports()
            .filter_map(|one| Some((hooks::named(one.name.to_bytes())?, one)))
    };
    if !hooked()
        .next()
        .is_some_and(|(_, export)| driver.holds(export.address))
    {
        return false;
    }
    if is_first {
        // Any earlier one has been unloaded.
        hooks::all().for_each(define::Hook::forget);
        for own in crate::own::OWN {
            let export = driver.exports().find(|export| export.name == own.name);
            own.address
                .store(export.map_or(0, |export| export.address), Release);
        }
    }
    let mut is_done = true;
    for (hook, export) in hooked() {
        is_done &= driver.redirect(&export, hook.in_front_of(export.address));
    }
    elf::each_object(|client| {
        let bindings = client.bindings().filter(|(_, word)| driver.holds(*word));
        for (address, word) in bindings.filter(|_| !is_driver(client)) {
            if let Some(ours) = hooks::all().find_map(|hook| hook.standing_before(word)) {
                is_done &= client.write(address, ours);
            }
        }
        true
    });
    if !is_done {
        channel::cannot_see("this system forbids changing the driver's table of symbols");
    }
    true
}
