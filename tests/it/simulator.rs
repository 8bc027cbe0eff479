//! Other people's bindings on the simulator.

use crate::support::*;

#[test]
#[ignore = "needs cuda-core and cuda-bindings from PyPI, in $CUDA_CORE_PYTHON or python3"]
fn cuda_core_allocates_copies_and_frees() {
    let project = Project::new("");
    let program = fixture("cuda_core.py");
    let line = format!("exec \"${{CUDA_CORE_PYTHON:-python3}}\" '{program}'");
    project.script("python-test", &line);
    let run = project.command("run --kind exe -- ./python-test");
    run.on("gb10").exits(0);
    // Four buffers, each with one for its result; the source; and one raw block.
    assert_eq!(project.column("allocations"), "10");
    assert_eq!(project.column("leaked_bytes"), "0");
}
