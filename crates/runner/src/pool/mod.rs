//! Which cards a test gets.
//!
//! A [`Pool`] fits a [`Request`] to its [`Card`]s, and gives a [`Lease`]. That
//! is pure, and knows only of this run. [`Locks`] then makes the lease hold
//! against other runs on the machine, through byte-range locks on files.

mod cards;
mod fit;
mod lock_file;
mod locks;
mod range_lock;

pub use cards::{Card, CardSet};
pub use fit::{Lease, Pool, Request};
pub use locks::{Held, Locks};
