"""Runs one test under a debugger, with pytest's own loop and output."""

from __future__ import annotations

from typing import Generator

import pytest

from .runner import as_text


class OneTest:
    """A node id on the command line would not do: it adds to the user's paths."""

    def __init__(self, name: str | None) -> None:
        self.name = name

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        items[:] = [item for item in items if as_text(item.nodeid) == self.name]
