//! Compiles the simulator and the guard, which the crate embeds.
//!
//! They are shared libraries that use only `std`, so one `rustc` call builds each, also from a
//! packaged crate and for another architecture.

use std::hash::{DefaultHasher, Hasher};
use std::{env, path::PathBuf, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=src/native");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    for (folder, soname) in [("sim", "libcuda.so.1"), ("guard", "libgpu_expect_guard.so")] {
        if can_load_them() {
            compile(folder, soname);
        } else {
            // The rest of the crate still builds, and says so if a library is asked for.
            std::fs::write(output(soname), []).expect("OUT_DIR is writable");
        }
        write_hash(soname);
    }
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

fn compile(folder: &str, soname: &str) {
    let mut rustc = Command::new(var("RUSTC"));
    rustc
        .arg(format!("src/native/{folder}/lib.rs"))
        .args(["--edition=2024", "--crate-type=cdylib", "--cap-lints=allow"])
        .arg(format!("--crate-name=gpu_expect_{folder}"))
        .args([
            "-Copt-level=3",
            "-Clto",
            "-Cpanic=abort",
            "-Cstrip=debuginfo",
        ])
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
    assert!(status.success(), "could not compile src/native/{folder}");
}
