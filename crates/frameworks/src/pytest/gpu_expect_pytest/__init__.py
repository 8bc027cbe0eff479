"""The pytest plugin of gpu-expect, which loads it with `-p`.

pytest collects as it always does. The plugin tells the runner what was found,
and then runs the tests that the runner asks for, and no others.

- `runner` holds the settings, and speaks to the runner and the guard.
- `options` takes over or refuses some of pytest's options.
- `collection` makes the listing.
- `requests` keeps the tests that were asked for, across the death of a worker.
- `forking` replaces a worker without a second import.
- `worker` runs tests, and `results` gives each one outcome.
- `failures` words the message of each failure.
- `summary` hides pytest's progress, and keeps its summary and what a crash would lose.
- `debugging` runs one test at the terminal instead.

It needs Python 3.8 and pytest 7. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from typing import Generator

import pytest

from . import options
from .collection import Collection
from .debugging import OneTest
from .runner import Runner, Settings
from .worker import Worker

SETTINGS = Settings.take()
# At import, since pytest is about to capture the standard streams.
RUNNER = Runner(SETTINGS) if SETTINGS.debugged is None else None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    options.name_worker(early_config, SETTINGS)
    if not SETTINGS.is_first:
        options.keep_coverage(early_config)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    options.refuse_what_cannot_be_honoured(config)
    preferences = options.take_over(config, SETTINGS)
    register = config.pluginmanager.register
    if RUNNER is None:
        register(OneTest(SETTINGS.debugged), "gpu-expect-debugging")
    else:
        collection = Collection(RUNNER, preferences)
        register(collection, "gpu-expect-collection")
        register(Worker(RUNNER, collection), "gpu-expect-worker")
    yield
