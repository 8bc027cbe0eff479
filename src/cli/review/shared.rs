//! What the review commands have in common.

use review::Page;

/// The text that `write` puts on a new page.
pub(super) fn page(markdown: bool, write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(markdown);
    write(&mut page);
    page.text
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}
