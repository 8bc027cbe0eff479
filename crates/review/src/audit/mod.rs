//! `audit`: may we cut this release?
//!
//! `findings` goes through the results that stand, as `review::runs` picks them
//! for each device. Each goes to `evidence`, which says what it shows of an
//! entry. `problems` and `caveats` find what else blocks the cut. The answer is
//! the `model`, which is printed as JSON, put in words by `view`, or drawn by
//! `page`, which also gathers every result on the way.

mod caveats;
mod evidence;
mod findings;
mod model;
mod page;
mod problems;
mod trials;
mod view;

pub use findings::audit;
pub use model::{Audit, Question};
