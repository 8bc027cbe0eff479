//! A user's project: a temporary folder with a manifest, and calls made in it.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::builds::{built, compiled};
use super::call::{Call, Ran};
use super::paths::{COMMAND, ROOT, fixture};

/// How the variables begin that must not leak from the surrounding run.
const FOREIGN_VARIABLES: &[&str] = &[
    "GPU_EXPECT_",
    "NEXTEST",
    "GITHUB_",
    "RUST_",
    "CARGO_PKG_",
    "CARGO_TARGET_",
    "CI_",
    "GIT_",
    "CLICOLOR",
];

const FAKE_DRIVER: &str = "mkdir fake && cd fake \
    && cc -shared -fPIC -Wl,-soname,libcuda.so.1 -o libcuda.so.1 \"$FIXTURES/driver.c\" \
    && ln -s libcuda.so.1 libcuda.so";

pub struct Project(tempfile::TempDir);

impl Project {
    /// A project whose manifest has this text after its version line.
    pub fn new(manifest: &str) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"));
        let project = Self(folder.unwrap());
        project.manifest(manifest);
        project
    }

    /// An empty folder. The others lie in our checkout, below its manifest.
    pub fn without_manifest() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A copy of the files that the first release wrote.
    pub fn released() -> Self {
        let project = Self::new("");
        project.shell("cp -R \"$FIXTURES\"/released/* .");
        project
    }

    /// Adds a copy of what the shell line `recipe` makes in an empty folder.
    ///
    /// All tests share one build. The recipe may read `$FIXTURES` and
    /// `$ROOT/include`.
    pub fn with_compiled(self, recipe: &str) -> Self {
        let files = compiled(recipe).join(".");
        let copy = self.program("cp").with("-RP").args([files]);
        copy.with(".").exits(0);
        self
    }

    /// Adds `fake/libcuda.so.1`, which stands in for a real driver.
    pub fn with_fake_driver(self) -> Self {
        self.with_compiled(FAKE_DRIVER)
    }

    /// Adds the fake driver, and what `recipe` makes beside it with `-Lfake`.
    pub fn with_linked(self, recipe: &str) -> Self {
        self.with_compiled(&format!("({FAKE_DRIVER}) && {recipe}"))
    }

    /// Adds `plain`, the libtest suite of `fixtures/plain.rs`.
    pub fn with_libtest(self) -> Self {
        self.with_compiled("rustc --edition 2021 --test \"$FIXTURES/plain.rs\" -o plain")
    }

    /// Adds `nine`, the GoogleTest suite of `fixtures/nine.cc`.
    pub fn with_gtest(self) -> Self {
        self.with_compiled("c++ \"$FIXTURES/nine.cc\" -lgtest -lgtest_main -o nine")
    }

    /// Replaces the manifest. The text follows the version line.
    pub fn manifest(&self, manifest: &str) {
        self.write("expectations.toml", format!("version = 1\n{manifest}"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The text of a file. One that does not exist is empty.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Writes an executable shell script.
    ///
    /// Another process writes it, because a file that any thread of ours has
    /// open for writing cannot be run.
    pub fn script(&self, name: &str, body: &str) {
        let body = shell_words::quote(body);
        let write = format!("printf '#!/bin/sh\\n%s\\n' {body} > {name}");
        self.shell(&format!("{write} && chmod +x {name}"));
    }

    /// Runs a shell line that must succeed. It may use `$FIXTURES` and `$ROOT`.
    pub fn shell(&self, line: &str) -> Ran {
        self.program("sh")
            .args(["-c", line])
            .env("FIXTURES", fixture(""))
            .env("ROOT", ROOT)
            .exits(0)
    }

    /// Commits the manifest, in a repository of the project's own.
    pub fn commit(&self) {
        self.shell(
            "git init -q . && git add expectations.toml && \
             git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
             commit -q --allow-empty -m change",
        );
    }

    /// A call of any program. Nothing of the surrounding run reaches it, and
    /// it finds no real GPU.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Call {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if FOREIGN_VARIABLES
                .iter()
                .any(|start| text.starts_with(start))
            {
                command.env_remove(name);
            }
        }
        Call(command)
            .env("GIT_CEILING_DIRECTORIES", env!("CARGO_TARGET_TMPDIR"))
            .env("CUDA_VISIBLE_DEVICES", "")
            .env("LD_LIBRARY_PATH", self.path("fake"))
            .env("GPU_EXPECT_LOCK_DIR", self.path("locks"))
            .env("GPU_EXPECT_REPORT", self.path("report.jsonl"))
            .env("MOCK_LOG", self.path("starts.log"))
            .env("CARGO_TARGET_DIR", self.path("target"))
    }

    /// A call of `gpu-expect`. `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Call {
        self.program(COMMAND).with(line)
    }

    /// A call of the mock harness with these tests, on a simulated GB10.
    pub fn mock(&self, tests: &str) -> Call {
        self.program(built("mock"))
            .env("MOCK_TESTS", tests)
            .on("gb10")
    }
}
