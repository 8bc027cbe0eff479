"""The options of pytest and its plugins that the runner takes over, or refuses.

They are read once pytest has parsed them, so `addopts` counts too.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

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
    "xmlpath": ("--junitxml", ONE_FILE),
    "htmlpath": ("--html", ONE_FILE),
    "report_log": ("--report-log", ONE_FILE),
    "json_report": ("--json-report", ONE_FILE),
    "tx": ("--tx", "the runner starts the workers; use -n, or `gpu-expect run --launcher`"),
}
# The modes of xdist that promise nothing about which worker runs a test.
FREE_DISTRIBUTIONS = ("no", "load", "worksteal")


@dataclass(frozen=True)
class Preferences:
    """What the options ask of the whole run."""

    workers: int | None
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


def take_over(config: pytest.Config, settings: Settings) -> Preferences:
    """Switches off in pytest what the runner does in its place."""
    option = config.option
    preferences = Preferences(
        workers=take_over_xdist(config),
        most_failures=option.maxfail or None,
        echo=config.getoption("capture", "no") in ("no", "tee-sys"),
        dry_run=option.collectonly,
    )
    # An expected failure does not count towards -x.
    option.maxfail = 0
    # pytest empties this folder, under the feet of any other worker.
    if config.getoption("basetemp", None) and not settings.is_first:
        Path(option.basetemp).mkdir(parents=True, exist_ok=True)
        option.basetemp = os.path.join(option.basetemp, f"worker-{os.getpid()}")
    return preferences


def take_over_xdist(config: pytest.Config) -> int | None:
    option = config.option
    workers = config.getoption("numprocesses", None)
    if not workers:
        return None
    if workers in ("auto", "logical"):
        workers = config.hook.pytest_xdist_auto_num_workers(config=config)
    workers = min(workers, option.maxprocesses or workers)
    if workers > 1 and option.dist not in FREE_DISTRIBUTIONS:
        raise refuse(f"--dist {option.dist}", "any worker may get any test; use --dist load or -n0")
    option.numprocesses, option.dist, option.distload = 0, "no", False
    return int(workers) or None


def keep_coverage(early_config: pytest.Config) -> None:
    """Keeps pytest-cov from erasing what earlier workers have measured."""
    early_config.known_args_namespace.cov_append = True
