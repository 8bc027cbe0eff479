//! With an empty manifest, a suite does under `run` what it does under its own tool.

mod command_lines;
mod differential;
mod growth;
mod habits;

use crate::support::*;

/// `run -- LINE`, on a simulated H100.
fn run(project: &Project, line: &str) -> Call {
    project.command(&format!("run -- {line}")).on("h100")
}

/// A project with these lines of CTest's, in its own folder.
fn with_ctest(tests: &str) -> Project {
    let project = Project::new("");
    project.write("CTestTestfile.cmake", tests);
    project
}

fn with_pytest(source: &str) -> Project {
    let project = Project::new("");
    project.write("pytest.ini", "[pytest]\n");
    project.write("test_a.py", format!("import os, pytest\n{source}\n"));
    project
}

/// Adds `t`, a GoogleTest program with this source.
fn with_gtest(project: Project, source: &str) -> Project {
    let text = format!("#include <gtest/gtest.h>\n{source}");
    let quoted = shell_words::quote(&text);
    project.with_compiled(&format!(
        "printf '%s\\n' {quoted} | c++ -x c++ - -lgtest_main -lgtest -o t"
    ))
}
