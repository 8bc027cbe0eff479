"""Runs the tests that the runner asks for, in the place of pytest's own loop."""

from __future__ import annotations

import faulthandler
import os
import signal
import time
import traceback
from typing import Any, Generator

import pytest

from . import failures, forking, options, summary
from .collection import Collection
from .requests import Requests
from .results import Result
from .runner import Runner, as_text, flush_streams

# Taken now, since tests may replace the clock.
time_now = time.perf_counter


class Worker:
    session: pytest.Session
    # For each selected item, the one that pytest would run after it.
    successors: dict[pytest.Item, pytest.Item]

    def __init__(self, runner: Runner, collection: Collection) -> None:
        self.runner = runner
        self.collection = collection
        self.requests = Requests(runner)
        self.result = Result()
        self.last_name = ""
        # It can run no more tests.
        self.is_spent = False
        # The only items that may be set up.
        self.running: list[pytest.Item] = []
        # An item keeps its markers, instance and globals, so a worker runs each only once.
        self.used: set[str] = set()
        # The running item, if no other of its test is to follow.
        self.last_item: pytest.Item | None = None
        # How many of the failures that pytest has counted are known to the runner.
        self.known_failures = 0

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, None, None]:
        self.session = session
        yield
        # The newest plugin is asked first, so no other loop can go before this one.
        session.config.pluginmanager.register(Loop(self), "gpu-expect-loop")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        """Ends the process if another plugin starts a test, which could be a withheld one."""
        if item not in self.running and item in self.collection.collected:
            self.runner.write(f"a plugin started `{item.nodeid}`, which was not asked for\n")
            os._exit(pytest.ExitCode.USAGE_ERROR)
        yield

    def serve(self) -> None:
        session = self.session
        self.collection.announce(session)
        self.known_failures = min(session.testsfailed, self.collection.failures)
        if self.runner.settings.lists_left_out or self.requests.wait() is None:
            return
        self.successors = dict(zip(session.items, session.items[1:] + session.items[:1]))

        summary.hide_progress(session.config)
        vars(session._setupstate)["teardown_exact"] = self.tear_down_after_test
        is_forked = self.runner.settings.may_fork and forking.is_safe()
        if is_forked:
            forking.fork_workers(self.runner, self.requests, session.config)
        else:
            summary.keep_captured_output(self.runner, session.config)
        self.runner.become_test_program()
        # Shows where a test hangs, when the runner ends it.
        faulthandler.register(signal.SIGTERM, self.runner.output, chain=True)
        with options.as_worker(session.config, self.collection.preferences):
            self.run_requests()
        summary.send(self.runner, session.config)

        if self.is_spent:
            if self.runner.is_context_poisoned():
                # They belong to a context that is lost, so their errors say nothing new.
                self.tear_down(None)
            self.leave_scopes(None)
            self.runner.send("spent")
            if is_forked:
                # The session's last hooks would undo what the next worker needs.
                flush_streams()
                os._exit(0)
        else:
            self.requests.end_session()
            self.runner.send("finished")

    def run_requests(self) -> None:
        flush_streams()
        while not self.is_spent:
            name = self.requests.wait()
            items = self.collection.by_name.get(name or "")
            if name is not None and items is None:
                self.runner.send("unknown", name)
            is_used = name in self.used
            self.leave_scopes(items[0] if items and not is_used else None)
            self.is_spent |= is_used
            if name is None or items is None or self.is_spent:
                return
            self.run_test(name, items)
            reason = self.session.shouldstop or self.session.shouldfail
            if reason:
                self.error(f"pytest was told to stop after `{name}`: {reason}")
                return

    def run_test(self, name: str, items: list[pytest.Item]) -> None:
        self.result, self.last_name, self.running = Result(), name, items
        self.used.add(name)
        failures_before = self.session.testsfailed
        self.requests.advance()
        self.runner.flush_counts()
        self.runner.send("start", name)
        pid, began = os.getpid(), time_now()
        try:
            for item, next_item in zip(items, [*items[1:], self.next_item(items[-1])]):
                self.last_item = item if item is items[-1] else None
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        except pytest.exit.Exception as stop:
            self.result.fail([f"it called pytest.exit: {stop.msg}"])
            self.is_spent = True
        except BaseException as error:
            self.runner.write(traceback.format_exc())
            self.result.fail(failures.of_exception(error))
            self.is_spent = True
        self.last_item = None
        if os.getpid() != pid:
            # The test has forked, and its child has returned into pytest.
            os._exit(1)
        seconds = time_now() - began
        flush_streams()
        self.is_spent |= self.runner.is_context_poisoned()
        outcome, (message, *further) = self.result.outcome_and_messages()
        if outcome == "fail":
            self.known_failures += self.session.testsfailed - failures_before
        if self.result.note:
            self.runner.send("note", as_text(self.result.note))
        end = {"name": name, "outcome": outcome, "message": message, "seconds": seconds}
        self.runner.send("end", {**end, "further_failures": further})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        if call.excinfo and not outcome.excinfo and not outcome.get_result().skipped:
            failures.attach(outcome.get_result(), call.excinfo.value)
            self.result.has_raised = True

    def tear_down_after_test(self, nextitem: pytest.Item | None) -> None:
        """Has a test that failed, or may fail, tear down only its own fixtures.

        `leave_scopes` does the rest, so that no entry or xfail mark accepts their errors.
        """
        item, state = self.last_item, self.session._setupstate
        has_failed = self.result.has_lasting_failure or self.result.has_raised
        kept: Any = nextitem
        if item is not None and (has_failed or item.get_closest_marker("xfail")):
            kept = item.parent
        type(state).teardown_exact(state, kept)

    def next_item(self, item: pytest.Item) -> pytest.Item | None:
        """The item whose fixtures pytest is to keep. At the end of a batch it is a guess."""
        name = self.requests.peek()
        if name is None and self.requests.is_last:
            return None
        planned = self.collection.by_name.get(name or "", [])
        # An item that followed itself would keep even its own fixtures.
        candidates = [*planned[:1], self.successors.get(item)]
        return next((other for other in candidates if other is not item), None)

    def leave_scopes(self, item: pytest.Item | None) -> None:
        """Tears down what was kept for a wrong guess, and that `item` does not share."""
        kept = self.session._setupstate.stack
        needed = item.listchain() if item else []
        if all(node in needed for node in kept):
            return
        failure = self.tear_down(item)
        flush_streams()
        if failure:
            self.runner.write(failure)
            self.error(f"a fixture of wide scope failed in its teardown after `{self.last_name}`")
        self.is_spent |= self.runner.is_context_poisoned()

    def tear_down(self, item: pytest.Item | None) -> str | None:
        """Tears down outside any test. Returns the text of a failure."""
        try:
            self.session._setupstate.teardown_exact(item)
        except BaseException:
            return traceback.format_exc()
        return None

    def error(self, message: str) -> None:
        self.runner.send("error", as_text(message))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # It goes last, as other plugins may change the report.
        self.result.add(report)
        if report.sections or report.outcome != "passed":
            is_echoed = self.session.config.getoption("capture", "no") == "tee-sys"
            self.runner.write(self.result.new_output(report, is_echoed))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        """Leaves a failing exit status only where the runner does not know its cause."""
        status, has_no_other = session.exitstatus, session.testsfailed == self.known_failures
        is_known = status == pytest.ExitCode.TESTS_FAILED and has_no_other
        if is_known or status == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        # A hook may still set it.
        yield


class Loop:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool:
        self.worker.serve()
        return True
