"""The tests that the runner has asked for, and how far the workers have come."""

from __future__ import annotations

import json
import mmap
import struct
import tempfile

from .runner import Runner, set_aside

# How many tests of the batch have begun, and whether the session is ending.
PROGRESS = struct.Struct("Q?")


class Requests:
    """Kept in a file and in shared memory, so that a worker's successor can go on."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        with tempfile.TemporaryFile() as file:
            self.file = set_aside(file.fileno(), "r+")
        self.progress = mmap.mmap(-1, PROGRESS.size)
        self.tests: list[str] = []
        # No further batch is likely to come.
        self.is_last = True
        if runner.settings.tests is not None:
            self.store(json.dumps({"tests": runner.settings.tests, "is_last": True}).encode())

    def store(self, request: bytes) -> None:
        self.file.seek(0)
        self.file.truncate()
        self.file.write(request)
        PROGRESS.pack_into(self.progress, 0, 0, False)
        self.load()

    def load(self) -> None:
        """Takes up the batch that the last worker had."""
        self.file.seek(0)
        request = json.loads(self.file.readall())
        self.tests, self.is_last = request["tests"], request["is_last"]

    @property
    def begun(self) -> int:
        return int(PROGRESS.unpack(self.progress)[0])

    @property
    def is_session_ending(self) -> bool:
        return bool(PROGRESS.unpack(self.progress)[1])

    def end_session(self) -> None:
        PROGRESS.pack_into(self.progress, 0, self.begun, True)

    def peek(self) -> str | None:
        """The batch's next test."""
        begun = self.begun
        return self.tests[begun] if begun < len(self.tests) else None

    def wait(self) -> str | None:
        """The next test, from a new batch if need be. None when no more will come."""
        if self.peek() is None and self.runner.settings.tests is None and self.runner.has_input:
            request = self.runner.read_line()
            if request:
                self.store(request)
        return self.peek()

    def advance(self) -> None:
        PROGRESS.pack_into(self.progress, 0, self.begun + 1, False)
