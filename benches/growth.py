"""How each command's time grows with its input, and `history` over a hundred nights.

The projects and their reports are generated, from fixed seeds.
"""

import json
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import workloads
from measure import COMMAND, ROOT, WORK, medians, once, row, write

NIGHTS = 5
MACHINE = {
    "version": 1,
    "origin": "probe",
    "devices": [{"name": "Card", "memory_model": "discrete", "memory_bytes": 8 << 30}],
}

# Each is run in a project's folder, after the path of gpu-expect.
COMMANDS = {
    "run": "run --report /dev/null -- ../listed",
    "check": "check --device card.json --report /dev/null gpu.xml",
    "lint": "lint nights",
    "explain": "explain module_0.case_0",
    "diff": "diff --base HEAD nights",
    "update": "update --manifest stale.toml --reason Known. --permanent --dry-run nights",
    "audit": "audit --milestone 1 nights",
    "history": "history nights",
}

# A GoogleTest program with the tests of names.txt. Each line is a suite, a name, and 1 to fail.
LISTED_SOURCE = """
#include <fstream>
#include <gtest/gtest.h>
struct Listed : testing::Test {
    bool fails;
    explicit Listed(bool fails) : fails(fails) {}
    void TestBody() override { EXPECT_FALSE(fails); }
};
int main(int argc, char **argv) {
    testing::InitGoogleTest(&argc, argv);
    std::ifstream names("names.txt");
    std::string suite, name;
    for (bool fails; names >> suite >> name >> fails;)
        testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                              [=]() -> Listed * { return new Listed(fails); });
    return RUN_ALL_TESTS();
}
"""


class Size(NamedTuple):
    tests: int
    entries: int

    def folder(self) -> str:
        return f"growth-{self.tests}-{self.entries}"

    def and_larger(self) -> list["Size"]:
        """With ten times the tests, ten times the entries, and ten times both."""
        factors = [(1, 1), (10, 1), (1, 10), (10, 10)]
        return [Size(self.tests * tests, self.entries * entries) for tests, entries in factors]


USUAL = Size(2_600, 130)
# At the usual size, the commands that only read files do little but start.
LARGE = Size(20_000, 1_000)


def growth() -> None:
    write("listed.cc", LISTED_SOURCE)
    once("c++ -O1 listed.cc -lgtest -o listed")
    for size in USUAL.and_larger() + LARGE.and_larger():
        write_project(WORK / size.folder(), size)
    for name, arguments in COMMANDS.items():
        base = USUAL if name == "run" else LARGE
        lines = (f"cd {size.folder()} && {COMMAND} {arguments}" for size in base.and_larger())
        usual, *larger = medians(*lines, rounds=3)
        tests, entries, both = ratios = [seconds / usual for seconds in larger]
        row(
            f"`{name}`, {base.tests:,} tests and {base.entries:,} entries",
            f"{usual:.3f} s",
            "",
            f"ten times the tests {tests:.1f}, the entries {entries:.1f}, both {both:.1f} times",
            "at most 15",
            max(ratios) <= 15,
        )


def history() -> None:
    names = [f"crate_{n % 97}::module_{n % 1009}::case_{n}::f32" for n in range(5_000)]
    results = {name: n % 100 == 0 for n, name in enumerate(names)}
    write_nights(WORK / "history" / "nights", 100, 3, results)
    line = f"cd history && {COMMAND} history nights"
    [seconds] = medians(line, rounds=3)
    # A child's peak includes its parent's at the fork, so a small parent starts this one.
    once(f"{sys.executable} {ROOT}/benches/compare.py --peak '{line}' > peak")
    megabytes = float((WORK / "peak").read_text())
    row(
        "`history`, 100 nights, 3 devices, 5,000 tests",
        f"{seconds:.2f} s, {megabytes:.0f} MB",
        "",
        "",
        "10 s, 500 MB",
        seconds <= 10 and megabytes <= 500,
    )


def test_names(count: int) -> list[str]:
    return [f"module_{n // 100}.case_{n}" for n in range(count)]


def write_project(folder: Path, size: Size) -> None:
    """Each entry has one failing test. In stale.toml, which is also the committed manifest,
    half of them name a test that passes, so that `update` and `diff` have work."""
    names = test_names(size.tests)
    stride = size.tests // size.entries
    failing = names[::stride]
    results = dict.fromkeys(names, False) | dict.fromkeys(failing, True)
    patterns = [name if n % 10 else f"*.{name.split('.')[1]}" for n, name in enumerate(failing)]
    stale = [names[n * stride + 1] if n % 2 else name for n, name in enumerate(patterns)]

    folder.mkdir(parents=True, exist_ok=True)
    stale_text = workloads.manifest(stale, "fail").replace("all =", "discrete =")
    for name in ("stale.toml", "expectations.toml"):
        (folder / name).write_text(stale_text)
    once(f"cd {folder} && git init -q . && git add expectations.toml")
    (folder / "expectations.toml").write_text(workloads.manifest(patterns, "fail"))
    (folder / "card.json").write_text(json.dumps(MACHINE))
    lines = (f"{name.replace('.', ' ')} {int(fails)}\n" for name, fails in results.items())
    (folder / "names.txt").write_text("".join(lines))
    workloads.write_junit(folder / "gpu.xml", results)
    write_nights(folder / "nights", NIGHTS, 1, results)


def write_nights(folder: Path, nights: int, devices: int, results: dict[str, bool]) -> None:
    """A folder for each night, with a report for each device, as `run` writes them.

    Each night is a commit of the repository around `folder`. Other reports would be left out."""
    rng = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    commit = "git -c user.name=bench -c user.email=bench@example.com commit -q --allow-empty -m old"
    each = f"for _ in $(seq {nights}); do {commit} && git rev-parse HEAD; done"
    once(f"cd {folder.parent} && git init -q . && {each} > commits")
    commits = (folder.parent / "commits").read_text().split()
    for night in range(nights):
        time = datetime(2020, 1, 1) + timedelta(days=night)
        (folder / str(night)).mkdir(parents=True, exist_ok=True)
        for device in range(devices):
            card = {"name": f"Card {device}", "memory_model": "discrete", "memory_bytes": 8 << 30}
            run = {"devices": [card], "commit": commits[night], "time": f"{time.isoformat()}Z"}
            suite = {"suite": "gpu", "size": len(results), "selected": len(results)}
            lines = [record("run", MACHINE | run), record("suite", suite)]
            lines += [result_lines(name, fails, rng) for name, fails in results.items()]
            lines.append(record("end", {"exit": 0}))
            (folder / str(night) / f"{device}.jsonl").write_text("".join(lines))


def record(kind: str, fields: object) -> str:
    return f'{{"type":"{kind}",{json.dumps(fields, separators=(",", ":"))[1:]}\n'


def result_lines(name: str, fails: bool, rng: random.Random) -> str:
    """A test's `start` and `result`. There are millions, too many for `json`."""
    test = f'"suite":"gpu","name":"{name}"'
    outcome = '"outcome":"fail","message":"sums differ"' if fails else '"outcome":"pass"'
    verdict = "expected-divergence" if fails else "pass"
    return (
        f'{{"type":"start",{test}}}\n'
        f'{{"type":"result",{test},{outcome},"verdict":"{verdict}","attempts":[{{{outcome}}}],'
        f'"cards":[0],"started_us":1577836800000000,"duration_us":{rng.randrange(40_000, 60_000)},'
        f'"allocations":3,"peak_bytes":{rng.randrange(60 << 20, 64 << 20)}}}\n'
    )
