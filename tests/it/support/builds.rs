//! Programs that are built once, and shared by all the tests that need them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::paths::{ROOT, fixture};

/// The path of `mock` or `gpu_harness`, which `cargo test --test it` does not
/// build by itself, or of the library `gpu_expect` that they link.
pub fn built(name: &str) -> &'static Path {
    static PROGRAMS: LazyLock<BTreeMap<String, PathBuf>> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(ROOT);
        cargo.args(["build", "--message-format=json"]);
        cargo.args(["--example", "mock", "--test", "gpu_harness"]);
        if !cfg!(debug_assertions) {
            cargo.arg("--release");
        }

        let mut programs = BTreeMap::new();
        let output = output_of(&mut cargo);
        for message in serde_json::Deserializer::from_slice(&output).into_iter::<Value>() {
            let message = message.unwrap();
            let files = message["filenames"].as_array().into_iter().flatten();
            let library = files
                .filter_map(Value::as_str)
                .find(|file| file.ends_with(".rlib"));
            if let Some(path) = message["executable"].as_str().or(library) {
                let name = message["target"]["name"].as_str().unwrap();
                programs.insert(name.to_owned(), path.into());
            }
        }
        programs
    });
    &PROGRAMS[name]
}

/// The folder in which the shell line `recipe` has been run.
///
/// The folder is kept between runs of the tests, until a fixture, a header or
/// a compiler changes. So the recipe must read no other file of the checkout.
pub(super) fn compiled(recipe: &str) -> PathBuf {
    static INPUTS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let checksums = "find tests/fixtures include -type f -exec cksum {} + | sort";
        let line = format!("rustc -V; cc --version; {checksums}");
        output_of(shell(&line).current_dir(ROOT))
    });

    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    let name = format!("compiled-{:016x}", hasher.finish());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);

    // A lock on a file also holds under nextest, where each test is a process.
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let stamp = folder.with_extension("inputs");
    if fs::read(&stamp).ok().as_ref() != Some(&*INPUTS) {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        output_of(shell(recipe).current_dir(&folder));
        fs::write(stamp, &*INPUTS).unwrap();
    }
    folder
}

fn shell(line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]);
    shell.env("FIXTURES", fixture("")).env("ROOT", ROOT);
    shell
}

/// The standard output of a command that must succeed.
fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    output.stdout
}
