"""The options of pytest and its plugins that the runner takes over, or refuses.

They are read once pytest has parsed them, so `addopts` counts too.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import pytest

from .runner import Settings

NO_TERMINAL = "tests have no terminal; use `gpu-expect exec -- pytest ...`"
NO_TESTS = "it runs no test, so there is nothing to judge"
BY_REPORT = "each worker would see another cache; use `gpu-expect run --rerun REPORT`"
ONE_FILE = "each worker would overwrite the file; use `gpu-expect run --junit FILE`"
PART_COVERED = (
    "a worker sees only a part of the coverage; pass --cov-fail-under=0, "
    "and run `coverage report --fail-under` afterwards"
)

# By the name under which pytest keeps the option: its flag, and why it is refused.
REFUSED = {
    "usepdb": ("--pdb", NO_TERMINAL),
    "trace": ("--trace", NO_TERMINAL),
    "looponfail": ("--looponfail", NO_TERMINAL),
    "help": ("--help", NO_TESTS),
    "version": ("--version", NO_TESTS),
    "markers": ("--markers", NO_TESTS),
    "cacheshow": ("--cache-show", NO_TESTS),
    "showfixtures": ("--fixtures", NO_TESTS),
    "show_fixtures_per_test": ("--fixtures-per-test", NO_TESTS),
    "setupplan": ("--setup-plan", NO_TESTS),
    "setuponly": ("--setup-only", NO_TESTS),
    "lf": ("--last-failed", BY_REPORT),
    "stepwise": ("--stepwise", BY_REPORT),
    "stepwise_skip": ("--stepwise-skip", BY_REPORT),
    "stepwise_reset": ("--stepwise-reset", BY_REPORT),
    "htmlpath": ("--html", ONE_FILE),
    "report_log": ("--report-log", ONE_FILE),
    "json_report": ("--json-report", ONE_FILE),
    "tx": ("--tx", "the runner starts the workers; use -n, or `gpu-expect run --launcher`"),
}


@dataclass(frozen=True)
class Preferences:
    """What the options ask of the whole run."""

    workers: int | None
    # xdist's --dist.
    distribution: str
    junit: str | None
    most_failures: int | None
    echo: bool
    dry_run: bool


def refuse(flag: str, why: str) -> pytest.UsageError:
    return pytest.UsageError(f"gpu-expect cannot honour {flag}: {why}")


def refuse_what_cannot_be_honoured(config: pytest.Config) -> None:
    for name, (flag, why) in REFUSED.items():
        if config.getoption(name, None):
            raise refuse(flag, why)
    # pytest-cov has put the value from coverage's own configuration here.
    early = vars(config.known_args_namespace)
    if early.get("cov_source") and not early.get("no_cov") and early.get("cov_fail_under"):
        raise refuse("--cov-fail-under", PART_COVERED)
    if hasattr(config.option, "max_warnings") and (
        config.option.max_warnings is not None or config.getini("max_warnings") is not None
    ):
        raise refuse("max_warnings", "a worker sees only a part of them; use `-W error`")


def take_over(config: pytest.Config, settings: Settings) -> Preferences:
    """Switches off in pytest what the runner does in its place."""
    option = config.option
    junit = config.getoption("xmlpath", None)
    preferences = Preferences(
        distribution=config.getoption("dist", "no"),
        workers=take_over_xdist(config),
        junit=junit and os.path.abspath(os.path.expanduser(os.path.expandvars(junit))),
        most_failures=option.maxfail or None,
        echo=config.getoption("capture", "no") in ("no", "tee-sys"),
        dry_run=option.collectonly,
    )
    # An expected failure does not count towards -x.
    option.maxfail = 0
    option.xmlpath = None
    if not settings.is_first:
        option.log_file_mode = "a"
    if preferences.workers or (config.getoption("basetemp", None) and not settings.is_first):
        take_own_basetemp(config, settings)
    return preferences


def take_own_basetemp(config: pytest.Config, settings: Settings) -> None:
    """pytest empties its folder, under the feet of any other worker. And under xdist,
    fixtures share files through the folder above theirs, which must be new for each run."""
    shared = config.getoption("basetemp", None) or os.path.join(settings.scratch, "basetemp")
    if settings.is_first and not config.option.collectonly:
        shutil.rmtree(shared, ignore_errors=True)
    Path(shared).mkdir(parents=True, exist_ok=True)
    config.option.basetemp = os.path.join(shared, f"worker-{os.getpid()}")


def take_over_xdist(config: pytest.Config) -> int | None:
    option = config.option
    workers = count_workers(config, option)
    if not workers:
        return None
    if option.dist == "each":
        raise refuse("--dist each", "each test runs once; use `gpu-expect run --repeat N`")
    os.environ["PYTEST_XDIST_WORKER_COUNT"] = str(workers)
    option.numprocesses, option.dist, option.distload = 0, "no", False
    return workers


def count_workers(config: pytest.Config, option: argparse.Namespace) -> int:
    workers = vars(option).get("numprocesses") or 0
    if workers in ("auto", "logical"):
        workers = config.hook.pytest_xdist_auto_num_workers(config=config)
    return int(min(workers, vars(option).get("maxprocesses") or workers))


def keep_coverage(early_config: pytest.Config) -> None:
    """Keeps pytest-cov from erasing what earlier workers have measured."""
    early_config.known_args_namespace.cov_append = True


def name_worker(early_config: pytest.Config, settings: Settings) -> None:
    """Under -n, sets xdist's variables before any conftest reads them."""
    workers = count_workers(early_config, early_config.known_args_namespace)
    if workers:
        os.environ["PYTEST_XDIST_WORKER"] = f"gw{os.environ.get('GPU_EXPECT_WORKER', 0)}"
        os.environ["PYTEST_XDIST_WORKER_COUNT"] = str(workers)
        os.environ["PYTEST_XDIST_TESTRUNUID"] = settings.token[::-1] * 2


@contextlib.contextmanager
def as_worker(config: pytest.Config, preferences: Preferences) -> Iterator[None]:
    """Gives xdist's fixtures their answers. Other plugins must not see these at the
    session's start or end, or they would wait for a controller."""
    if preferences.workers:
        vars(config)["workeroutput"] = {}
        vars(config)["workerinput"] = {
            "workerid": os.environ.get("PYTEST_XDIST_WORKER", "gw0"),
            "workercount": preferences.workers,
            "testrunuid": os.environ.get("PYTEST_XDIST_TESTRUNUID", ""),
        }
    try:
        yield
    finally:
        vars(config).pop("workerinput", None)


def group_of(item: pytest.Item, distribution: str) -> str | None:
    """Tests with the same answer run in one worker."""
    if distribution == "loadfile":
        return item.nodeid.split("::")[0]
    if distribution == "loadscope":
        return item.nodeid.partition("[")[0].rpartition("::")[0]
    if distribution == "loadgroup":
        marks = item.iter_markers("xdist_group")
        names = {str(one.args[0] if one.args else one.kwargs.get("name")) for one in marks}
        return "_".join(sorted(names)) or None
    return None


def time_limit(item: pytest.Item) -> float | None:
    """The limit that pytest-timeout gives the test, in seconds. 0 is none at all."""
    mark = item.get_closest_marker("timeout")
    given = mark and (mark.args[0] if mark.args else mark.kwargs.get("timeout"))
    limit = vars(item.config).get("_env_timeout") if given is None else given
    return None if limit is None else float(limit)
