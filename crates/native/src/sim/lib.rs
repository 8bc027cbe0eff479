//! The simulator: a `libcuda.so` that models a device's memory and runs no kernels.
//!
//! Every stream is synchronous. A call that is not modelled is a `gap`.
//!
//! `api/` holds the entry points. Each works on the one `state::Sim`, whose
//! `memory` lists the allocations that `model` has admitted.
#![cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

#[expect(dead_code, reason = "the runner uses the rest")]
#[path = "../codes.rs"]
mod codes;
#[expect(dead_code, reason = "the runner uses the other half")]
mod config;
#[expect(dead_code, reason = "the guard uses the rest")]
#[path = "../os.rs"]
mod os;

/// Defines driver entry points, and lists them in `EXPORTS` for `cuGetProcAddress`.
///
/// `via` names the function of `state` that checks the call's preconditions and takes the lock.
/// Names after `|` are further symbols for the same function.
macro_rules! api {
    (
        via $enter:ident as $sim:ident;
        $(fn $name:ident $(| $alias:ident)* ($($params:tt)*) $body:block)*
    ) => {
        $(api!(@define $enter $sim ($($params)*) $body $name $($alias)*);)*
        pub const EXPORTS: &[(&str, *const ())] = &[$(
            (stringify!($name), $name as *const ()),
            $((stringify!($alias), $alias as *const ()),)*
        )*];
    };
    (@define $enter:ident $sim:ident $params:tt $body:block $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_variables, unused_unsafe, reason = "entry points share one shape")]
        unsafe extern "C" fn $name $params -> i32 {
            // SAFETY: the caller passes pointers that are valid as `cuda.h` demands.
            crate::state::$enter(|$sim| unsafe { $body })
        }
    )*};
}

mod api {
    pub mod alloc;
    pub mod copy;
    pub mod device;
    pub mod loader;
    pub mod pointer;
    pub mod pool;
    pub mod stream;
    pub mod unmodelled;
    pub mod wait;
}
mod attribute;
mod gap;
mod memory;
mod model;
mod state;
mod status;
