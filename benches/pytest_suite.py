"""Measures `run` on a pytest suite, beside bare pytest and the usual cure for sticky errors."""

import sys

from measure import COMMAND, ROOT, medians, once, row, write
from workloads import START_MS, manifest

TESTS = 200
IMPORT_SECONDS = 2
TEST_MS = 5
FAULTY = range(10, TESTS, 20)

# Stands in for a library such as PyTorch. Each process pays once for its context.
LIBRARY = f"""
import ctypes, functools, os, time
time.sleep({IMPORT_SECONDS})

@functools.lru_cache
def driver():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    time.sleep({START_MS} / 1000)
    return cuda

# As `torch.cuda.is_available()` does, at the top of a module.
if os.environ.get("EARLY"):
    ctypes.CDLL("libcuda.so.1").cuInit(0)
"""

# With FAULTS set, ten tests leave a sticky error that they do not wait for.
MODULE = f"""
import os, time, library, pytest

@pytest.mark.parametrize("n", range({TESTS}))
def test_work(n):
    assert library.driver().cuCtxSynchronize() == 0
    time.sleep({TEST_MS} / 1000)
    if os.environ.get("FAULTS") and n in {FAULTY}:
        library.driver().gpu_expect_simulate_kernel(0, 700)
"""

# A plugin that ends a poisoned worker, so that xdist starts another. Like a conftest.py, it
# imports the library, so xdist's controller pays for that too.
RESTART_HOOK = """
import os, library

def pytest_runtest_teardown():
    if library.driver().cuCtxSynchronize() != 0:
        os._exit(1)
"""

MANY = """
import pytest

@pytest.mark.parametrize("n", range(100_000))
def test_nothing(n): pass
"""

FILES = {
    "pytest.ini": "[pytest]\n",
    "library.py": LIBRARY,
    "test_work.py": MODULE,
    "restart.py": RESTART_HOOK,
}


def faulty() -> list[str]:
    return [f"test_work.py::test_work[{n}]" for n in FAULTY]


def pytest() -> None:
    for name, text in FILES.items():
        write(f"python/{name}", text)
    write("python/expectations.toml", "version = 1\n")
    write("python/faults.toml", manifest(faulty(), "fail"))
    shared = "cc -O2 -shared -fPIC -Wl,-soname,libcuda.so.1"
    once(f"{shared} -o python/libcuda.so.1 {ROOT}/tests/fixtures/driver.c")
    once("ln -sf libcuda.so.1 python/libcuda.so")
    once(f"{sys.executable} -m venv venv && venv/bin/pip install pytest pytest-xdist")
    prepare = "cd python; export FAKE=unified LD_LIBRARY_PATH=. GPU_EXPECT_SIMULATE=;"
    suite = "../venv/bin/python -m pytest"

    ours, bare = medians(f"{prepare} {COMMAND} run -- {suite}", f"{prepare} {suite}", rounds=5)
    row(
        f"`run` on pytest, {TESTS} tests",
        f"{ours:.2f} s",
        f"bare {bare:.2f} s",
        f"{ours / bare:.2f} times",
        "at most 1.1",
        ours / bare <= 1.1,
    )

    faults = len(FAULTY)
    totals = f"{faults} failed, {TESTS} passed"
    restarting = f"{suite} -p restart -n 1 --max-worker-restart {faults} | grep '{totals}'"
    ours, xdist = medians(
        f"{prepare} FAULTS=1 {COMMAND} run --manifest faults.toml -- {suite}",
        f"{prepare} FAULTS=1 {restarting}",
        rounds=3,
    )
    row(
        f"the same, {faults} sticky errors",
        f"{ours:.2f} s",
        f"xdist with a restart hook {xdist:.1f} s",
        f"{xdist / ours:.1f} times as fast",
        "at least 5",
        xdist / ours >= 5,
    )

    early = f"{prepare} EARLY=1 FAULTS=1"
    ours = once(f"{early} {COMMAND} run --manifest faults.toml -- {suite}").seconds
    row(
        "the same, where collection starts CUDA",
        f"{ours:.1f} s",
        f"xdist with a restart hook {xdist:.1f} s",
        f"{xdist / ours:.1f} times as fast",
        "",
        None,
    )

    write("items/pytest.ini", "[pytest]\n")
    write("items/test_many.py", MANY)
    plain = "../venv/bin/python -m pytest -q"
    # One round can be a fifth off, which is more than the target allows.
    ours, bare = medians(f"cd items && {COMMAND} run -- {plain}", f"cd items && {plain}", rounds=7)
    row(
        "`run` on pytest, 100,000 items",
        f"{ours:.1f} s",
        f"bare {bare:.1f} s",
        f"{ours / bare:.2f} times",
        "at most 1.15",
        ours / bare <= 1.15,
    )
