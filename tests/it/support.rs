//! A folder to run the binaries in, and ways to look at what they did.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const COMMAND: &str = env!("CARGO_BIN_EXE_gpu-expect");

/// The mock harness or the built-in suite, which `cargo test --test it` does not build by itself.
pub fn built(name: &str) -> &'static Path {
    static BUILT: LazyLock<BTreeMap<String, PathBuf>> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "test",
            "--no-run",
            "--message-format=json",
            "--test",
            "gpu_harness",
            "--no-fail-fast",
        ]);
        let mut example = Command::new(env!("CARGO"));
        example.args(["build", "--message-format=json", "--example", "mock"]);
        let mut programs = BTreeMap::new();
        for mut cargo in [cargo, example] {
            let output = cargo
                .args((!cfg!(debug_assertions)).then_some("--release"))
                .current_dir(ROOT)
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            for message in lines_of_json(&String::from_utf8_lossy(&output.stdout)) {
                programs.extend(
                    message["executable"]
                        .as_str()
                        .map(|path| (text(&message["target"]["name"]), path.into())),
                );
            }
        }
        programs
    });
    &BUILT[name]
}

pub fn fixture(name: &str) -> String {
    format!("{ROOT}/tests/fixtures/{name}")
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn lines_of_json(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A tracked entry.
pub fn entry(test: &str, keys: &str) -> String {
    format!(
        "\n[[expect]]\ntest = {}\n{keys}\nreason = 'Known.'\npermanent = true\n",
        Value::from(test)
    )
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub struct Project(tempfile::TempDir);

impl Project {
    /// `manifest` follows the version line.
    pub fn new(manifest: &str) -> Self {
        let project = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        project.manifest(manifest);
        project
    }

    /// A copy of the files that the first release wrote.
    pub fn released() -> Self {
        let project = Self::new("");
        project.shell("cp \"$FIXTURES\"/released/* .");
        project
    }

    pub fn manifest(&self, manifest: &str) {
        self.write("expectations.toml", format!("version = 1\n{manifest}"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Written by another process: a file that any thread of ours has open for writing cannot be run.
    pub fn script(&self, name: &str, body: &str) {
        self.shell(&format!(
            "printf '#!/bin/sh\\n%s\\n' {} > {name} && chmod +x {name}",
            shell_words::quote(body)
        ));
    }

    pub fn shell(&self, line: &str) -> Ran {
        self.program("sh")
            .args(["-c", line])
            .env("FIXTURES", fixture(""))
            .env("ROOT", ROOT)
            .exits(0)
    }

    /// Builds `fake/libcuda.so.1`, which stands in for a real driver.
    pub fn with_fake_driver(self) -> Self {
        self.shell("mkdir fake && cc -shared -fPIC -Wl,-soname,libcuda.so.1 -o fake/libcuda.so.1 \"$FIXTURES/driver.c\" && ln -s libcuda.so.1 fake/libcuda.so");
        self
    }

    /// Nothing of the surrounding run reaches it, and it finds no real GPU.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Call {
        let mut command = Command::new(program);
        let foreign = [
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
        for (name, _) in std::env::vars_os().filter(|(name, _)| {
            foreign
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
        }) {
            command.env_remove(name);
        }
        command
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .env("CUDA_VISIBLE_DEVICES", "")
            .env("LD_LIBRARY_PATH", self.path("fake"));
        for (name, file) in [
            ("GPU_EXPECT_LOCK_DIR", "locks"),
            ("GPU_EXPECT_REPORT", "report.jsonl"),
            ("MOCK_LOG", "starts.log"),
            ("CARGO_TARGET_DIR", "target"),
        ] {
            command.env(name, self.path(file));
        }
        Call(command)
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Call {
        self.program(COMMAND)
            .args(shell_words::split(line).unwrap())
    }

    /// The mock harness with these tests, on a simulated GB10.
    pub fn mock(&self, tests: &str) -> Call {
        self.program(built("mock"))
            .env("MOCK_TESTS", tests)
            .on("gb10")
    }

    /// Each start that a test logged: its name, process and cards.
    pub fn starts(&self) -> Vec<[String; 3]> {
        let fields = |line: &str| {
            line.splitn(3, ' ')
                .map(String::from)
                .collect::<Vec<_>>()
                .try_into()
                .unwrap()
        };
        self.read("starts.log").lines().map(fields).collect()
    }

    pub fn started(&self) -> Vec<String> {
        self.starts().into_iter().map(|[name, ..]| name).collect()
    }

    pub fn processes(&self) -> usize {
        self.starts()
            .into_iter()
            .map(|[_, pid, _]| pid)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    }

    pub fn records_in(&self, file: &str, kind: &str) -> Vec<Value> {
        lines_of_json(&self.read(file))
            .into_iter()
            .filter(|record| record["type"] == kind)
            .collect()
    }

    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.records_in("report.jsonl", kind)
    }

    pub fn result(&self, name: &str) -> Value {
        let found = self
            .records("result")
            .into_iter()
            .find(|result| result["name"] == name);
        found.unwrap_or_else(|| panic!("no result for {name} in\n{}", self.read("report.jsonl")))
    }

    /// `name=VALUE` for each result, in order of name.
    pub fn each(&self, key: &str) -> String {
        let mut all: Vec<_> = self
            .records("result")
            .iter()
            .map(|result| format!("{}={}", text(&result["name"]), text(&result[key])))
            .collect();
        all.sort();
        all.join(" ")
    }

    /// A device file as a probe on that real device would write it.
    pub fn probed(&self, profile: &str) -> String {
        let file = self
            .command(&format!("probe --json --simulate {profile}"))
            .exits(0)
            .out;
        self.write(
            &format!("{profile}.json"),
            file.replace("\"simulator\"", "\"probe\""),
        );
        format!("{profile}.json")
    }

    /// Makes a report with `check`. Each test is a name, and its failure's text if it failed.
    pub fn night(&self, report: &str, device: &str, tests: &[(&str, Option<&str>)]) -> Call {
        let mut lines = vec![format!(
            "{{ \"type\": \"suite\", \"event\": \"started\", \"test_count\": {} }}",
            tests.len()
        )];
        for (name, failure) in tests {
            let (name, event, message) = (
                Value::from(*name),
                failure.map_or("ok", |_| "failed"),
                Value::from(failure.unwrap_or_default()),
            );
            lines.push(format!(
                "{{ \"type\": \"test\", \"name\": {name}, \"event\": \"{event}\", \"message\": {message} }}"
            ));
        }
        let failed = tests.iter().filter(|test| test.1.is_some()).count();
        lines.push(format!(
            "{{ \"type\": \"suite\", \"event\": \"ok\", \"passed\": {}, \"failed\": {failed} }}",
            tests.len() - failed
        ));
        self.write("gpu.log", lines.join("\n"));
        self.command(&format!(
            "check --device {device} --report {report} gpu.log"
        ))
    }

    pub fn commit(&self) {
        self.shell("git init -q . && git add expectations.toml && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -q --allow-empty -m change");
    }
}

pub struct Call(Command);

impl Call {
    pub fn args<T: AsRef<std::ffi::OsStr>>(mut self, args: impl IntoIterator<Item = T>) -> Self {
        self.0.args(args);
        self
    }

    pub fn with(self, line: &str) -> Self {
        self.args(shell_words::split(line).unwrap())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Simulates this device; the empty name means no simulation.
    pub fn on(self, device: &str) -> Self {
        self.env("GPU_EXPECT_SIMULATE", device)
    }

    /// As a shell's foreground job: in a process group of its own, and open to Ctrl-C.
    pub fn spawn(mut self) -> Child {
        use std::os::unix::process::CommandExt;
        // A script's `cargo test &` starts with SIGINT ignored, and children inherit that.
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            self.0.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        self.0
            .process_group(0)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub fn ran(mut self) -> Ran {
        let output = self.0.output().unwrap();
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            code: output.status.code(),
            all: format!("{out}{err}"),
            out,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        let ran = self.ran();
        assert_eq!(ran.code, Some(code), "\n{}", ran.all);
        ran
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    /// Standard output, then standard error.
    pub all: String,
}

impl Ran {
    /// Runs of spaces count as one, so that tables can be quoted.
    #[track_caller]
    pub fn says(&self, wanted: &str) -> &Self {
        assert!(
            self.squeezed().contains(wanted),
            "no {wanted:?} in\n{}",
            self.all
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, unwanted: &str) -> &Self {
        assert!(
            !self.squeezed().contains(unwanted),
            "{unwanted:?} is in\n{}",
            self.all
        );
        self
    }

    fn squeezed(&self) -> String {
        self.all
            .split(' ')
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
