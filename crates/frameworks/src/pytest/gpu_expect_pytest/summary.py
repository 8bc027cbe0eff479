"""What pytest would have shown: its progress, its summary, and what a crash would lose."""

from __future__ import annotations

import contextlib
import io
import os
from typing import Any, Callable

import pytest

from .runner import Runner, as_text


def hide_progress(config: pytest.Config) -> None:
    """Keeps pytest's dots and names out of the tests' output.

    Wrappers of these hooks could do so too, but would add a tenth to a quick test's time.
    """
    reporter: Any = config.pluginmanager.getplugin("terminalreporter")

    def only_count(report: pytest.TestReport) -> None:
        """Summaries, such as that of --durations, read the reports from there."""
        category = config.hook.pytest_report_teststatus(report=report, config=config)[0]
        reporter.stats.setdefault(category, []).append(report)

    replacements: dict[str, Callable[..., None]] = {
        "pytest_runtest_logstart": lambda *_: None,
        "pytest_runtest_logreport": only_count,
        "pytest_runtest_logfinish": lambda *_: None,
    }
    for name, replacement in replacements.items():
        for implementation in getattr(config.hook, name).get_hookimpls():
            if implementation.plugin is reporter:
                implementation.function = replacement


def send(runner: Runner, config: pytest.Config) -> None:
    """Sends this worker's warnings, and its slowest tests under --durations."""
    reporter: Any = config.pluginmanager.getplugin("terminalreporter")
    durations: Any = config.pluginmanager.getplugin("runner")
    if reporter is None:
        return
    writer, text = reporter._tw, io.StringIO()
    real, writer._file = writer._file, text
    try:
        reporter.summary_warnings()
        durations.pytest_terminal_summary(reporter)
    finally:
        writer._file = real
    if text.getvalue().strip():
        runner.send("note", as_text(text.getvalue().strip()))


def keep_captured_output(runner: Runner, config: pytest.Config) -> None:
    """Puts files that outlive this process in the place of pytest's nameless ones."""
    capture = getattr(config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None)
    for name in ("out", "err"):
        path = os.path.join(runner.settings.scratch, f"{os.getpid()}.{name}")
        # It may capture in memory, or run on another machine.
        with contextlib.suppress(AttributeError, OSError):
            theirs = getattr(capture, name).tmpfile.fileno()
            ours = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC)
            os.dup2(ours, theirs, inheritable=False)
            os.close(ours)
            runner.send("captures", path)
