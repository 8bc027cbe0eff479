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

#[test]
fn a_linked_function_that_the_simulator_does_not_export_is_not_simulated() {
    let project = Project::new("");
    project.script("u", "true");
    project.write("stub.c", "int cuTexObjectCreate(void) { return 0; }");
    project.write(
        "t.c",
        "int cuTexObjectCreate(void); int main(void) { return cuTexObjectCreate(); }",
    );
    project.shell(
        "cc -shared -fPIC -Wl,-soname,libcuda.so.1 stub.c -o stub.so && cc t.c stub.so -o t",
    );
    let run = project.command("run --kind exe -- ./t ./u").on("gb10");
    run.exits(0).says("not simulated").says("cuTexObjectCreate");
    assert_eq!(project.each("outcome"), "t=skip u=pass");
}
