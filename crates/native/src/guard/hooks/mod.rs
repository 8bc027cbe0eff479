//! The driver functions that the guard stands in front of. Every other call
//! goes straight through.
//!
//! `memory` and `arrays` have those that allocate and free, `context` those that
//! make and destroy contexts and captures, and `work` those that are only looked
//! at for a sticky error.

mod arrays;
mod context;
pub mod define;
mod lookup;
mod memory;
mod work;

pub fn all() -> impl Iterator<Item = &'static define::Hook> {
    let tables = [
        arrays::HOOKS,
        context::HOOKS,
        lookup::HOOKS,
        memory::HOOKS,
        work::HOOKS,
    ];
    tables.into_iter().flatten()
}

pub fn named(name: &[u8]) -> Option<&'static define::Hook> {
    all().find(|hook| hook.name.as_bytes() == name)
}
