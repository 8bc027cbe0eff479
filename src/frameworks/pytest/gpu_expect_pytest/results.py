"""Gives a test one outcome, from all the reports that pytest makes of it."""

from __future__ import annotations

import pytest

from .runner import as_text


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"xfail: {report.wasxfail}" if report.wasxfail else "xfail"
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return reason.replace("Skipped: ", "", 1)


def failure_text(report: pytest.TestReport | pytest.CollectReport) -> str:
    """pytest's text, under a line that names the exception, as in its short summary."""
    text = report.longreprtext
    crash = getattr(report.longrepr, "reprcrash", None)
    marked = [line[1:] for line in text.splitlines() if line.startswith("E  ")]
    lines = crash.message.splitlines() if crash else marked[-1:]
    return f"{lines[0].strip()}\n\n{text}" if lines else text


def is_subtest(report: pytest.TestReport) -> bool:
    # pytest 9 and pytest-subtests agree on this.
    return hasattr(report, "context")


def heading(report: pytest.TestReport) -> str:
    if is_subtest(report):
        return f"subtest {report.head_line}: "
    return f"error at {report.when}: " if report.when in ("setup", "teardown") else ""


class Result:
    """Any failure makes a `fail`, whatever comes after it."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self.skip: str | None = None
        self.has_passed = False
        self.was_rerun = False
        self.has_lasting_failure = False
        self.sections: set[tuple[str, str]] = set()

    def add(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.fail(heading(report) + failure_text(report))
        elif str(report.outcome) == "rerun":
            self.was_rerun = True
            self.failures.append(heading(report) + failure_text(report))
        elif is_subtest(report):
            return
        elif report.skipped and self.skip is None:
            self.skip = skip_reason(report)
        elif report.passed and report.when == "call":
            self.has_passed = True

    def fail(self, text: str) -> None:
        self.has_lasting_failure = True
        self.failures.append(text)

    def new_output(self, report: pytest.TestReport) -> str:
        """What pytest has captured since the last report. Each repeats the earlier sections."""
        new = [section for section in report.sections if section not in self.sections]
        self.sections.update(new)
        return "".join(f"--- {title} ---\n{text.rstrip()}\n" for title, text in new)

    def outcome_and_message(self) -> tuple[str, str]:
        if self.failures:
            texts = list(dict.fromkeys(self.failures))
            if self.was_rerun and not self.has_lasting_failure:
                texts.insert(0, "it failed, and then did not when pytest ran it again")
            return "fail", as_text("\n\n".join(texts))
        if self.has_passed:
            return "pass", ""
        if self.skip is not None:
            return "skip", as_text(self.skip)
        return "missing", "pytest made no report of its call"
