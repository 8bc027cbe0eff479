//! The guard and the watch.

use crate::support::*;

/// The client is linked against the fake driver, and finds the simulator in
/// its place.
fn with_client(manifest: &str) -> Project {
    Project::new(manifest).with_linked(
        "cc -g -I\"$ROOT/include\" \"$FIXTURES/client.c\" -Lfake -lcuda -ldl -lpthread -o client",
    )
}

fn client(project: &Project, scenario: &str) -> Call {
    project
        .command("run --kind exe -- ./client")
        .env("CLIENT", scenario)
        .on("gb10")
}

#[test]
fn it_sees_every_way_of_reaching_the_driver() {
    let project = with_client("");
    for scenario in [
        "link",
        "dlsym",
        "lookup",
        "lookup2",
        "per-thread",
        "pinned",
        "managed",
        "overflow",
    ] {
        client(&project, scenario)
            .exits(0)
            .says("test client ... guarded (the guard refused cuMem");
    }
}

#[test]
fn without_the_guard_the_simulator_grants_the_same_request() {
    let project = with_client("");
    client(&project, "link")
        .env("GPU_EXPECT_MEMORY_LIMIT", "off")
        .exits(1);
    assert_eq!(project.result("client").get("allocations"), None);
}

#[test]
fn a_refusal_is_shown_and_never_a_pass() {
    let project = Project::new("");
    let ran = project
        .mock("refused-100 alloc-100 alloc-2 allocs-3 pass")
        .exits(101);
    ran.says("refused-100 ... guarded (the guard refused cuMemAlloc_v2 of 100.0 GiB")
        .says("the budget is 91.3 GiB")
        .says("raise `memory-limit`");
    assert_eq!(
        project.each("outcome"),
        "alloc-100=fail alloc-2=pass allocs-3=pass pass=pass refused-100=guarded"
    );
    assert!(text(&project.result("alloc-100")["refusals"][0]).contains("100.0 GiB"));
}

#[test]
fn a_result_holds_its_allocations_and_peak() {
    let project = Project::new("");
    project.mock("alloc-2 allocs-3 pass").exits(0);
    let usage =
        |name| ["allocations", "peak_bytes"].map(|key| project.result(name)[key].as_u64().unwrap());
    assert_eq!(
        ["alloc-2", "allocs-3", "pass"].map(usage),
        [[1, 2 << 30], [3, 1000], [0, 0]]
    );
}

const BUDGET: &str = "[run]\nmemory-limit = '4GiB'";

#[test]
fn a_discrete_cards_own_memory_is_not_counted() {
    Project::new(BUDGET).mock("alloc-50").on("h100").exits(0);
}

#[test]
fn pinned_memory_is_counted_on_a_discrete_card() {
    client(&with_client(BUDGET), "pinned")
        .on("h100")
        .exits(0)
        .says("guarded");
}

#[test]
fn managed_memory_is_counted_on_a_coherent_card() {
    client(&with_client(BUDGET), "managed")
        .on("gh200")
        .exits(0)
        .says("guarded");
}

#[test]
fn under_wsl_what_spills_over_the_card_is_counted() {
    let project = Project::new(BUDGET);
    // The card has 22.5 GiB.
    project.mock("alloc-25 refused-27").on("rtx-wsl").exits(0);
    assert_eq!(project.each("outcome"), "alloc-25=pass refused-27=guarded");
}

#[test]
fn the_count_holds_across_requests_threads_and_processes() {
    let project = with_client("[run]\nmemory-limit = '4GiB'");
    for (scenario, outcome) in [
        ("add-up", "guarded"),
        ("race", "guarded"),
        ("helper", "guarded"),
        ("reuse", "pass"),
    ] {
        client(&project, scenario).exits(0);
        assert_eq!(project.result("client")["outcome"], outcome, "{scenario}");
    }
}

/// The client on the fake driver, which logs each allocation that reaches it.
fn real_client(project: &Project, scenario: &str) -> Call {
    client(project, scenario)
        .on("")
        .env("FAKE", "unified")
        .env("FAKE_LOG", "driver.log")
}

#[test]
fn a_refused_request_never_reaches_the_driver() {
    let project = with_client("[run]\nmemory-limit = '100MiB'");
    real_client(&project, "link").exits(0).says("guarded");
    assert_eq!(project.read("driver.log"), "");
}

#[test]
fn whatever_the_budget_the_host_must_have_the_memory() {
    let project = Project::new("").with_fake_driver();
    project
        .mock("refused-100000")
        .on("")
        .env("FAKE", "unified")
        .env("FAKE_LOG", "driver.log")
        .env("GPU_EXPECT_MEMORY_LIMIT", "1PB")
        .exits(0)
        .says("to spare");
    assert_eq!(project.read("driver.log"), "");
}

#[test]
fn real_runs_share_one_ledger() {
    let project = with_client("[run]\nmemory-limit = '100MiB'\nslots = 2");
    let mut holder = real_client(&project, "hold")
        .env("GPU_EXPECT_REPORT", "holder.jsonl")
        .spawn();
    wait_until("the first run holds its memory", || {
        project.path("holding").exists()
    });
    real_client(&project, "share")
        .exits(1)
        .says("with 60.0 MiB in use");
    // A simulated run has a ledger of its own.
    client(&project, "share").exits(0);

    holder.kill().unwrap();
    holder.wait().unwrap();
    wait_until("the dead run's memory is free again", || {
        real_client(&project, "share").ran().code == Some(0)
    });
}

const INTERPOSER: &str = "cc -shared -fPIC \"$FIXTURES/interposer.c\" -ldl -o interposer.so";

#[test]
fn it_keeps_the_users_own_preload_working() {
    let project = with_client("").with_compiled(INTERPOSER);
    client(&project, "dlsym")
        .env("LD_PRELOAD", project.path("interposer.so"))
        .exits(0)
        .says("guarded");
    assert!(project.path("interposed").exists());
}

#[test]
fn it_works_behind_a_shim_that_the_program_finds_with_dlsym() {
    let project =
        with_client("").with_compiled("cc -shared -fPIC \"$FIXTURES/shim.c\" -ldl -o shim.so");
    client(&project, "global")
        .env("LD_PRELOAD", project.path("shim.so"))
        .exits(0);
    assert!(project.path("shimmed").exists());
    assert_eq!(project.result("client")["allocations"], 1);
}

#[test]
fn an_unoptimised_guard_keeps_it_working_in_either_order() {
    let project = with_client("").with_compiled(INTERPOSER);
    // Without optimisation, only a real tail call keeps RTLD_NEXT right.
    project.shell(
        "rustc --edition 2024 --crate-type cdylib -Copt-level=0 \
                   -Clink-arg=-Wl,-Bsymbolic \"$ROOT/crates/native/src/guard/lib.rs\" -o debug.so",
    );
    for order in ["./debug.so:./interposer.so", "./interposer.so:./debug.so"] {
        let guard = format!(
            "token 1000 0 false false {}",
            project.path("ledger").display()
        );
        project
            .program(project.path("client"))
            .env("CLIENT", "dlsym")
            .env("LD_PRELOAD", order)
            .env("GPU_EXPECT_GUARD", guard)
            .exits(0);
        assert!(project.path("interposed").exists(), "{order}");
        std::fs::remove_file(project.path("interposed")).unwrap();
    }
}

/// Adds `static`, a program that takes no preload, and makes the file `ran`.
fn with_static(manifest: &str) -> Project {
    let source =
        "int creat(const char *, int); int main(void) { return creat(\"ran\", 0600) < 0; }";
    let recipe = format!("echo '{source}' | cc -static -x c - -o static");
    Project::new(manifest).with_compiled(&recipe)
}

#[test]
fn a_static_program_is_not_started_where_the_guard_is_needed() {
    let project = with_static("");
    for device in ["gb10", "rtx-wsl"] {
        project
            .command("run --kind exe -- ./static")
            .on(device)
            .exits(3)
            .says("it is linked statically");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_static_program_runs_where_the_guard_is_not_needed() {
    let project = with_static("");
    project
        .command("run --kind exe -- ./static")
        .on("h100")
        .exits(0);
    project
        .command("run --memory-limit off --kind exe -- ./static")
        .on("gb10")
        .exits(0);
}

#[test]
fn no_test_starts_behind_a_launcher_that_drops_the_guard() {
    let project = Project::new("");
    // The guard cannot follow a static program, as it cannot follow ssh.
    project.write(
        "drop.c",
        "int main(int n, char **words) { unsetenv(\"LD_PRELOAD\"); execvp(words[1], words + 1); }",
    );
    project.shell("cc -static -include stdlib.h -include unistd.h drop.c -o drop");
    for device in ["gb10", "rtx-wsl"] {
        project
            .mock("pass")
            .on(device)
            .env("GPU_EXPECT_LAUNCHER", "./drop")
            .exits(3)
            .says("the guard is not attached");
    }
    assert!(project.started().is_empty());
}

#[test]
fn max_allocs_needs_the_guard_on_any_device() {
    let project = with_static("[[needs]]\ntest = '*'\nmax-allocs = 0");
    project
        .command("run --kind exe -- ./static")
        .on("h100")
        .exits(3);
    project
        .mock("pass")
        .on("h100")
        .env("GPU_EXPECT_MEMORY_LIMIT", "off")
        .exits(3)
        .says("memory-limit is off");
    assert!(!project.path("ran").exists());
    assert!(project.started().is_empty());
}

const MAX_ALLOCS: &str = "[[needs]]\ntest = '*'\nmax-allocs = 2";

#[test]
fn max_allocs_is_charged_to_the_right_test_of_the_harness() {
    let known = entry("allocs-9", "all = 'fail'\nmessage = 'max-allocs'");
    let project = Project::new(&format!("{MAX_ALLOCS}{known}"));
    project
        .mock("allocs-2 allocs-3 allocs-0 allocs-9")
        .exits(101)
        .says("it made 3, and may make 2");
    assert_eq!(
        project.each("verdict"),
        "allocs-0=pass allocs-2=pass allocs-3=unexpected-failure allocs-9=expected-divergence"
    );
}

#[test]
fn max_allocs_is_charged_to_the_right_test_of_libtest() {
    let mut source = r#"
        #[link(name = "cuda")]
        extern "C" { fn cuMemAlloc_v2(to: &mut u64, len: usize) -> i32; }
        fn allocate(times: u32) { for _ in 0..times { unsafe { cuMemAlloc_v2(&mut 0, 8) }; } }
    "#
    .to_owned();
    for test in 0..200 {
        source += &format!("#[test] fn t{test}() {{ allocate({test} % 4) }}");
    }
    let project = Project::new(MAX_ALLOCS).with_fake_driver();
    project.write("many.rs", source);
    project.shell("rustc --test -Lfake many.rs");

    project.command("run -- ./many").exits(1);
    let results = project.records("result");
    assert_eq!(results.len(), 200);
    for result in results {
        let wanted = text(&result["name"])[1..].parse::<u64>().unwrap() % 4;
        assert_eq!(result["allocations"], wanted, "{result}");
        assert_eq!(result["outcome"] == "fail", wanted == 3, "{result}");
    }
}

#[test]
fn a_watch_sees_any_thread_and_what_it_is_asked_to() {
    let project = Project::new("");
    project
        .mock("watch-count watch-nopool watch-pool watch-sync watch-thread")
        .exits(101)
        .says("cuMemAlloc_v2 of 777 bytes")
        .says("cuCtxSynchronize");
    assert_eq!(
        project.each("outcome"),
        "watch-count=pass watch-nopool=fail watch-pool=pass watch-sync=fail watch-thread=fail"
    );
}

#[test]
fn a_watch_needs_the_guard() {
    let project = Project::new("");
    project
        .mock("watch-pool")
        .env("GPU_EXPECT_MEMORY_LIMIT", "off")
        .exits(101)
        .says("a watch needs the guard");
}

#[test]
fn the_header_marks_a_region_in_c() {
    let project = with_client("");
    client(&project, "region").exits(0);
    client(&project, "stray")
        .exits(1)
        .says("forbidden driver call: cuMemAlloc_v2 of 4096 bytes")
        .says("stray_helper");
}

#[test]
fn the_header_does_nothing_without_the_guard() {
    let project = with_client("");
    project
        .program(project.path("client"))
        .env("CLIENT", "stray")
        .exits(0);
}
