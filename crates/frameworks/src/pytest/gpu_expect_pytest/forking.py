"""Forks workers from the process that has collected, so that a fault costs no import.

A worker carries on as the pytest session, and the last one ends it. So with no
fault, every hook and exit handler runs once, as under bare pytest. The parent
only waits.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import random
import signal
import sys
import threading
import warnings
from pathlib import Path
from typing import NoReturn

import pytest

from .requests import Requests
from .runner import Runner, flush_streams

CUDA_ERROR_NOT_INITIALIZED = 3
# Threads that a worker does not miss, by their name or their Python module.
# One frees memory early, and the other serves xdist's workers.
HARMLESS_THREADS = ("jemalloc_bg_thd", "pytest_rerunfailures")


def is_safe() -> bool:
    """Whether a forked process would have all that this one has."""
    # The suite's own handler could take a worker's status from us.
    if signal.getsignal(signal.SIGCHLD) != signal.SIG_DFL:
        return False
    hindrances = (has_started_cuda, measures_coverage, has_children, has_lasting_threads)
    return not any(hindrance() for hindrance in hindrances)


def measures_coverage() -> bool:
    """What it measures is saved only by a process that ends its session."""
    coverage = getattr(sys.modules.get("coverage"), "Coverage", None)
    return coverage is not None and coverage.current() is not None


def has_started_cuda() -> bool:
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    paths = {line.split(maxsplit=5)[-1] for line in maps.splitlines() if "/libcuda.so" in line}
    for path in paths:
        try:
            status = ctypes.CDLL(path).cuDeviceGetCount(ctypes.byref(ctypes.c_int()))
        except (OSError, AttributeError):
            return True
        if status != CUDA_ERROR_NOT_INITIALIZED:
            return True
    return False


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def has_lasting_threads() -> bool:
    """OpenBLAS ends its threads before a fork. OpenMP does not, and its child would hang."""
    if not has_other_threads():
        return False
    trial = fork()
    if trial == 0:
        os._exit(0)
    os.waitpid(trial, 0)
    return has_other_threads()


def has_other_threads() -> bool:
    harmless = {threading.get_native_id()}
    for thread in threading.enumerate():
        target = getattr(thread, "_target", None)
        if getattr(target, "__module__", None) in HARMLESS_THREADS:
            harmless.add(thread.native_id or 0)
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            name = (task / "comm").read_text(errors="replace").strip()
            if int(task.name) not in harmless and name not in HARMLESS_THREADS:
                return True
    return False


def fork() -> int:
    flush_streams()
    # Python seeds it anew in the child, which would undo the suite's own seed.
    state = random.getstate()
    with warnings.catch_warnings():
        # Python warns of threads, which have been looked into.
        warnings.simplefilter("ignore", DeprecationWarning)
        pid = os.fork()
    random.setstate(state)
    return pid


def fork_workers(runner: Runner, requests: Requests, config: pytest.Config) -> None:
    """Returns in each worker, one after another, and never in this process."""
    watched = {signal.SIGCHLD, signal.SIGTERM}
    while True:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
        worker = fork()
        if worker == 0:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            requests.load()
            return
        status, is_stopped = wait_for(worker, watched, runner, config)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if is_stopped or requests.is_session_ending:
            end_as(status)
        if os.WIFSIGNALED(status):
            runner.send("replaced", {"signal": os.WTERMSIG(status)})
        else:
            runner.send("replaced", {"status": os.WEXITSTATUS(status)})


def wait_for(
    worker: int, watched: set[signal.Signals], runner: Runner, config: pytest.Config
) -> tuple[int, bool]:
    """The worker's wait status, and whether the runner has stopped us."""
    is_stopped = False
    while True:
        ended, status = os.waitpid(worker, os.WNOHANG)
        if ended:
            show_captured_output(runner, config)
            return status, is_stopped
        # Another thread may take the signal, so the wait is never long.
        received = signal.sigtimedwait(watched, 1)
        if received and received.si_signo == signal.SIGTERM:
            is_stopped = True
            show_captured_output(runner, config)
            os.kill(worker, signal.SIGTERM)


def show_captured_output(runner: Runner, config: pytest.Config) -> None:
    """Shows what a test printed before it died. We share pytest's files with the worker."""
    capture = config.pluginmanager.getplugin("capturemanager")
    if capture is not None:
        for name, text in zip(("stdout", "stderr"), capture.read_global_capture()):
            if text:
                runner.write(f"--- Captured {name} ---\n{text.rstrip()}\n")


def end_as(status: int) -> NoReturn:
    if os.WIFSIGNALED(status):
        number = os.WTERMSIG(status)
        if number != signal.SIGKILL:
            signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
    os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 1)
