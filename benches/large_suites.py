"""The benchmarks of suites in which time could grow faster than the work: Go's and CTest's."""

import subprocess
import time

from measure import COMMAND, ENV, WORK, medians, once, row, write

GO_TESTS = 3000
GO_SOURCE = f"""package a
import ("fmt"; "os"; "testing")
func TestAlloc(t *testing.T) {{ t.Run("big", func(*testing.T) {{}}) }}
func TestTable(t *testing.T) {{
    for n := 0; n < {GO_TESTS}; n++ {{
        isBad := n == {GO_TESTS // 2} && os.Getenv("CRASH") != ""
        t.Run(fmt.Sprint("shape_float32_", n), func(*testing.T) {{ if isBad {{ panic(0) }} }})
    }}
}}
"""
GO_MANIFEST = """version = 1
[[expect]]
test = "TestAlloc/big"
all = "skip"
optional = true
reason = "It is too large."
permanent = true
"""
TIMED_STARTS = 500


def go() -> None:
    tests = "".join(f"func TestKernelFloat32_{n}(*testing.T) {{}}\n" for n in range(GO_TESTS))
    write("go/go.mod", "module a\ngo 1.21\n")
    write("go/a_test.go", GO_SOURCE + tests)
    write("go/skip.toml", GO_MANIFEST)
    suite = f"cd go && {{}} {COMMAND} run {{}} -- go test ."
    once(suite.format("", ""))
    plain, skip, crash = medians(
        suite.format("", ""),
        suite.format("", "--manifest skip.toml"),
        suite.format("! CRASH=1", ""),
        rounds=5,
    )
    row(
        f"`run` on Go, {GO_TESTS:,} tests and as many subtests: one skip; one crash",
        f"{skip:.2f} s; {crash:.2f} s",
        f"with neither {plain:.2f} s",
        f"{max(skip, crash) / plain:.2f} times",
        "at most 2",
        max(skip, crash) <= 2 * plain,
    )


def milliseconds_per_start(tests: int) -> float:
    """By the clock, over some of the first tests. The run is then ended."""
    lines = "".join(f"add_test(t{n} true {n})\n" for n in range(tests))
    write(f"whole-{tests}/CTestTestfile.cmake", lines)
    command = [str(COMMAND), "run", "--", "ctest", "--test-dir", f"whole-{tests}"]
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, cwd=WORK, env=ENV, stdout=pipe, stderr=nothing) as run:
        assert run.stdout
        ends = (time.perf_counter() for line in run.stdout if line.startswith(b"test "))
        first, *_, last = (next(ends) for _ in range(TIMED_STARTS + 1))
        run.terminate()
        run.stdout.read()
    return (last - first) / TIMED_STARTS * 1e3


def whole_tests() -> None:
    small, large = milliseconds_per_start(1_000), milliseconds_per_start(100_000)
    row(
        "a whole CTest test among 100,000",
        f"{large:.1f} ms",
        f"among 1,000 {small:.1f} ms",
        f"{large / small:.2f} times",
        "at most 1.25",
        large / small <= 1.25,
    )
