//! What users see, pinned whole: the console, the report, JUnit and the exit code.
//!
//! The snapshots are in `saved/`. To change them on purpose, run the tests with
//! `INSTA_UPDATE=always`, and read the difference in git.

mod check;
mod harness;
mod review;
mod run;

use std::path::Path;

use crate::support::*;

/// What differs from run to run or from host to host, and what replaces it.
const MASKS: &[(&str, &str)] = &[
    (r"finished in [\d.]+s", "finished in [TIME]"),
    (r#"\btime="[\d.]+""#, r#"time="[TIME]""#),
    (r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)", "[DATE]"),
    (r#""(started_us|duration_us)":\d+"#, r#""$1":[TIME]"#),
    (r#"hostname="[^"]*""#, r#"hostname="[HOST]""#),
    (r"--until \d{4}-\d\d-\d\d", "--until [DATE]"),
    (r"PYTHONHASHSEED=\d+", "PYTHONHASHSEED=[SEED]"),
    (r"GPU-[0-9a-f-]{36}", "[UUID]"),
    (r"\b[0-9a-f]{40}\b", "[COMMIT]"),
    // A thread's id, as a panic shows it.
    (r" \(\d+\) panicked", " panicked"),
    (r"\.rs:\d+:\d+", ".rs:[LINE]"),
    (r"\.cc:\d+", ".cc:[LINE]"),
    // The hash in the name of a program that Cargo built.
    (r"-[0-9a-f]{16}\b", "-[HASH]"),
    // The facts of the simulated machine, which the tests of `probe` cover.
    (r#""attributes":\{[^}]*\}"#, r#""attributes":[ATTRIBUTES]"#),
];

/// Everything that some calls in one project printed and wrote.
struct Transcript<'a> {
    project: &'a Project,
    text: String,
}

impl<'a> Transcript<'a> {
    fn new(project: &'a Project) -> Self {
        Self {
            project,
            text: String::new(),
        }
    }

    fn section(&mut self, title: &str, body: &str) {
        if !body.is_empty() {
            self.text += &format!("=== {title}\n{body}\n");
        }
    }

    /// Runs the call, and adds its exit code and both streams.
    fn call(mut self, call: Call) -> Self {
        // The project lies inside our own checkout, whose commit is not its own.
        let ran = call
            .env("GIT_CEILING_DIRECTORIES", env!("CARGO_TARGET_TMPDIR"))
            .ran();
        self.section("exit code", &ran.code.unwrap().to_string());
        self.section("standard output", &ran.out);
        self.section("standard error", &ran.all[ran.out.len()..]);
        self
    }

    /// Runs `gpu-expect` with these arguments.
    fn command(mut self, line: &str) -> Self {
        self.section("command", &format!("gpu-expect {line}"));
        let call = self.project.command(line);
        self.call(call)
    }

    /// Runs a call that judges tests, and adds its report and JUnit file too.
    fn judging(self, call: Call) -> Self {
        self.call(call.env("GPU_EXPECT_JUNIT", "junit.xml"))
            .file("report.jsonl")
            .file("junit.xml")
    }

    fn file(mut self, name: &str) -> Self {
        self.section(name, &self.project.read(name));
        self
    }

    #[track_caller]
    fn matches(self, snapshot: &str) {
        let mut text = self.text;
        let folder = self.project.path("");
        for (path, mask) in [
            (folder.components().as_path(), "[PROJECT]"),
            (built("mock"), "[MOCK]"),
            (Path::new(ROOT), "[ROOT]"),
        ] {
            text = text.replace(path.to_str().unwrap(), mask);
        }
        insta::with_settings!({
            filters => MASKS.to_vec(),
            snapshot_path => "saved",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(snapshot, text);
        });
    }
}
