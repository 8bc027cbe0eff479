//! What every hook has in common.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::channel;

/// How many addresses one function may have: a loader and the driver behind it
/// each export one, and each may give another through `cuGetProcAddress`.
pub const COPIES: usize = 4;

/// One function of the driver, with a copy of our hook for each of its addresses.
pub struct Hook {
    pub name: &'static str,
    pub real: &'static [AtomicUsize; COPIES],
    pub ours: [*const (); COPIES],
}

impl Hook {
    /// The address to hand out in the place of `found`.
    pub fn in_front_of(&self, found: usize) -> usize {
        if found == 0 || self.ours.contains(&(found as *const ())) {
            return found;
        }
        for (real, ours) in self.real.iter().zip(self.ours) {
            let taken = real.compare_exchange(0, found, AcqRel, Acquire);
            if taken.is_ok() || taken == Err(found) {
                return ours as usize;
            }
        }
        channel::cannot_see("a function of the driver has too many addresses");
        found
    }

    pub fn standing_before(&self, address: usize) -> Option<usize> {
        let mut copies = self.real.iter().zip(self.ours);
        copies.find_map(|(real, ours)| (real.load(Acquire) == address).then_some(ours as usize))
    }

    pub fn forget(&self) {
        self.real.iter().for_each(|real| real.store(0, Release));
    }
}

/// Defines hooks, and lists them in `HOOKS`.
///
/// In a body, `call()` makes the real call with the same arguments and looks at
/// its status for a fault. `name` is the function's name. Names after `|` are
/// further functions with the same parameters.
macro_rules! hooks {
    ($call:ident, $name:ident; $(fn $($symbol:ident)|+ ($($params:tt)*) $body:block)*) => {
        $(hooks!(@each $call $name ($($params)*) $body $($symbol)+);)*

        pub const HOOKS: &[crate::hooks::define::Hook] = &[$($(
            crate::hooks::define::Hook {
                name: stringify!($symbol),
                real: &$symbol::REAL,
                ours: [
                    $symbol::<0> as *const (),
                    $symbol::<1> as *const (),
                    $symbol::<2> as *const (),
                    $symbol::<3> as *const (),
                ],
            },
        )+)*];
    };
    (@each $call:ident $name:ident $params:tt $body:block $($symbol:ident)+) => {
        $(hooks!(@define $call $name $symbol $params $body);)+
    };
    (@define $call:ident $name:ident $symbol:ident ($($arg:ident: $type:ty),*) $body:block) => {
        mod $symbol {
            use std::sync::atomic::AtomicUsize;
            use crate::hooks::define::COPIES;
            pub static REAL: [AtomicUsize; COPIES] = [const { AtomicUsize::new(0) }; COPIES];
        }

        unsafe extern "C" fn $symbol<const COPY: usize>($($arg: $type),*) -> i32 {
            /// The copies share all but their first lines.
            #[inline(never)]
            #[allow(unused_variables, clippy::too_many_arguments, reason = "hooks share one shape")]
            unsafe fn hook(real: usize, $($arg: $type),*) -> i32 {
                use crate::own::{is_nested, unobserved};
                let $name = stringify!($symbol);
                // SAFETY: the real function has this signature and gets the caller's own
                // arguments. Bodies read out-parameters only after it has filled them.
                unsafe {
                    type Function = unsafe extern "C" fn($($type),*) -> i32;
                    let real = std::mem::transmute::<usize, Function>(real);
                    if is_nested() {
                        return real($($arg),*);
                    }
                    let $call = || crate::faults::note(unobserved(|| real($($arg),*)));
                    $body
                }
            }
            let real = $symbol::REAL[COPY].load(std::sync::atomic::Ordering::Acquire);
            // SAFETY: this copy is handed out only once it has a real function.
            unsafe { hook(real, $($arg),*) }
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
