//! Finds the driver's functions, and keeps a context current as the runtime does.

use std::ffi::{c_char, c_int};
use std::sync::{Mutex, OnceLock};

use crate::status::{NO_DEVICE, Status};

const RTLD_NOW: c_int = 2;
const RTLD_NOLOAD: c_int = 4;

/// Arguments that a function does not take stay unread in their registers.
type Any = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> i32;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> usize;
    fn dlsym(library: usize, name: *const c_char) -> Option<Any>;
}

pub struct Function {
    /// It ends in a NUL.
    name: &'static str,
    address: OnceLock<Option<Any>>,
}

impl Function {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            address: OnceLock::new(),
        }
    }

    /// # Safety
    /// The arguments are as `cuda.h` demands.
    pub unsafe fn call(&self, arguments: &[usize]) -> Status {
        let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
        // SAFETY: both names end in a NUL, and the caller vouches for the rest.
        let status = unsafe {
            let find = || {
                dlsym(
                    dlopen(c"libcuda.so.1".as_ptr(), RTLD_NOW),
                    self.name.as_ptr().cast(),
                )
            };
            let function = self.address.get_or_init(find).ok_or(NO_DEVICE)?;
            function(at(0), at(1), at(2), at(3), at(4), at(5))
        };
        if status == 0 { Ok(()) } else { Err(status) }
    }
}

/// Whether the program links version 13, in which some calls have other arguments.
pub fn is_13() -> bool {
    // SAFETY: this loads nothing.
    unsafe { dlopen(c"libcudart.so.13".as_ptr(), RTLD_NOW | RTLD_NOLOAD) != 0 }
}

pub fn any_time() -> Status {
    Ok(())
}

pub fn after_init() -> Status {
    // SAFETY: it takes flags.
    unsafe { cu!(cuInit(0)) }
}

/// A thread that has no context gets the first card's.
pub fn in_context() -> Status {
    after_init()?;
    let mut context = 0_usize;
    // SAFETY: it writes one handle.
    unsafe { cu!(cuCtxGetCurrent(&raw mut context))? };
    if context == 0 { set_device(0) } else { Ok(()) }
}

/// Makes the card's primary context current. The runtime retains each once.
pub fn set_device(device: i32) -> Status {
    static RETAINED: Mutex<Vec<(i32, usize)>> = Mutex::new(Vec::new());
    let mut retained = RETAINED
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let known = retained.iter().find(|(card, _)| *card == device);
    let mut context = known.map_or(0, |(_, context)| *context);
    // SAFETY: the first call writes one handle, and the second takes it.
    unsafe {
        if context == 0 {
            cu!(cuDevicePrimaryCtxRetain(&raw mut context, device))?;
            retained.push((device, context));
        }
        cu!(cuCtxSetCurrent(context))
    }
}

/// The current card. Asking makes no context.
pub fn device() -> Status<i32> {
    let (mut context, mut device) = (0_usize, 0_i32);
    // SAFETY: each writes one value.
    unsafe {
        cu!(cuCtxGetCurrent(&raw mut context))?;
        if context != 0 {
            cu!(cuCtxGetDevice(&raw mut device))?;
        }
    }
    Ok(device)
}
