//! Takes the keys from the manifest's schema, so that a new one cannot escape `diff`.

use model::manifest::Manifest;

use super::base::Base;
use super::diff;

/// Each key takes at least two of these.
const VALUES: [&str; 20] = [
    "true",
    "false",
    "2",
    "3",
    "'2GiB'",
    "'4GiB'",
    "'2s'",
    "'3s'",
    "'skip'",
    "'run'",
    "'linux'",
    "'wsl'",
    "'x86_64'",
    "'aarch64'",
    "{ a = 2 }",
    "{ a = 3 }",
    "'memcheck'",
    "'valgrind'",
    "{ gpus = '= 2' }",
    "{ gpus = '= 3' }",
];

/// Where each table is in the schema, and the text that opens it in a manifest.
const TABLES: [(&str, &str); 3] = [
    ("/properties/run", "[run]"),
    ("/properties/needs/items", "[[needs]]\ntest = 't'"),
    (
        "/properties/expect/items/properties/when",
        "[[expect]]\ntest = 't'\nall = 'fail'\nreason = 'r'\n[expect.when]",
    ),
];

/// A manifest that sets one key of a table. `None` if the key refuses the value.
fn manifest(table: &str, key: &str, value: &str) -> Option<Manifest> {
    let text = format!("version = 1\nlabels = ['linux', 'wsl']\n{table}\n{key} = {value}");
    Manifest::parse("m.toml".as_ref(), &text).ok()
}

#[test]
fn a_change_to_any_key_of_run_needs_or_when_gives_a_row() {
    let schema = Manifest::schema();
    for (pointer, table) in TABLES {
        let keys = schema.pointer(pointer).unwrap()["properties"].as_object();
        for key in keys.unwrap().keys().filter(|key| *key != "test") {
            // These two only say where the others hold.
            let table = match (key.as_str(), table.starts_with("[[needs]]")) {
                ("suite" | "when", true) => &format!("{table}\ngpus = 2"),
                _ => table,
            };
            let mut valid = VALUES
                .iter()
                .filter_map(|value| manifest(table, key, value));
            let (Some(before), Some(after)) = (valid.next(), valid.next()) else {
                panic!("add two values for `{key}` to VALUES");
            };
            let base = Base {
                revision: "HEAD".into(),
                manifest: before,
                note: None,
            };
            let changes = diff(base, &after, &[]).unwrap().changes;
            assert!(!changes.is_empty(), "no row for:\n{}", after.source.text);
        }
    }
}
