//! Compiles the simulator, its runtime and the guard, which the crate embeds.
//!
//! They are shared libraries that use only `std`, so one `rustc` call builds each, also from a
//! packaged crate and for another architecture. Cargo keeps one output of this script for
//! `cargo check` and `cargo build` alike, so a check cannot leave them out.

use std::hash::{DefaultHasher, Hasher};
use std::{env, path::PathBuf, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=src");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    std::thread::scope(|scope| {
        scope.spawn(|| build("sim", "libcuda.so.1"));
        scope.spawn(|| build("cudart", "libgpu_expect_cudart.so"));
        scope.spawn(|| build("guard", "libgpu_expect_guard.so"));
    });
}

fn build(folder: &str, soname: &str) {
    if can_load_them() {
        compile(folder, soname);
    } else {
        // The rest of the crate still builds, and says so if a library is asked for.
        std::fs::write(output(soname), []).expect("OUT_DIR is writable");
    }
    write_hash(soname);
}

/// The hash names the library's folder. Taking it here spares every run the work.
fn write_hash(soname: &str) {
    let mut hasher = DefaultHasher::new();
    hasher.write(&std::fs::read(output(soname)).expect("it was just written"));
    let hash = format!("{:016x}", hasher.finish());
    std::fs::write(output(&format!("{soname}.hash")), hash).expect("OUT_DIR is writable");
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn output(soname: &str) -> PathBuf {
    PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join(soname)
}

/// The libraries depend on glibc's loader, and on these two calling conventions.
fn can_load_them() -> bool {
    var("CARGO_CFG_TARGET_ENV") == "gnu"
        && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64"
        && matches!(&*var("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64")
}

/// The user's `RUSTFLAGS`, such as a linker's arguments or a hardening option.
///
/// Those that link a runtime into the library are left out. It is loaded into
/// programs that were built without one, such as `python` and `sh`.
fn users_flags() -> Vec<String> {
    const RUNTIMES: [&str; 5] = [
        "sanitizer",
        "instrument-coverage",
        "profile-generate",
        "prefer-dynamic",
        "crt-static",
    ];
    let mut flags: Vec<String> = Vec::new();
    for word in var("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f') {
        match flags.last_mut() {
            // `-C panic=abort` comes as two words.
            Some(flag) if flag == "-C" || flag == "-Z" => flag.push_str(word),
            _ => flags.push(word.to_owned()),
        }
    }
    flags.retain(|flag| {
        let is_codegen = flag.starts_with("-C") || flag.starts_with("-Z");
        !(is_codegen && RUNTIMES.iter().any(|runtime| flag.contains(runtime)))
    });
    flags
}

fn compile(folder: &str, soname: &str) {
    let mut rustc = Command::new(var("RUSTC"));
    rustc
        .args(users_flags())
        .arg(format!("src/{folder}/lib.rs"))
        .args(["--edition=2024", "--crate-type=cdylib", "--cap-lints=allow"])
        .arg(format!("--crate-name=gpu_expect_{folder}"))
        .arg(format!("-Copt-level={}", var("OPT_LEVEL")))
        .args(["-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=debuginfo"])
        // They are loaded into other programs, which a failed check would abort.
        .arg("-Cdebug-assertions=no")
        // A watch takes backtraces through the guard's own frames.
        .arg("-Cforce-unwind-tables=yes")
        // The address of one of our functions must be ours, whatever else is preloaded.
        .arg(format!("-Clink-arg=-Wl,-Bsymbolic,-soname,{soname}"))
        .arg("--target")
        .arg(var("TARGET"))
        .arg("-o")
        .arg(output(soname));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    let status = rustc.status().expect("rustc starts");
    assert!(status.success(), "could not compile src/{folder}");
}
