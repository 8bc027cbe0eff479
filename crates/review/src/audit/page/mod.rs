//! An audit as one page, which needs no network and no other file.
//!
//! `matrix` gathers every result while the audit is made, and keeps their long
//! texts in `texts`. `repository` asks git what the page is about. `data` puts
//! those and the audit into the JSON that the scripts in `web/` draw, always as
//! text nodes. `document` joins it all into one document.

mod data;
mod document;
mod matrix;
mod repository;
mod texts;

pub(super) use matrix::{Matrix, MatrixBuilder};
