//! Reports of many nights, machines and commits, as `audit`, `update` and
//! `history` read them. `made_up` writes them, so that any date can be tested.

mod devices;
mod history;
mod made_up;
mod model;
mod names;
mod order;
mod since;
mod unstarted;
mod update;
