//! `scripts/check-imports`, which CI runs on every crate, finds what it should.

use crate::support::*;

/// Checks a crate whose folder `schedule` re-exports an item from each of its two
/// files. The arguments are the code of those, and of the module `other`.
#[track_caller]
fn check(a: &str, b: &str, other: &str, exit: i32) -> Ran {
    let project = Project::new("");
    project.write("src/lib.rs", "mod schedule; mod other;");
    project.write("src/schedule/mod.rs", "mod a; mod b; pub use {a::A, b::B};");
    project.write("src/schedule/a.rs", a);
    project.write("src/schedule/b.rs", b);
    project.write("src/other.rs", other);
    let script = format!("{ROOT}/scripts/check-imports");
    project.program(script).with(".").exits(exit)
}

#[test]
#[ignore = "needs Python"]
fn a_circle_of_files_is_found_through_re_exports() {
    check("use super::B;", "fn f(_: crate::schedule::A) {}", "", 1)
        .says("schedule/a.rs -> src/schedule/b.rs")
        .says("schedule/b.rs -> src/schedule/a.rs");
}

#[test]
#[ignore = "needs Python"]
fn a_circle_of_top_level_modules_is_found() {
    check(
        "use crate::other::X;",
        "",
        "use crate::schedule::{self, B};",
        1,
    )
    .says("other -> schedule")
    .lacks("files import");
}

#[test]
#[ignore = "needs Python"]
fn tests_comments_and_strings_import_nothing() {
    let b = "// use super::A;
        const S: &str = \"super::A\";
        #[cfg(test)] mod tests { use crate::schedule::A; fn gtest() {} }";
    check("use super::B;", b, "use crate::schedule::A;", 0);
}

#[test]
#[ignore = "needs Python"]
fn the_runner_may_name_no_framework() {
    check("fn is_gtest() {}", "", "", 1).says("schedule/a.rs names the framework `gtest`");
}
