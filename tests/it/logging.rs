//! `GPU_EXPECT_LOG`.

use crate::support::*;

fn run(project: &Project) -> Call {
    let call = project.command("run -- ./plain bad::b_segv bad::f_pass");
    call.on("gb10").env("API_TOKEN", "hunter2")
}

#[test]
fn debug_tells_of_the_probe_each_command_each_lease_and_each_replacement() {
    let project = Project::new("").with_libtest();
    let ran = run(&project).env("GPU_EXPECT_LOG", "debug").exits(1);
    ran.says("NVIDIA GB10")
        .says("LD_PRELOAD=")
        .says("lease")
        .says("SIGSEGV");
    // Only the variables that we set are shown.
    ran.lacks("hunter2");
    run(&project).exits(1).lacks("debug:");
}
