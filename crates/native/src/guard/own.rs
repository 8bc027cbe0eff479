//! The calls that the guard makes to the driver itself, which no hook sees.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Acquire;

thread_local! {
    static IS_IN_DRIVER: Cell<bool> = const { Cell::new(false) };
}

/// A loader passes each call on to the driver, and it must count only once.
pub fn is_nested() -> bool {
    IS_IN_DRIVER.get()
}

/// Makes a call into the driver, during which this thread passes through every hook.
#[inline]
pub fn unobserved(call: impl FnOnce() -> i32) -> i32 {
    let before = IS_IN_DRIVER.replace(true);
    let status = call();
    IS_IN_DRIVER.set(before);
    status
}

/// A function of the driver that the guard calls itself.
pub struct Own {
    pub name: &'static CStr,
    pub address: AtomicUsize,
}

macro_rules! own {
    ($($name:ident($($type:ty),*) = $symbol:literal;)+) => {
        $(
            /// The call's status, or `None` if the driver lacks the function.
            pub fn $name(call: impl FnOnce(extern "C" fn($($type),*) -> i32) -> i32) -> Option<i32> {
                let address = $name::OWN.address.load(Acquire);
                // SAFETY: this is its signature.
                let function = || unsafe { std::mem::transmute::<usize, extern "C" fn($($type),*) -> i32>(address) };
                (address != 0).then(|| unobserved(|| call(function())))
            }

            mod $name {
                use std::sync::atomic::AtomicUsize;
                pub static OWN: crate::own::Own = crate::own::Own { name: $symbol, address: AtomicUsize::new(0) };
            }
        )+

        pub static OWN: &[&Own] = &[$(&$name::OWN),+];
    };
}

own! {
    set_context(usize) = c"cuCtxSetCurrent";
    get_context(*mut usize) = c"cuCtxGetCurrent";
    get_device(*mut i32) = c"cuCtxGetDevice";
    synchronize() = c"cuCtxSynchronize";
    primary_state(i32, *mut u32, *mut i32) = c"cuDevicePrimaryCtxGetState";
    context_of_green(*mut usize, usize) = c"cuCtxFromGreenCtx";
    pointer_attributes(u32, *const i32, *const *mut u64, u64) = c"cuPointerGetAttributes";
    pool_of_device(*mut usize, i32) = c"cuDeviceGetMemPool";
    pool_attribute(usize, i32, *mut u64) = c"cuMemPoolGetAttribute";
}
