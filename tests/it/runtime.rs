//! Programs that the real nvcc builds, on the simulated runtime; and gaps in the simulator.

use crate::support::*;

/// `shared`, `static` and `driver` are the suite of `twins.cu`, each with its own way to CUDA.
fn twins(version: u32) -> Project {
    let prefix = std::env::var(format!("CUDA_{version}_PREFIX")).expect("it names where nvcc is");
    let source = "-I\"$ROOT/include\" \"$FIXTURES/runtime/twins.cu\"";
    let gtest = "-lgtest -lgtest_main -ldl";
    Project::new("").with_compiled(&format!(
        "nvcc='{prefix}/bin/nvcc -ccbin g++' && $nvcc -c {source} -o t.o \
         && $nvcc t.o {gtest} -o static \
         && $nvcc -cudart shared -Xlinker -rpath={prefix}/lib t.o {gtest} -o shared \
         && c++ -DDRIVER -I{prefix}/targets/$(uname -m | sed s/aarch64/sbsa/)-linux/include -x c++ {source} {gtest} \
            -L{prefix}/lib/stubs -lcuda -o driver"
    ))
}

fn agrees_with_its_twin(version: u32) {
    let project = twins(version);
    let outcomes = |program: &str, profile: &str| {
        let ran = project
            .command(&format!("run -- ./{program}"))
            .on(profile)
            .exits(1);
        ran.says("12345")
            .says("Kernel.IsRefused ... ignored, not simulated: cu");
        project.each("outcome")
    };
    for profile in [
        "gb10", "thor", "orin", "gh200", "h100", "h200", "rtx4090", "rtx-hmm", "rtx-wsl",
    ] {
        assert_eq!(
            outcomes("shared", profile),
            outcomes("driver", profile),
            "{profile}"
        );
    }
    assert_eq!(
        outcomes("shared", "h100"),
        "Device.IsNotIntegrated=pass Device.Oversize=pass Device.RoundTrip=pass Kernel.IsRefused=skip \
         Managed.Prefetch=pass Pageable.Prefetch=fail Pinned.CostsNoDeviceMemory=pass \
         Pool.Allocates=pass Watch.Stray=fail"
    );
    assert!(outcomes("shared", "gb10").contains("Pageable.Prefetch=pass"));
    assert!(
        outcomes("shared", "orin")
            .starts_with("Device.IsNotIntegrated=fail Device.Oversize=guarded")
    );

    let ran = project.command("run -- ./static").on("gb10").exits(1);
    ran.says("no test was executed").lacks("To accept it");
    assert_eq!(ran.all.matches("-cudart shared").count(), 1);
}

#[test]
#[ignore = "needs nvcc 12 and GoogleTest"]
fn a_suite_on_runtime_12_agrees_with_its_twin() {
    agrees_with_its_twin(12);
}

#[test]
#[ignore = "needs nvcc 13 and GoogleTest"]
fn a_suite_on_runtime_13_agrees_with_its_twin() {
    agrees_with_its_twin(13);
}

const REMEMBERS_A_GAP: &str = "
import ctypes, functools
driver = ctypes.CDLL('libcuda.so.1')
@functools.lru_cache()
def module(): return driver.cuModuleLoadData()
def test_first(): assert module() == 0
def test_second(): assert module() == 0
def test_refusal(): assert driver.cuGraphCreate() != 0
def test_looked_up():
    function = ctypes.c_void_p()
    driver.cuGetProcAddress(b'cuTexRefCreate', ctypes.byref(function), 12000, 0)
    ctypes.CFUNCTYPE(ctypes.c_int)(function.value)()
def test_broken(): assert False, 'truly'
";

#[test]
#[ignore = "needs pytest"]
fn a_gap_is_a_skip_that_names_the_call_with_the_guard_or_without() {
    let project = Project::new("");
    project.write("pytest.ini", "[pytest]\n");
    project.write("test_a.py", REMEMBERS_A_GAP);
    for options in ["", "--memory-limit off"] {
        let ran = project
            .command(&format!("run {options} -- pytest"))
            .on("h100")
            .exits(1);
        ran.says("not simulated: cuModuleLoadData")
            .says("not simulated: cuTexRefCreate");
        assert_eq!(
            project.each("outcome").replace("test_a.py::test_", ""),
            "broken=fail first=skip looked_up=skip refusal=skip second=skip"
        );
    }
}
