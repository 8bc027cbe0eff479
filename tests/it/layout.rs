//! `scripts/check-imports`, which CI runs on `src/`, finds what it should.

use crate::support::*;

/// Checks a crate whose folder `run` re-exports an item from each of its two
/// files. The arguments are the code of those, and of the module `other`.
#[track_caller]
fn check(a: &str, b: &str, other: &str, exit: i32) -> Ran {
    let project = Project::new("");
    project.write("src/lib.rs", "mod run; mod other;");
    project.write("src/run/mod.rs", "mod a; mod b; pub use {a::A, b::B};");
    project.write("src/run/a.rs", a);
    project.write("src/run/b.rs", b);
    project.write("src/other.rs", other);
    let script = format!("{ROOT}/scripts/check-imports");
    project.program(script).with("src").exits(exit)
}

#[test]
#[ignore = "needs Python"]
fn a_circle_of_files_is_found_through_re_exports() {
    check("use super::B;", "fn f(_: crate::run::A) {}", "", 1)
        .says("run/a.rs -> run/b.rs")
        .says("run/b.rs -> run/a.rs");
}

#[test]
#[ignore = "needs Python"]
fn a_circle_of_top_level_modules_is_found() {
    check("use crate::other::X;", "", "use crate::run::{self, B};", 1)
        .says("other -> run")
        .lacks("files import");
}

#[test]
#[ignore = "needs Python"]
fn tests_comments_and_strings_import_nothing() {
    let b = "// use super::A;
        const S: &str = \"super::A\";
        #[cfg(test)] mod tests { use crate::run::A; fn gtest() {} }";
    check("use super::B;", b, "use crate::run::A;", 0);
}

#[test]
#[ignore = "needs Python"]
fn the_runner_may_name_no_framework() {
    check("fn is_gtest() {}", "", "", 1).says("run/a.rs names the framework `gtest`");
}
