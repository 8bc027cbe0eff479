//! Whether a debugger traces this process.

/// Whether the tracer is a debugger that we know. Others, such as `strace`,
/// follow children or have no breakpoints, so a run under them goes as usual.
pub(crate) fn is_debugger_attached() -> bool {
    tracer_name().is_some_and(|name| is_debugger(name.trim_end()))
}

fn tracer_name() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let tracer = status
        .lines()
        .find_map(|line| line.strip_prefix("TracerPid:"))?;
    // With no tracer it is 0, and there is no such process.
    std::fs::read_to_string(format!("/proc/{}/comm", tracer.trim())).ok()
}

/// Takes `gdb`, `cuda-gdb`, `gdbserver`, `lldb-server` and their variants, such
/// as `gdb-multiarch`. The kernel cuts a name at 15 bytes.
fn is_debugger(name: &str) -> bool {
    let is_known = |word: &str| word.starts_with("gdb") || word.starts_with("lldb");
    name.split('-').any(is_known)
}

#[cfg(test)]
mod tests {
    use super::is_debugger;

    #[test]
    fn debuggers_are_told_from_other_tracers() {
        for name in [
            "gdb",
            "cuda-gdb",
            "cuda-gdb-python",
            "gdbserver",
            "lldb-server",
        ] {
            assert!(is_debugger(name), "{name}");
        }
        for name in ["strace", "ltrace", "kcov", "cargo-tarpaulin"] {
            assert!(!is_debugger(name), "{name}");
        }
    }
}
