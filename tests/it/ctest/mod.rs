//! `gpu-expect run -- ctest`, on projects that the real CMake configures.

use crate::support::*;

mod arguments;
mod cases;
mod oracle;
mod presets;
mod reruns;
mod resources;
mod withholding;

const CASES: &str = "c++ \"$FIXTURES/cmake/cases.cc\" -lgtest -o cases";

/// `script(NAME LINE PROPERTY...)` adds a test that runs a shell line, and the
/// target `cases` is the program of `cases.cc`.
const PREAMBLE: &str = r#"
cmake_minimum_required(VERSION 3.22)
project(Demo NONE)
enable_testing()
include(GoogleTest)
add_executable(cases IMPORTED GLOBAL)
set_target_properties(cases PROPERTIES IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/cases)
function(script name line)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "")
  add_test(NAME ${name} COMMAND sh -c "${line}")
  set_tests_properties(${name} PROPERTIES LABELS script ${given_UNPARSED_ARGUMENTS})
endfunction()
function(discover filter)
  gtest_discover_tests(cases DISCOVERY_MODE PRE_TEST TEST_FILTER ${filter} ${ARGN})
endfunction()
"#;

/// An installation of CMake.
#[derive(Clone, Copy)]
enum Cmake {
    /// Debian's, in CI.
    OnPath,
    /// conda-forge's, in CI.
    Newest,
}

impl Cmake {
    fn program(self, name: &str) -> String {
        match self {
            Self::OnPath => name.into(),
            Self::Newest => {
                let prefix = std::env::var("NEWEST_CMAKE_PREFIX");
                let prefix = prefix.expect("NEWEST_CMAKE_PREFIX names where CMake is installed");
                format!("{prefix}/bin/{name}")
            }
        }
    }

    /// Configures the project in `build`. `tests` follow the preamble.
    fn configure(self, project: &Project, tests: &str) {
        project.write("CMakeLists.txt", format!("{PREAMBLE}{tests}\n"));
        let cmake = project.program(self.program("cmake"));
        cmake.with("-S . -B build").exits(0);
    }
}

/// A configured project with this manifest and these tests.
fn project(manifest: &str, tests: &str) -> Project {
    let project = Project::new(manifest).with_compiled(CASES);
    Cmake::OnPath.configure(&project, tests);
    project
}

fn run(project: &Project, arguments: &str) -> Call {
    let line = format!("run -- ctest --test-dir build {arguments}");
    project.command(&line).on("gb10")
}

fn skip(test: &str) -> String {
    entry(test, "unified = 'skip'")
}

/// `suite name=outcome` of each result, in order.
fn outcomes(project: &Project) -> Vec<String> {
    let line = |result: &serde_json::Value| {
        let [suite, name, outcome] = ["suite", "name", "outcome"].map(|key| text(&result[key]));
        format!("{suite} {name}={outcome}")
    };
    let mut lines: Vec<String> = project.records("result").iter().map(line).collect();
    lines.sort();
    lines
}
