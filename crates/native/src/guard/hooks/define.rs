//! What every hook has in common.

pub const NOT_INITIALIZED: i32 = 3;

/// Defines hooks, and lists them in `HOOKS`.
///
/// In a body, `call()` makes the real call with the same arguments and looks at
/// its status for a fault. `name` is the function's name. Names after `|` are
/// further functions with the same parameters.
macro_rules! hooks {
    ($call:ident, $name:ident; $(fn $($symbol:ident)|+ ($($params:tt)*) $body:block)*) => {
        $(hooks!(@each $call $name ($($params)*) $body $($symbol)+);)*
        pub const HOOKS: &[crate::real::Hook] = &[$($(
            crate::real::Hook { real: &$symbol::REAL, ours: $symbol as *const () },
        )+)*];
    };
    (@each $call:ident $name:ident $params:tt $body:block $($symbol:ident)+) => {
        $(hooks!(@define $call $name $symbol $params $body);)+
    };
    (@define $call:ident $name:ident $symbol:ident ($($arg:ident: $type:ty),*) $body:block) => {
        mod $symbol {
            use crate::real::{Real, c_name};
            pub static REAL: Real = Real::new(c_name(concat!(stringify!($symbol), "\0")));
        }

        #[unsafe(no_mangle)]
        #[allow(unused_variables, reason = "hooks share one shape")]
        unsafe extern "C" fn $symbol($($arg: $type),*) -> i32 {
            type Function = unsafe extern "C" fn($($type),*) -> i32;
            let Some(real) = $symbol::REAL.address() else {
                return crate::hooks::define::NOT_INITIALIZED;
            };
            let $name = stringify!($symbol);
            // SAFETY: the real function has this signature and gets the caller's own
            // arguments. Bodies read out-parameters only after it has filled them.
            unsafe {
                let real = std::mem::transmute::<usize, Function>(real);
                let $call = || crate::faults::note(real($($arg),*));
                $body
            }
        }
    };
}

pub(crate) use hooks;

pub fn on_success(status: i32, then: impl FnOnce()) -> i32 {
    if status == 0 {
        then();
    }
    status
}
