//! What the review commands have in common.

use crate::error::Result;
use crate::manifest::Manifest;
use crate::options::ManifestOption;
use crate::review::Page;

impl ManifestOption {
    pub(super) fn load(&self) -> Result<Manifest> {
        Manifest::load(self.manifest.as_deref())
    }
}

/// The text that `write` puts on a new page.
pub(super) fn page(markdown: bool, write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(markdown);
    write(&mut page);
    page.text
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}
