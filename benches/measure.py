"""Runs and times the shell lines of a benchmark, and prints its rows."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "bench"
COMMAND = ROOT / "target/release/gpu-expect"
MOCK = ROOT / "target/debug/examples/mock"
ENV = {
    **{
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GPU_EXPECT", "RUST_", "CARGO_TARGET"))
    },
    "PATH": f"{os.environ['PATH']}:{WORK}/peers/bin",
    "GPU_EXPECT_LOCK_DIR": str(WORK / "locks"),
    "GPU_EXPECT_REPORT": str(WORK / "report.jsonl"),
    "GPU_EXPECT_SIMULATE": "h100",
    "STARTS": str(WORK / "starts"),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def once(line: str) -> Cost:
    """Runs a shell line that must succeed. Its output is read through a pipe, as in CI."""
    start = time.perf_counter()
    child = subprocess.Popen(
        line, shell=True, cwd=WORK, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert child.stdout
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{line} failed:\n{output[-3000:].decode(errors='replace')}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def medians(*lines: str, rounds: int = 11) -> list[float]:
    """The lines take turns, so that a busy spell weighs on all alike."""
    times = [[once(line).seconds for line in lines] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def row(work: str, ours: str, peer: str, result: str, target: str, met: bool | None) -> None:
    verdict = {True: ": met", False: ": **missed**", None: ""}[met]
    print(f"| {work} | {ours} | {peer} | {result} | {target}{verdict} |", flush=True)


def write(name: str, text: str) -> None:
    (WORK / name).parent.mkdir(parents=True, exist_ok=True)
    (WORK / name).write_text(text)


def install(program: str, crate: str) -> None:
    if not shutil.which(program, path=ENV["PATH"]):
        once(f"cargo install --locked --root peers {crate}")
