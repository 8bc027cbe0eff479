//! Joins the page's markup, styles, scripts and data into one document.

use model::manifest::Manifest;

use super::data::PageData;
use crate::audit::model::Audit;

const STYLES: [&str; 3] = [
    include_str!("web/base.css"),
    include_str!("web/summary.css"),
    include_str!("web/tests.css"),
];

/// Each module follows those that it imports.
const MODULES: [&str; 12] = [
    include_str!("web/data.js"),
    include_str!("web/dom.js"),
    include_str!("web/view.js"),
    include_str!("web/search.js"),
    include_str!("web/result.js"),
    include_str!("web/entries.js"),
    include_str!("web/blockers.js"),
    include_str!("web/summary.js"),
    include_str!("web/detail.js"),
    include_str!("web/keys.js"),
    include_str!("web/table.js"),
    include_str!("web/main.js"),
];

impl Audit {
    /// The page. The audit must have been made with its matrix.
    pub fn to_html(&self, manifest: &Manifest, strict: bool) -> String {
        let data = PageData::new(self, manifest, strict);
        let data = serde_json::to_string(&data).expect("an audit is plain data");
        include_str!("web/index.html")
            .replace("/*STYLE*/", &STYLES.concat())
            .replace("/*SCRIPT*/", &script())
            // With no `<`, nothing in the data can end its element.
            .replace("/*DATA*/", &data.replace('<', "\\u003c"))
    }
}

/// All of the modules as one. They then share a scope, so their imports, each of
/// which is one line, are left out.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|text| text.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
