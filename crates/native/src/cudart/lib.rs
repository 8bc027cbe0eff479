//! The simulated CUDA runtime: its documented calls for devices, memory, pools, streams,
//! events and errors.
//!
//! It is preloaded, and its names have no versions, so they take the calls of a program that
//! links `libcudart` 12 or 13. It calls the simulated driver as any client would, so the guard
//! sees all that it does. The two APIs number their errors, attributes and flags alike.
#![cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

/// Calls the driver's function of this name. Each argument is an integer or a pointer.
macro_rules! cu {
    ($name:ident($($argument:expr),*)) => {{
        static FUNCTION: crate::driver::Function = crate::driver::Function::new(concat!(stringify!($name), "\0"));
        FUNCTION.call(&[$($argument as usize),*])
    }};
}

/// Defines entry points, whose errors `cudaGetLastError` then gives.
///
/// `via` names the function of `driver` that sets up what the calls need. Names after `|` are
/// further symbols for the same function, as for per-thread default streams.
macro_rules! api {
    (via $enter:ident; $(fn $name:ident $(| $alias:ident)* ($($params:tt)*) $body:block)*) => {
        $(api!(@define $enter ($($params)*) $body $name $($alias)*);)*
    };
    (@define $enter:ident $params:tt $body:block $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, clippy::redundant_closure_call, reason = "entry points share one shape")]
        unsafe extern "C" fn $name $params -> i32 {
            // SAFETY: the caller passes pointers that are valid as `cuda_runtime_api.h` demands.
            crate::errors::remember(crate::driver::$enter().and_then(|()| unsafe { $body }))
        }
    )*};
}

/// Defines entry points that take the same arguments as a function of the driver.
macro_rules! forward {
    (via $enter:ident; $($($name:ident)|+ => $driver:ident;)*) => {$(
        api!(@define $enter (a: usize, b: usize, c: usize, d: usize, e: usize) { cu!($driver(a, b, c, d, e)) } $($name)*);
    )*};
}

#[expect(dead_code, reason = "the runner uses the rest")]
#[path = "../codes.rs"]
mod codes;
mod device;
mod driver;
mod errors;
mod kernels;
mod memory;
#[expect(dead_code, reason = "the simulated driver uses the rest")]
#[path = "../sim/status.rs"]
mod status;
mod stream;
