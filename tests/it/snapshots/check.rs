//! `gpu-expect check`, with each format, whole and cut off.

use super::Transcript;
use crate::support::*;

/// Checks a file of `fixtures/results`, up to the first `cut` if there is one.
fn snapshot(test: &str, file: &str, cut: Option<&str>) {
    let whole = std::fs::read_to_string(fixture(&format!("results/{file}"))).unwrap();
    let length = cut.map_or(whole.len(), |cut| whole.find(cut).unwrap());
    let project = Project::new("");
    project.write(file, &whole[..length]);
    Transcript::new(&project)
        .judging(project.command(&format!("check --device gb10 {file}")))
        .matches(&format!("check_{test}"));
}

macro_rules! snapshots {
    ($($test:ident: $file:literal, $cut:expr;)*) => {
        $(#[test]
        fn $test() {
            snapshot(stringify!($test), $file, $cut);
        })*
    };
}

snapshots! {
    cargo: "cargo.log", None;
    cargo_abort: "cargo-abort.log", None;
    cargo_cut: "cargo.log", Some("test same_name");
    cargo_quiet: "cargo-quiet.log", None;
    ctest_log: "ctest.log", None;
    ctest_log_cut: "ctest.log", Some("3/4 Test");
    ctest_of_gtest: "ctest-nine.log", None;
    ctest_xml: "ctest.xml", None;
    go: "go.jsonl", None;
    go_cut: "go.jsonl", Some("sums differ");
    go_panic: "go-panic.jsonl", None;
    gtest_log: "gtest.log", None;
    gtest_log_cut: "gtest.log", Some("[       OK ] Nine.Fourth");
    gtest_xml: "gtest.xml", None;
    gtest_xml_cut: "gtest.xml", Some("name=\"Skips");
    libtest_json: "libtest.jsonl", None;
    libtest_json_cut: "libtest.jsonl", Some("\"passed\"");
    nextest: "nextest.xml", None;
    pytest: "pytest.xml", None;
    empty: "cargo.log", Some("");
}
