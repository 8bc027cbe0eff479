//! `gpu-expect run -- go test`, on the module in `fixtures/go`.

mod command;
mod faults;
mod parents;
mod reruns;
mod subtests;
mod withholding;

use crate::support::*;

fn module(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.shell("cp -R \"$FIXTURES\"/go/. .");
    project
}

/// With `-trimpath`, every copy of the module shares one build.
fn with_go(call: Call) -> Call {
    call.env("GOFLAGS", "-trimpath -vet=off -buildvcs=false")
        .env("CGO_ENABLED", "1")
        .env("CC", "cc")
}

/// Runs `go test` with these arguments, on a simulated GB10.
fn go_test(project: &Project, args: &str) -> Call {
    with_go(project.command(&format!("run -- go test {args}"))).on("gb10")
}
