//! `gpu-expect run` on Catch2 and doctest programs, and the faults of all three
//! C++ frameworks.

use crate::support::*;

/// Makes a test of each function, for each of these frameworks.
macro_rules! in_each {
    ([$($module:ident: $framework:ident),+] $tests:tt) => {
        $(in_each!(@one $module $framework $tests);)+
    };
    (@one $module:ident $framework:ident {$($test:ident),+ $(,)?}) => {
        mod $module {$(
            #[test]
            #[ignore = "needs GoogleTest, Catch2 2 and 3, doctest and Open MPI"]
            fn $test() {
                super::$test(crate::cpp::Framework::$framework);
            }
        )+}
    };
}

mod ctest;
mod faults;
mod results;
mod selection;

#[derive(Clone, Copy, PartialEq)]
enum Framework {
    Gtest,
    Catch2,
    Catch3,
    Doctest,
}

impl Framework {
    /// A project with this framework's suite as `./suite`.
    fn project(self, manifest: &str) -> Project {
        const CATCH: &str = "\"$FIXTURES/cpp/catch2.cc\" \"$FIXTURES/cpp/catch2_main.cc\"";
        let words = match self {
            Self::Gtest => "\"$FIXTURES/cpp/gtest.cc\" -lgtest -lgtest_main".into(),
            Self::Catch2 => format!("{CATCH} -s"),
            Self::Catch3 => {
                let prefix = std::env::var("CATCH2_3_PREFIX");
                let prefix = prefix.expect("CATCH2_3_PREFIX names where Catch2 3 is installed");
                format!(
                    "-DTHREE -I'{prefix}/include' {CATCH} -s \
                     -L'{prefix}/lib' -Wl,-rpath,'{prefix}/lib' -lCatch2"
                )
            }
            Self::Doctest => "\"$FIXTURES/cpp/doctest.cc\" -s".into(),
        };
        Project::new(manifest).with_compiled(&format!("c++ -std=c++17 {words} -ldl -o suite"))
    }

    /// The argument that selects the tests that match any of these patterns.
    fn filter(self, patterns: &[&str]) -> String {
        match self {
            Self::Gtest => format!("--gtest_filter={}", patterns.join(":")),
            Self::Catch2 | Self::Catch3 => patterns.join(","),
            Self::Doctest => format!("-tc={}", patterns.join(",")),
        }
    }

    fn run(self, project: &Project, patterns: &[&str]) -> Call {
        run(project, "").args([self.filter(patterns)])
    }
}

fn run(project: &Project, arguments: &str) -> Call {
    project
        .command(&format!("run -- ./suite {arguments}"))
        .on("gb10")
}

fn message(project: &Project, test: &str) -> String {
    text(&project.result(test)["attempts"][0]["message"])
}
