"""Follows pytest's collection, and tells the runner what it found."""

from __future__ import annotations

import dataclasses
import fnmatch
import glob
import os
import shlex
from pathlib import Path
from typing import Any, Generator, Iterator

import pytest

from . import failures, options
from .options import Preferences
from .results import skip_reason
from .runner import Runner, as_text

# The plugins that say what we say ourselves, or nothing of use.
OWN = ("terminalreporter", "cacheprovider")
# The settings that say which tests pytest finds.
DISCOVERY_SETTINGS = (
    "testpaths",
    "norecursedirs",
    "python_files",
    "python_classes",
    "python_functions",
)


class Collection:
    def __init__(self, runner: Runner, preferences: Preferences) -> None:
        self.runner = runner
        self.preferences = preferences
        files = runner.settings.files
        self.files = None if files is None else {Path(file) for file in files}
        self.collected: list[pytest.Item] = []
        # The modules and classes that failed or skipped themselves, as listed.
        self.uncollected: list[dict[str, object]] = []
        # How many failures pytest has counted for them.
        self.failures = 0
        # The file that each node id was first seen in.
        self.homes: dict[str, Path] = {}
        # pytest may collect several items of a file under one id. They count as one test.
        self.by_name: dict[str, list[pytest.Item]] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, None, None]:
        config = session.config
        if self.runner.settings.lists_left_out:
            named = [argument.split("::")[0] for argument in config.args]
            everything = [*whole_suite(config), *named]
            config.args = [str(path) for path in self.files or everything]
            config.option.ignore = config.option.ignore_glob = None
        elif self.runner.settings.is_first and config.getoption("basetemp", None):
            # This empties it, which must not wait until other workers are inside.
            vars(config)["_tmp_path_factory"].getbasetemp()
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self.files is None or collection_path.name == "__init__.py":
            return None
        is_needed = collection_path in self.files or collection_path.is_dir()
        return None if is_needed else True

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_keep_off_fatal_modules(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        if as_text(collector.nodeid) not in self.runner.settings.fatal_modules:
            return None
        return pytest.CollectReport(collector.nodeid, "failed", "its import is fatal", [])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self.runner.send("importing", as_text(collector.nodeid))
        outcome = yield
        if outcome.excinfo:
            return
        if is_file:
            self.runner.send("imported")
        report = outcome.get_result()
        if report.passed:
            return
        # Under --doctest-modules, a file has two collectors that end alike.
        found = uncollected(collector, report)
        self.claim_id(collector)
        known = ((other["name"], other["outcome"]) for other in self.uncollected)
        if (found["name"], found["outcome"]) not in known:
            self.uncollected.append(found)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.failures += report.failed

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected.append(item)

    def claim_id(self, node: pytest.Item | pytest.Collector) -> None:
        """Outside its root folder, pytest may give one id to tests of different files."""
        home = self.homes.setdefault(node.nodeid, node.path)
        if home != node.path and not self.runner.settings.lists_left_out:
            raise pytest.UsageError(
                f"`{node.nodeid}` names a test of {home} and one of {node.path}, so the manifest "
                "cannot tell them apart; give pytest a --rootdir that holds both"
            )

    def announce(self, session: pytest.Session) -> None:
        """Sends the listing."""
        config = session.config
        for item in [*self.collected, *session.items]:
            self.claim_id(item)
        selected = set(map(id, session.items))
        deselected = [item for item in self.collected if id(item) not in selected]
        for item in session.items:
            self.by_name.setdefault(as_text(item.nodeid), []).append(item)
        selected_names = set(self.by_name)
        # A plugin that shares tests out chooses anew among fewer files.
        for item in deselected:
            self.by_name.setdefault(as_text(item.nodeid), [item])

        files: dict[Path, int] = {}
        groups: dict[str | None, int | None] = {None: None}
        distribution = self.preferences.distribution if self.preferences.workers else "no"
        is_timed = config.pluginmanager.has_plugin("timeout")
        tests = [
            (
                name,
                files.setdefault(item.path, len(files)),
                name in selected_names,
                groups.setdefault(options.group_of(item, distribution), len(groups)),
                options.time_limit(item) if is_timed else None,
            )
            for name, (item, *_) in self.by_name.items()
        ]
        is_first = self.runner.settings.is_first
        listing = {
            "root": as_text(str(config.rootpath)),
            "files": [as_text(str(file)) for file in files],
            "tests": tests,
            "uncollected": self.uncollected,
            "paths": [as_text(path) for path in config.option.file_or_dir],
            "filters": filters(config, len(self.by_name) > len(selected_names)) if is_first else [],
            "header": header(config) if is_first else [],
            "names_packages": config.option.pyargs,
            "preferences": dataclasses.asdict(self.preferences),
            "is_partial": self.files is not None,
            "has_input": self.runner.has_input,
        }
        self.runner.send("listing", listing)


def uncollected(collector: pytest.Collector, report: pytest.CollectReport) -> dict[str, object]:
    output = "".join(text for _, text in report.sections)
    if report.failed:
        raised = getattr(getattr(report, "call", None), "excinfo", None)
        if raised:
            failures.attach(report, raised.value)
        message = "\n".join(failures.of_report(report))
        output += report.longreprtext
    else:
        message = skip_reason(report)
    return {
        "name": as_text(collector.nodeid or "."),
        "file": as_text(str(collector.path)),
        "outcome": "fail" if report.failed else "skip",
        "message": as_text(message),
        "output": as_text(output),
    }


def header(config: pytest.Config) -> list[str]:
    """What the project and its plugins say before the tests, such as a seed."""
    others = [plugin for name, plugin in config.pluginmanager.list_name_plugin() if name in OWN]
    hook = config.pluginmanager.subset_hook_caller("pytest_report_header", others)
    lines: list[object] = []
    for answer in hook(config=config, start_path=config.invocation_params.dir, startdir=None):
        lines += [answer] if isinstance(answer, str) else answer
    return [as_text(str(line)) for line in lines]


def whole_suite(config: pytest.Config) -> list[Path]:
    """Where pytest looks when it is started in its root folder with no arguments."""
    root = glob.escape(str(config.rootpath))
    patterns = [os.path.join(root, pattern) for pattern in config.getini("testpaths")]
    found = [Path(path) for pattern in patterns for path in glob.glob(pattern, recursive=True)]
    return found or [config.rootpath]


def filters(config: pytest.Config, has_deselected: bool) -> list[str]:
    """What makes this run less than the whole suite. Empty for a full run."""
    found = []
    if any("::" in argument for argument in config.args) or leaves_out_a_file(config):
        found += config.args
    # What the configuration file leaves out is no part of the suite.
    words = [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *config.invocation_params.args]
    words = [line for word in words for line in expanded(config, str(word))]
    found += [word for word in words if str(word).startswith("--ignore")]
    for override in config.getoption("override_ini", None) or []:
        is_given = any(str(word).endswith(override) for word in words)
        if is_given and (override.startswith(DISCOVERY_SETTINGS) or "--ignore" in override):
            found.append(f"-o {override}")
    if has_deselected:
        expressions = {"-k": config.option.keyword, "-m": config.option.markexpr}
        named = [(flag, value) for flag, value in expressions.items() if value]
        named += [("--deselect", prefix) for prefix in config.option.deselect or []]
        for flag, value in named:
            if any(str(word).endswith(value) for word in words):
                found.append(f"{flag} {value}")
        if not named:
            found.append("(deselected by a plugin)")
    return [as_text(str(word)) for word in found]


def expanded(config: pytest.Config, word: str) -> list[str]:
    """pytest reads `@FILE` as a word on each line."""
    file = config.invocation_params.dir / word[1:]
    if not (word.startswith("@") and file.is_file()):
        return [word]
    return [inner for line in file.read_text().splitlines() for inner in expanded(config, line)]


def leaves_out_a_file(config: pytest.Config) -> bool:
    here = config.invocation_params.dir
    chosen = {(here / argument).resolve() for argument in config.args}
    return any(
        next(test_files(path.resolve(), chosen, config), None) for path in whole_suite(config)
    )


def test_files(start: Path, chosen: set[Path], config: pytest.Config) -> Iterator[str]:
    """The files under `start` that look like test modules, and are not under `chosen`."""

    def matches(name: str, setting: str) -> bool:
        return any(fnmatch.fnmatch(name, pattern) for pattern in config.getini(setting))

    def is_searched(folder: Path) -> bool:
        is_environment = any((folder / sign).exists() for sign in ("pyvenv.cfg", "conda-meta"))
        return not (folder in chosen or is_environment or matches(folder.name, "norecursedirs"))

    if chosen & {start, *start.parents}:
        return
    if start.is_file():
        yield start.name
    for folder, folders, names in os.walk(start):
        folders[:] = [name for name in folders if is_searched(Path(folder, name))]
        for name in names:
            if matches(name, "python_files") and Path(folder, name) not in chosen:
                yield name
