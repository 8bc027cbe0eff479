"""The benchmarks of wasted GPU time: uneven shards, crashes, and very large suites."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import workloads
from measure import COMMAND, MOCK, WORK, medians, once, row, write
from workloads import START_MS

SHARDS = 8


def shards() -> None:
    rng = random.Random(1)
    millis = [min(1 + int(rng.lognormvariate(3.5, 1.3)), 1500) for _ in range(400)]
    write("uneven.txt", " ".join(f"t{n}::sleep-{ms}" for n, ms in enumerate(millis)))
    suite = f'MOCK_START_MS={START_MS} MOCK_TESTS="$(cat uneven.txt)" {MOCK}'
    cards = ",".join(["h100"] * SHARDS)
    once(f"GPU_EXPECT_SIMULATE={cards} GPU_EXPECT_REPORT=night.jsonl {suite}")

    def longest(timings: str) -> float:
        """Each shard has a lock folder of its own, as if it were on another machine."""
        lines = [
            f"GPU_EXPECT_SHARD={n}/{SHARDS} GPU_EXPECT_TIMINGS={timings} "
            f"GPU_EXPECT_LOCK_DIR=locks-{n} GPU_EXPECT_REPORT=shard-{n}.jsonl {suite}"
            for n in range(1, SHARDS + 1)
        ]
        # Two at a time, so that their start-ups do not wait for a core.
        with ThreadPoolExecutor(2) as pool:
            return max(cost.seconds for cost in pool.map(once, lines))

    ideal = (sum(millis) / SHARDS + START_MS) / 1000
    by_time, by_name = longest("night.jsonl"), longest("")
    row(
        f"the longest of {SHARDS} shards of 400 uneven tests, with `--timings`",
        f"{by_time:.2f} s",
        f"by name {by_name:.2f} s; ideal {ideal:.2f} s",
        f"{by_time / ideal:.2f} times the ideal",
        "at most 1.05",
        by_time / ideal <= 1.05,
    )


def crashes() -> None:
    def suite(last: str) -> str:
        """Ten groups of 20 tests of 25 ms. The tenth test of each is `last`."""
        groups = (f"a{n}::sleep-25*9 b{n}::{last}-25 c{n}::sleep-25*10" for n in range(10))
        return f"MOCK_START_MS={START_MS} MOCK_TESTS='{' '.join(groups)}' {MOCK}"

    crashing, healthy = medians(suite("sleepsegv") + "; test $? = 101", suite("sleep"), rounds=3)
    row(
        "the harness: 200 tests of 25 ms, of which 10 crash",
        f"{crashing:.2f} s",
        f"with no crash {healthy:.2f} s",
        f"{crashing / healthy:.2f} times",
        "at most 1.1",
        crashing / healthy <= 1.1,
    )


def large() -> None:
    tests = 50_000
    if not (WORK / "fifty").exists():
        write("fifty.rs", workloads.libtest_source(tests))
        once("rustc --edition 2021 --test fifty.rs")
    ours, bare = medians(f"{COMMAND} run -- ./fifty", "./fifty --test-threads=1", rounds=5)
    results = (json.loads(line) for line in (WORK / "report.jsonl").read_text().splitlines())
    assert sum(record.get("verdict") == "pass" for record in results) == tests
    row(
        f"`run` on a libtest binary of {tests:,} tests",
        f"{ours:.2f} s",
        f"bare {bare:.2f} s",
        f"{ours / bare:.2f} times",
        "at most 1.25",
        ours / bare <= 1.25,
    )
