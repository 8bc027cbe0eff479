#!/usr/bin/env python3
"""Measures gpu-expect beside its peers, and prints the table in docs/benchmarks.md.

Usage: benches/compare.py [GROUP...]

It needs GoogleTest, CMake, Go and a C++ compiler, and installs cargo-nextest and deqp-runner
if they are absent.
"""

import subprocess
import sys
from collections.abc import Callable

import audit_page
import growth
import large_suites
import pytest_suite
import waste
import watchdog
import workloads
from measure import COMMAND, ENV, MOCK, ROOT, WORK, install, medians, once, row, write
from workloads import START_MS, TESTS


def build_libtest() -> None:
    write("plain.rs", workloads.libtest_source(TESTS))
    once("rustc --edition 2021 -g --test plain.rs")


def harness() -> None:
    build_libtest()
    mock = f"MOCK_START_MS={START_MS} MOCK_TESTS='pass*{{}}' {MOCK}"
    ours, libtest = medians(mock.format(TESTS), "./plain --test-threads=1", rounds=21)
    row(
        f"harness, {TESTS:,} tests, debug build",
        f"{ours:.3f} s",
        f"libtest {libtest:.3f} s",
        f"{ours / libtest:.2f} times",
        "at most 1.0",
        ours <= libtest,
    )

    install("cargo-nextest", "cargo-nextest")
    write("hundred/Cargo.toml", '[workspace]\n[package]\nname = "hundred"\nedition = "2021"\n')
    write("hundred/src/lib.rs", workloads.libtest_source(100))
    once("cd hundred && cargo test --no-run")
    [ours], nextest = medians(mock.format(100)), once("cd hundred && cargo nextest run -j1").seconds
    row(
        "harness, 100 tests",
        f"{ours:.3f} s",
        f"nextest `-j1` {nextest:.1f} s",
        f"{nextest / ours:.0f} times as fast",
        "at least 70",
        nextest / ours >= 70,
    )


def run() -> None:
    build_libtest()
    ours, bare = medians(f"{COMMAND} run -- ./plain", "./plain --test-threads=1", rounds=21)
    row(
        "`run` on a libtest binary",
        f"{ours:.3f} s",
        f"bare {bare:.3f} s",
        f"{ours / bare:.2f} times",
        "at most 1.25",
        ours / bare <= 1.25,
    )
    probe, planned = medians(f"{COMMAND} probe", f"{COMMAND} run --dry-run -- ./plain")
    row(
        "of that: the probe on the simulator; listing and planning",
        f"{probe * 1e3:.0f} ms; {(planned - probe) * 1e3:.0f} ms",
        "",
        "",
        "",
        None,
    )


def gtest() -> None:
    install("gtest-runner", "deqp-runner")
    write("suite.cc", workloads.gtest_source())
    once("c++ suite.cc -lgtest -o suite")
    peer = "rm -rf out; gtest-runner run --gtest ./suite --output out --jobs 1"
    tuned = f"{peer} --tests-per-group {TESTS}"
    ours, theirs, best, bare = medians(f"{COMMAND} run -- ./suite", peer, tuned, "./suite")
    row(
        "`run` on GoogleTest",
        f"{ours:.3f} s",
        f"bare {bare:.3f} s",
        f"{ours / bare:.2f} times",
        "at most 1.25",
        ours / bare <= 1.25,
    )
    row(
        "the same",
        f"{ours:.3f} s",
        f"`gtest-runner` {theirs:.3f} s, tuned {best:.3f} s",
        f"{best / ours:.2f} times as fast as tuned",
        "faster",
        ours < best,
    )

    write("crashes.toml", workloads.manifest(workloads.crashing(), "crash"))
    write("crashes.csv", "".join(f"{name},Crash\n" for name in workloads.crashing()))
    crashing = f"CRASH=1 {COMMAND} run --manifest crashes.toml -- ./suite"
    once(f"rm starts; {crashing}")
    starts = len((WORK / "starts").read_text())
    ours, theirs, best = medians(
        crashing,
        *(f"export CRASH=1; {line} --baseline crashes.csv" for line in (peer, tuned)),
        rounds=3,
    )
    result = f"{theirs / ours:.2f} times as fast; {best / ours:.2f} times tuned"
    peers = f"`gtest-runner` {theirs:.2f} s, tuned {best:.2f} s"
    row(
        "the same, 10 expected crashes",
        f"{ours:.2f} s, {starts} start-ups",
        peers,
        result,
        "11 start-ups, 1.2 times",
        starts == 11 and theirs / ours >= 1.2,
    )


def ctest() -> None:
    write("discovered/CMakeLists.txt", workloads.CMAKE_PROJECT)
    write("discovered/suite.cc", workloads.gtest_source(100))
    once("cmake -S discovered -B discovered/build && cmake --build discovered/build")
    serial = "ctest --test-dir discovered/build"
    write("sharing.toml", "version = 1\n[run]\nfresh-process = false\n")
    [sharing] = medians(f"{COMMAND} run --manifest sharing.toml -- {serial}")
    ours, theirs = once(f"{COMMAND} run -- {serial}").seconds, once(serial).seconds
    row(
        "`run -- ctest`, 100 discovered GoogleTest cases",
        f"{ours:.1f} s",
        f"`ctest` {theirs:.1f} s",
        f"{ours / theirs:.2f} times",
        "at most 1.1",
        ours / theirs <= 1.1,
    )
    row(
        "the same, with `fresh-process = false`",
        f"{sharing:.3f} s",
        f"`ctest` {theirs:.1f} s",
        f"{theirs / sharing:.0f} times as fast",
        "at least 50",
        theirs / sharing >= 50,
    )


def lookup() -> None:
    patterns, names = workloads.webgpu_like(3328, 300_000)
    write("patterns.toml", workloads.manifest(patterns, "pass"))
    workloads.write_junit(WORK / "names.xml", dict.fromkeys(names, False))
    workloads.write_junit(WORK / "one.xml", {names[0]: False})
    check = f"{COMMAND} check --device h100 --partial --report /dev/null"
    with_patterns, without, loading = medians(
        f"{check} --manifest patterns.toml names.xml",
        f"{check} names.xml",
        f"{check} --manifest patterns.toml one.xml",
        rounds=7,
    )
    micros = (with_patterns - without - loading) / len(set(names)) * 1e6
    row(
        "finding an expectation among 3,328 patterns",
        f"{micros:.1f} µs a name",
        "",
        "",
        "at most 3 µs",
        micros <= 3,
    )


def scale() -> None:
    for tests, entries, name in [(1_000_000, 50_000, "large"), (100_000, 5_000, "tenth")]:
        patterns, results = workloads.large_suite(tests, entries)
        write(f"{name}.toml", workloads.manifest(patterns, "fail"))
        workloads.write_junit(WORK / f"{name}.xml", results)
    del patterns, results
    check = f"{COMMAND} check --device h100 --manifest {{0}}.toml {{0}}.xml"
    large, tenth = medians(check.format("large"), check.format("tenth"), rounds=5)
    # A child's peak includes its parent's at the fork, so a small parent starts this one.
    once(f"{sys.executable} {__file__} --peak '{check.format('large')}' > peak")
    megabytes = float((WORK / "peak").read_text())
    met = large <= 5 and megabytes <= 500 and large / tenth <= 12
    row(
        "`check`, 1,000,000 results, 50,000 entries",
        f"{large:.2f} s, {megabytes:.0f} MB",
        "",
        f"{large / tenth:.1f} times a tenth of it",
        "5 s, 500 MB, 12 times",
        met,
    )

    [lint] = medians(f"{COMMAND} lint --manifest large.toml", rounds=3)
    row("`lint`, 50,000 entries", f"{lint:.2f} s", "", "", "at most 5 s", lint <= 5)
    facts = subprocess.check_output([COMMAND, "probe", "--json"], env=ENV, text=True).replace(
        '"simulator"', '"probe"'
    )
    for card in range(20):
        write("card.json", facts.replace("H100", f"Card {card}"))
        options = "--device card.json --manifest tenth.toml"
        once(f"{COMMAND} check {options} --report reports/{card}.jsonl tenth.xml")
    [audit] = medians(f"{COMMAND} audit --milestone 1 --manifest tenth.toml reports", rounds=3)
    row(
        "`audit`, 20 devices' reports of 100,000 tests",
        f"{audit:.2f} s",
        "",
        "",
        "at most 5 s",
        audit <= 5,
    )


def build_stand_in() -> None:
    shared = "cc -O2 -shared -fPIC -Wl,-soname,libcuda.so.1"
    once(f"mkdir -p fake && {shared} -o fake/libcuda.so.1 {ROOT}/tests/fixtures/driver.c")
    once("ln -sf libcuda.so.1 fake/libcuda.so")


def guard() -> None:
    build_stand_in()
    once(f"cc -O2 {ROOT}/benches/guard.c -Lfake -lcuda -o loop")

    def nanoseconds(limit: str) -> list[float]:
        on_fake_driver = "FAKE=unified LD_LIBRARY_PATH=fake GPU_EXPECT_SIMULATE="
        once(f"{on_fake_driver} {COMMAND} run --memory-limit {limit} --kind exe -- ./loop")
        return [float(word) for word in (WORK / "guard.txt").read_text().split()]

    pair, other = (on - off for on, off in zip(nanoseconds("75%"), nanoseconds("off")))
    row(
        "the guard: an allocation and free; another call",
        f"{pair:+.0f} ns; {other:+.1f} ns",
        "",
        "",
        "under 200 ns; nothing",
        pair < 200 and other < 0.5,
    )


def asking() -> None:
    """`run` with the guard, against the same with none: so this is all that the guard costs."""
    build_stand_in()
    context = (
        '#[link(name = "cuda")] extern "C" { fn cuInit(flags: u32) -> i32;'
        " fn cuDevicePrimaryCtxRetain(context: &mut usize, device: i32) -> i32; }\n"
        "#[test] fn a_context() {"
        " unsafe { assert_eq!(cuInit(0) + cuDevicePrimaryCtxRetain(&mut 0, 0), 0) } }\n"
    )
    for name, first in [("no context", ""), ("a context", context)]:
        write("asking.rs", first + workloads.libtest_source(TESTS))
        once("rustc --edition 2021 -g --test asking.rs -Lfake")
        lines = (f"{COMMAND} run --memory-limit {limit} -- ./asking" for limit in ("75%", "off"))
        ours, unguarded = medians(*lines, rounds=21)
        row(
            f"asking the driver after each of {TESTS:,} tests, with {name}",
            f"{ours:.3f} s",
            f"no guard {unguarded:.3f} s",
            f"{ours / unguarded:.2f} times",
            "at most 1.05",
            ours / unguarded <= 1.05,
        )


def cards() -> None:
    sleeping = f"MOCK_TESTS='sleep-50*200' GPU_EXPECT_SIMULATE={{}} {MOCK}"
    one, four = medians(sleeping.format("h100"), sleeping.format("h100,h100,h100,h100"), rounds=1)
    row(
        "200 tests of 50 ms on four simulated cards",
        f"{four:.2f} s",
        f"one card {one:.2f} s",
        f"{one / four:.2f} times as fast",
        "at least 3.7",
        one / four >= 3.7,
    )


GROUPS: list[Callable[[], None]] = [
    harness,
    run,
    gtest,
    ctest,
    large_suites.whole_tests,
    large_suites.go,
    pytest_suite.pytest,
    lookup,
    scale,
    guard,
    asking,
    cards,
    audit_page.page,
    watchdog.watchdog,
    waste.shards,
    waste.crashes,
    waste.large,
    growth.growth,
    growth.history,
]


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--peak"]:
        return print(once(arguments[1]).megabytes)
    groups = {group.__name__: group for group in GROUPS}
    if not set(arguments) <= set(groups):
        sys.exit(f"{__doc__}\nThe groups are {', '.join(groups)}.")
    write("expectations.toml", "version = 1\n")
    once(f"cd {ROOT} && cargo build --release && cargo build --example mock")
    print("| work | gpu-expect | peers | ratio | target |\n| --- | --- | --- | --- | --- |")
    for name in arguments or groups:
        groups[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
