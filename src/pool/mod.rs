//! Which cards a test gets. [`Pool`] is pure; [`Locks`] makes its leases hold between runs.

mod fit;
mod locks;

pub(crate) use fit::{Card, CardSet, Lease, Pool, Request};
pub(crate) use locks::{Held, Locks};
