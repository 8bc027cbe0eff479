"""The pytest suite that the benchmarks work on, and the usual cure for its sticky errors."""

from workloads import START_MS

TESTS = 200
IMPORT_SECONDS = 2
TEST_MS = 5
FAULTY = range(10, TESTS, 20)

# Stands in for a library such as PyTorch. Each process pays once for its context.
LIBRARY = f"""
import ctypes, functools, time
time.sleep({IMPORT_SECONDS})

@functools.lru_cache
def driver():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    time.sleep({START_MS} / 1000)
    return cuda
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

# A plugin that ends a poisoned worker, so that xdist starts another.
RESTART_HOOK = """
import os

def pytest_runtest_teardown():
    import library
    if library.driver().cuCtxSynchronize() != 0:
        os._exit(1)
"""

FILES = {
    "pytest.ini": "[pytest]\n",
    "library.py": LIBRARY,
    "test_work.py": MODULE,
    "restart.py": RESTART_HOOK,
}


def faulty() -> list[str]:
    return [f"test_work.py::test_work[{n}]" for n in FAULTY]
