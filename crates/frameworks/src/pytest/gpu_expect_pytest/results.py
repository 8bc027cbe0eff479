"""Gives a test one outcome, from all the reports that pytest makes of it."""

from __future__ import annotations

import re

import pytest

from . import failures
from .runner import as_text


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"xfail: {report.wasxfail}" if report.wasxfail else "xfail"
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return reason.replace("Skipped: ", "", 1)


def is_subtest(report: pytest.TestReport) -> bool:
    # pytest 9 and pytest-subtests agree on this.
    return hasattr(report, "context")


def only_counts_subtests(report: pytest.TestReport) -> bool:
    """pytest 9 also fails the test whose subtests failed, which is no further failure."""
    text = report.longrepr
    return isinstance(text, str) and bool(re.fullmatch(r"contains \d+ failed subtests?", text))


def heading(report: pytest.TestReport) -> str:
    if is_subtest(report):
        return f"subtest {report.head_line}: "
    return f"error at {report.when}: " if report.when in ("setup", "teardown") else ""


def messages(report: pytest.TestReport) -> list[str]:
    return [heading(report) + message for message in failures.of_report(report)]


class Result:
    """Any failure makes a `fail`, whatever comes after it."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self.skip: str | None = None
        self.has_passed = False
        self.note = ""
        self.was_rerun = False
        self.has_lasting_failure = False
        # Known before any report is logged, which pytest-rerunfailures does after the teardown.
        self.has_raised = False
        self.sections: set[tuple[str, str]] = set()

    def add(self, report: pytest.TestReport) -> None:
        if self.has_lasting_failure and only_counts_subtests(report):
            return
        if report.failed:
            self.fail(messages(report))
        elif str(report.outcome) == "rerun":
            self.was_rerun = True
            self.failures += messages(report)
        elif is_subtest(report):
            return
        elif report.skipped and self.skip is None:
            self.skip = skip_reason(report)
        elif report.passed and report.when == "call":
            self.has_passed = True
            if hasattr(report, "wasxfail"):
                self.note = f"it passed, though it is marked xfail {report.wasxfail}".rstrip()

    def fail(self, texts: list[str]) -> None:
        self.has_lasting_failure = True
        self.failures += texts

    def new_output(self, report: pytest.TestReport, is_echoed: bool) -> str:
        """What pytest has captured since the last report, and its text of a failure."""
        captured = [] if is_echoed else report.sections
        # Each report repeats the earlier sections.
        new = [section for section in captured if section not in self.sections]
        self.sections.update(new)
        if report.failed or str(report.outcome) == "rerun":
            new.append((heading(report).rstrip(": ") or "failure", report.longreprtext))
        return "".join(f"--- {title} ---\n{text.rstrip()}\n" for title, text in new)

    def outcome_and_messages(self) -> tuple[str, list[str]]:
        """There is one message, or one for each separate failure."""
        if self.failures:
            texts = list(dict.fromkeys(self.failures))
            if self.was_rerun and not self.has_lasting_failure:
                texts[0] += "\nit failed, and then did not when pytest ran it again"
            return "fail", [as_text(text) for text in texts]
        if self.has_passed:
            return "pass", [""]
        if self.skip is not None:
            return "skip", [as_text(self.skip)]
        return "missing", ["pytest made no report of its call"]
