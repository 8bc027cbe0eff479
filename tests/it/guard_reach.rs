//! The guard sees each call once, however a program reaches the driver, and changes nothing else.

use crate::support::*;

#[test]
fn each_way_with_lazy_and_immediate_binding() {
    let project = Project::new("");
    project.shell("sh \"$FIXTURES/reach/build.sh\"");
    let programs = project.shell("ls ./*-lazy ./*-now").out;
    // An interposer that is linked comes after the guard, and one that is preloaded before.
    for preload in ["", "./libinterposer.so"] {
        let run = project.command("run --kind exe --").args(programs.lines());
        run.on("gb10").env("LD_PRELOAD", preload).exits(0);
        let results = project.records("result");
        assert_eq!(results.len(), 18);
        for result in results {
            let refusals = result["refusals"].as_array().map(Vec::len);
            assert_eq!(
                (&result["allocations"], refusals),
                (&1.into(), Some(1)),
                "{result}"
            );
        }
    }
}

/// Runs this C program on a simulated GB10. `DRIVER(name)` is a function of the driver.
fn run_c(project: &Project, body: &str, flags: &str) -> Call {
    let source = format!(
        "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdlib.h>\n#include <string.h>\n\
         #include <unistd.h>\n\
         #define DRIVER(name) ((int (*)())dlsym(dlopen(\"libcuda.so.1\", RTLD_NOW), #name))\n\
         void open_context(void) {{ void *context; DRIVER(cuInit)(0);\n\
         DRIVER(cuDevicePrimaryCtxRetain)(&context, 0); DRIVER(cuCtxSetCurrent)(context); }}\n{body}"
    );
    project.write("t.c", source);
    project.shell("cc -std=gnu11 -w t.c -o t -ldl -pthread");
    project
        .command(&format!("run {flags} --kind exe -- ./t"))
        .on("gb10")
}

#[test]
fn no_name_of_the_driver_exists_without_it() {
    let body = r#"int main(void) { return dlsym(RTLD_DEFAULT, "cuMemAlloc_v2") != 0; }"#;
    run_c(&Project::new(""), body, "").exits(0);
}

#[test]
fn a_pool_that_is_sized_from_the_free_memory_fits_the_budget() {
    let body = "int main(void) { size_t free, total, at; open_context();
        DRIVER(cuMemGetInfo_v2)(&free, &total);
        return total > 1ul << 30 || DRIVER(cuMemAlloc_v2)(&at, free); }";
    let project = Project::new("");
    run_c(&project, body, "--memory-limit 1GiB").exits(0);
    assert_eq!(project.each("outcome"), "t=pass");
}

#[test]
fn a_namespace_that_the_guard_cannot_see_into_stops_the_run() {
    let body = r#"int main(void) { return !dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW); }"#;
    run_c(&Project::new(""), body, "").exits(3).says("dlmopen");
}

#[test]
fn a_kernel_that_outlasts_its_process_is_waited_for() {
    let launching = |millis: i32, error: i32| {
        format!(
            "int main(void) {{ open_context(); DRIVER(gpu_expect_simulate_kernel)({millis}, {error}); }}"
        )
    };
    let project = Project::new("");
    run_c(&project, &launching(2500, 700), "")
        .exits(1)
        .says("ILLEGAL_ADDRESS");
    run_c(&project, &launching(-1, 0), "--timeout 3s").exits(1);
    assert_eq!(project.each("outcome"), "t=timeout");
    project.manifest("[[needs]]\ntest = 't'\nallow-running-kernel = true");
    run_c(&project, &launching(-1, 0), "").exits(0);
}

#[test]
fn any_error_of_the_guards_own_wait_is_a_fault() {
    let body = "int main(void) { open_context(); DRIVER(gpu_expect_simulate_kernel)(0, 999); }";
    run_c(&Project::new(""), body, "").exits(1).says("999");
}

#[test]
fn the_watchdog_ends_a_test_that_fills_memory_and_the_next_passes() {
    let filling =
        "for (int part = 0; part < 64; part++) memset(malloc(1 << 24), 1, 1 << 24); pause();";
    for start in ["", "if (fork()) pause();"] {
        let project = Project::new("");
        project.script("u", "true");
        let body = format!("int main(void) {{ {start} {filling} }}");
        let run = run_c(&project, &body, "--memory-limit 100MiB --timeout 20s");
        run.with("./u").exits(1).says("ended by the watchdog");
        assert_eq!(project.each("outcome"), "t=crash u=pass");
    }
}

#[test]
fn pages_that_forks_share_count_once() {
    let body =
        "int main(void) { memset(malloc(1 << 26), 1, 1 << 26); fork(); fork(); usleep(300000); }";
    run_c(&Project::new(""), body, "--memory-limit 150MiB").exits(0);
}

#[test]
fn arrays_count_and_green_contexts_are_waited_for() {
    let project = Project::new("").with_fake_driver();
    let body = "int main(void) { size_t shape[5] = {1 << 20, 1 << 20, 0, 0x20 | 4ul << 32}; void *it, *context;
        DRIVER(cuInit)(0);
        if (DRIVER(cuArray3DCreate_v2)(&it, shape) != 2) return 1;
        DRIVER(cuGreenCtxCreate)(&it, 0, 0, 0); DRIVER(cuCtxFromGreenCtx)(&context, it);
        DRIVER(cuCtxSetCurrent)(context); DRIVER(gpu_expect_simulate_kernel)(0, 700); }";
    let ran = run_c(&project, body, "")
        .on("")
        .env("FAKE", "unified")
        .exits(1);
    ran.says("cuArray3DCreate_v2 of")
        .says("ILLEGAL_ADDRESS")
        .lacks("exit status 1");
}

#[test]
#[ignore = "needs doctest"]
fn a_kernels_printf_splits_no_tag_of_the_reporter() {
    let project = Project::new("").with_fake_driver();
    let source = r#"#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
        #include <doctest/doctest.h>
        extern "C" int cuInit(int), cuDevicePrimaryCtxRetain(void **, int);
        TEST_CASE("a") { void *context; cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); }
        TEST_CASE("b") {}"#;
    project.write("t.cc", source);
    project.shell("c++ t.cc -o t fake/libcuda.so.1");
    project.command("run -- ./t").env("FAKE", "printf").exits(0);
    assert_eq!(project.each("outcome"), "a=pass b=pass");
}

#[test]
fn an_array_counts_until_its_own_context_is_destroyed() {
    let project = Project::new("").with_fake_driver();
    let body = "int main(void) { size_t shape[5] = {80 << 20, 0, 0, 1 | 1ul << 32}; void *it, *own, *other;
        DRIVER(cuInit)(0); DRIVER(cuCtxCreate_v2)(&own, 0, 0);
        if (DRIVER(cuArray3DCreate_v2)(&it, shape) != 0) return 1;
        DRIVER(cuCtxCreate_v2)(&other, 0, 0); DRIVER(cuCtxDestroy_v2)(other);
        if (DRIVER(cuArray3DCreate_v2)(&it, shape) != 2) return 2;
        DRIVER(cuCtxDestroy_v2)(own);
        return DRIVER(cuArray3DCreate_v2)(&it, shape) ? 3 : 0; }";
    let run = run_c(&project, body, "--memory-limit 100MiB");
    run.on("").env("FAKE", "unified").exits(0);
}

#[test]
fn what_the_host_has_to_spare_is_granted_once_among_processes() {
    let project = Project::new("").with_fake_driver();
    // The stand-in driver touches no page, as with managed memory that is not used yet.
    let body = "int take(void) { void *it; int pieces = 0;
            while (!DRIVER(cuMemAlloc_v2)(&it, 128ul << 20)) pieces++;
            return pieces; }
        int wait(int *);
        int main(void) { DRIVER(cuInit)(0); int first = take(), status;
            if (!fork()) _exit(take() > first / 2);
            return wait(&status), status || !first; }";
    let run = run_c(&project, body, "--memory-limit 1PB");
    run.on("").env("FAKE", "unified").exits(0).says("to spare");
}
