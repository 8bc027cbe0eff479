//! An audit as one self-contained page. Its script draws the audit's JSON, always as text nodes.

use super::model::Audit;

impl Audit {
    pub(crate) fn to_html(&self) -> String {
        // With no `<`, nothing in the data can end its element.
        let data = serde_json::to_string(self)
            .expect("an audit is plain data")
            .replace('<', "\\u003c");
        let page = include_str!("page.html")
            .replace("/*STYLE*/", include_str!("page.css"))
            .replace("/*SCRIPT*/", include_str!("page.js"));
        page.replacen("/*DATA*/", &data, 1)
    }
}
