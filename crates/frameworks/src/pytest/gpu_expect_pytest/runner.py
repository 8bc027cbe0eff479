"""The way to the runner, and to the guard. `protocol.rs` is the other side."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import io
import json
import os
import select
import stat
import sys
from dataclasses import dataclass
from pathlib import Path

SETTINGS_VARIABLE = "GPU_EXPECT_PYTEST"
# A write of up to 4,096 bytes is never mixed with another writer's.
FRAME_TEXT_BYTES = 3968
# Out of the way of tests that count on low numbers.
FIRST_DESCRIPTOR = 100
ENCODER = json.JSONEncoder(separators=(",", ":"))


@dataclass(frozen=True)
class Settings:
    token: str
    # The process that lists the tests, before any other has run.
    is_first: bool
    is_launched: bool
    may_fork: bool
    # The user's own PYTHONPATH.
    python_path: str | None
    # Node ids of the modules whose import has killed a process.
    fatal_modules: list[str]
    # We have chosen PYTHONHASHSEED, so that each process collects alike.
    has_our_seed: bool
    # A folder that lasts as long as the run.
    scratch: str
    # Collect only these files.
    files: list[str] | None
    # Collect without the user's selection, and run nothing.
    lists_left_out: bool
    # The only batch, where none come on standard input.
    tests: list[str] | None
    # Run only this test, for a person at the terminal. No runner listens.
    debugged: str | None

    @classmethod
    def take(cls) -> Settings:
        """Reads them, and hides the plugin from a pytest that a test starts."""
        settings = cls(**json.loads(os.environ.pop(SETTINGS_VARIABLE)))
        os.environ.pop("PYTHONPATH", None)
        if settings.python_path is not None:
            os.environ["PYTHONPATH"] = settings.python_path
        if settings.has_our_seed:
            os.environ.pop("PYTHONHASHSEED", None)
        folder = Path(__file__).parent.parent
        sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
        if sys.argv[1:3] == ["-p", __package__]:
            del sys.argv[1:3]
        return settings


def set_aside(descriptor: int, mode: str) -> io.FileIO:
    """A copy for our own use. It is a file, since tests may mock the functions of `os`."""
    copy = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR)
    return io.FileIO(copy, mode, closefd=False)


def flush_streams() -> None:
    """Writes out what Python and C have buffered."""
    for stream in (sys.stdout, sys.stderr):
        # A test may have closed or replaced it.
        with contextlib.suppress(Exception):
            stream.flush()
    PROCESS.fflush(None)


# The C library, and the guard if it is loaded.
PROCESS = ctypes.CDLL(None)


class Runner:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.output = set_aside(1, "w")
        self.input = set_aside(0, "r")
        # A launcher may put something else in the place of the runner's socket.
        self.has_input = stat.S_ISSOCK(os.fstat(0).st_mode)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def send(self, kind: str, value: object = None) -> None:
        text = ENCODER.encode(value)
        for start in range(0, len(text), FRAME_TEXT_BYTES):
            end = start + FRAME_TEXT_BYTES
            word = kind if end >= len(text) else "part"
            self.write(f"\x1e{self.settings.token} {os.getpid()} {word} {text[start:end]}\n")

    def write(self, text: str) -> None:
        """Writes to the real standard output, whatever pytest has captured."""
        rest = memoryview(text.encode(errors="backslashreplace"))
        while rest:
            written = self.output.write(rest)
            if written:
                rest = rest[written:]
            else:
                select.select([], [self.output], [])

    def read_line(self) -> bytes:
        """The next request, or nothing at the end. The runner sends one at a time."""
        line = bytearray()
        while not line.endswith(b"\n"):
            more = self.input.read(1 << 16)
            if not more:
                return b""
            line += more
        return bytes(line)

    def become_test_program(self) -> None:
        """Tells the guard that the tests run in this process."""
        if hasattr(PROCESS, "gpu_expect_guard_adopt"):
            # Behind a launcher, only our own output keeps its frames in order with ours.
            descriptor = self.output.fileno() if self.settings.is_launched else -1
            PROCESS.gpu_expect_guard_adopt(descriptor)

    def flush_counts(self) -> None:
        """Keeps what was allocated so far out of the next test's counts."""
        if hasattr(PROCESS, "gpu_expect_guard_flush"):
            PROCESS.gpu_expect_guard_flush()

    def is_context_poisoned(self) -> bool:
        """Has the guard wait for the card, and tell the runner what the driver says."""
        if not hasattr(PROCESS, "gpu_expect_guard_end_test"):
            return False
        return bool(PROCESS.gpu_expect_guard_end_test() > 0)


def as_text(text: str) -> str:
    """Escapes lone surrogates, which the runner's strings cannot hold."""
    return text.encode(errors="backslashreplace").decode()
