//! Compiles the simulator and the guard, which the crate embeds.
//!
//! They are shared libraries that use only `std`, so one `rustc` call builds each, also from a
//! packaged crate and for another architecture.

use std::{env, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=src/native");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    compile("sim", "libcuda.so.1");
    compile("guard", "libgpu_expect_guard.so");
}

fn compile(folder: &str, soname: &str) {
    let var = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));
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
        .arg(Path::new(&var("OUT_DIR")).join(soname));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    let status = rustc.status().expect("rustc starts");
    assert!(status.success(), "could not compile src/native/{folder}");
}
