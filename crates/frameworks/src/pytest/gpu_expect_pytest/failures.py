"""The messages of failures, which an entry's `message` is matched against.

They hold no source code. pytest's own text lists the test, so it would quote
the expected message whatever went wrong.
"""

from __future__ import annotations

import builtins
import sys
import traceback

import pytest

# A report's attribute, so that it survives wherever plugins copy the report.
MESSAGES = "gpu_expect_messages"


def attach(report: pytest.TestReport | pytest.CollectReport, error: BaseException) -> None:
    # These are only wrappers, whose own text is a traceback or nothing.
    if isinstance(error, pytest.FixtureLookupError):
        return
    if isinstance(error, pytest.Collector.CollectError):
        error = error.__cause__ or error
    setattr(report, MESSAGES, of_exception(error))


def of_report(report: pytest.TestReport | pytest.CollectReport) -> list[str]:
    """One message for each separate failure."""
    attached: list[str] = getattr(report, MESSAGES, [])
    if attached:
        return attached
    text = report.longreprtext
    marked = [line[1:].strip() for line in text.splitlines() if line.startswith("E  ")]
    return ["\n".join(marked) or text]


def of_exception(error: BaseException) -> list[str]:
    """One message, or one for each member of a group."""
    members = members_of(error)
    if not members:
        return ["\ncaused by: ".join(map(own_text, with_causes(error)))]
    title = getattr(error, "message", type(error).__name__)
    return [f"{text}\nin: {title}" for member in members for text in of_exception(member)]


def members_of(error: BaseException) -> list[BaseException]:
    # Before Python 3.11, groups come from a package that pytest loads.
    home = builtins if sys.version_info >= (3, 11) else sys.modules.get("exceptiongroup")
    if isinstance(error, getattr(home, "BaseExceptionGroup", ())):
        return list(getattr(error, "exceptions", []))
    if type(error).__name__ == "MultipleDoctestFailures":
        return list(getattr(error, "failures", []))
    return []


def with_causes(error: BaseException) -> list[BaseException]:
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and not any(link is seen for seen in chain):
        chain.append(link)
        link = link.__cause__ if link.__suppress_context__ else link.__context__
    return chain


def own_text(error: BaseException) -> str:
    doctest = sys.modules.get("doctest")
    if doctest and isinstance(error, doctest.UnexpectedException):
        return own_text(error.exc_info[1])
    if doctest and isinstance(error, doctest.DocTestFailure):
        return f"doctest: got {error.got.strip()!r}, expected {error.example.want.strip()!r}"
    if isinstance(error, SyntaxError):
        # Python would quote the line.
        return f"{type(error).__name__}: {error}"
    text = "".join(traceback.format_exception_only(type(error), error)).strip()
    # As in pytest's JUnit file, so that one entry serves `run` and `check`.
    if text.startswith("AssertionError: assert "):
        return text[len("AssertionError: ") :]
    return text
