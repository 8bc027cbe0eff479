"""The suites, manifests and result files that the benchmarks work on.

All are generated, from fixed seeds.
"""

import json
import random
from pathlib import Path

TESTS = 2604
START_MS = 200


def libtest_source(tests: int) -> str:
    """Trivial tests. The first in each process pays the start-up, as for a CUDA context."""
    start = (
        "fn start() { static ONCE: std::sync::Once = std::sync::Once::new();"
        " ONCE.call_once(|| std::thread::sleep("
        f"std::time::Duration::from_millis({START_MS}))); }}\n"
    )
    return start + "".join(f"#[test] fn pass_{n}() {{ start() }}\n" for n in range(tests))


def gtest_source(tests: int = TESTS) -> str:
    """The same for GoogleTest.

    With CRASH set, the tests of `crashing` abort. Each start-up adds a dot to STARTS.
    """
    return f"""
#include <gtest/gtest.h>
#include <unistd.h>
static bool start() {{
    FILE *log = fopen(getenv("STARTS"), "a");
    return fputc('.', log) && !fclose(log) && !usleep({START_MS} * 1000);
}}
struct Trivial : testing::Test {{
    int number;
    explicit Trivial(int number) : number(number) {{}}
    void TestBody() override {{
        static bool started = start();
        static bool crash = getenv("CRASH");
        if (started && crash && number % 250 == 200) abort();
    }}
}};
int main(int argc, char **argv) {{
    testing::InitGoogleTest(&argc, argv);
    for (int n = 0; n < {tests}; n++)
        testing::RegisterTest("Suite", ("t" + std::to_string(n)).c_str(), nullptr, nullptr,
                              __FILE__, __LINE__,
                              [=]() -> Trivial * {{ return new Trivial(n); }});
    return RUN_ALL_TESTS();
}}
"""


CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(Discovered CXX)
enable_testing()
include(GoogleTest)
add_executable(suite suite.cc)
target_link_libraries(suite gtest)
gtest_discover_tests(suite)
"""


def crashing() -> list[str]:
    return [f"Suite.t{n}" for n in range(TESTS) if n % 250 == 200]


def manifest(patterns: list[str], outcome: str) -> str:
    entry = '[[expect]]\ntest = {}\nall = "{}"\nreason = "Known."\npermanent = true\n'
    return "version = 1\n" + "".join(
        entry.format(json.dumps(pattern), outcome) for pattern in patterns
    )


def webgpu_like(count: int, names: int) -> tuple[list[str], list[str]]:
    """Patterns like Dawn's for WebGPU: long, with shared prefixes, many with inner stars."""
    rng = random.Random(1)
    areas = [
        "shader,execution,expression,call,builtin",
        "api,operation,command_buffer",
        "api,validation,encoding",
    ]

    def name() -> list[str]:
        file = f"webgpu:{rng.choice(areas)},texture{rng.randrange(40)}"
        test = f"{file}:sampled_{rng.randrange(8)}d_coords:"
        return [
            test,
            f'stage="{rng.choice("cfv")}"',
            f';format="rgba{rng.randrange(60)}unorm";',
            f"mode={rng.randrange(9)}",
            ";offset=true",
        ]

    patterns: set[str] = set()
    while len(patterns) < count:
        test, stage, form, mode, rest = name()
        shapes = [
            test + stage + form + mode + rest,
            test + stage + form + "*",
            f"{test}*{form}*{rest}",
        ]
        patterns.add(rng.choices(shapes, [5, 3, 2])[0])
    return sorted(patterns), [
        f"{''.join(name())};case={n}" if n % 50 else "".join(name()) for n in range(names)
    ]


def large_suite(tests: int, entries: int) -> tuple[list[str], dict[str, bool]]:
    """Patterns, a fifth with inner stars, and names with whether each fails.

    Each pattern matches one test.
    """
    names = [f"crate_{n % 97}::module_{n % 1009}::case_{n}::f32" for n in range(tests)]
    failing = names[:: tests // entries]
    patterns = [
        name if n % 5 else "{0}::*::{2}::*".format(*name.split("::"))
        for n, name in enumerate(failing)
    ]
    return patterns, dict.fromkeys(names, False) | dict.fromkeys(failing, True)


def write_junit(path: Path, results: dict[str, bool]) -> None:
    with path.open("w") as out:
        out.write(f'<testsuite name="large" tests="{len(results)}">\n')
        for name, fails in results.items():
            failure = '<failure message="sums differ"/>' if fails else ""
            out.write(f"<testcase name='{name}'>{failure}</testcase>\n")
        out.write("</testsuite>\n")
