"""Makes pytest skip the tests that gpu-expect's manifest withholds on this device.

It does nothing else. Under `gpu-expect run` or `exec` it is given the skips; from
the wheel it asks the command for them. `tripwire.rs` has their format.

It is loaded into every pytest, so it imports little until there is a skip.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any, Generator, Iterator

import pytest

WILDCARD, BETWEEN_FIELDS = "\x1e", "\x1f"
WORKER_KEY = "gpu_expect_withheld"


def pytest_configure(config: pytest.Config) -> None:
    # There the runner decides which tests start.
    if config.pluginmanager.has_plugin("gpu_expect_pytest"):
        return
    text = getattr(config, "workerinput", {}).get(WORKER_KEY) or find_skips(config)
    if text:
        config.pluginmanager.register(Withholding(text), "gpu-expect-skips")


def find_skips(config: pytest.Config) -> str:
    given = os.environ.get("GPU_EXPECT_WITHHELD")
    if given:
        return Path(given).read_text("utf-8")
    manifest = next((path for path in manifests(config) if path.is_file()), None)
    # UTF-16 has a zero beside each of these letters.
    if manifest is None or b"skip" not in manifest.read_bytes().replace(b"\0", b"").lower():
        return ""
    return ask_command(manifest)


def manifests(config: pytest.Config) -> Iterator[Path]:
    named = os.environ.get("GPU_EXPECT_MANIFEST")
    if named:
        yield Path(named)
    for start in (config.invocation_params.dir, config.rootpath):
        for folder in (start, *start.parents):
            yield folder / "expectations.toml"


def ask_command(manifest: Path) -> str:
    import shutil
    import subprocess
    import sysconfig

    folders = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]
    command = shutil.which("gpu-expect", path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if command is None:
        raise pytest.UsageError(f"{manifest} withholds tests, and gpu-expect is not on the PATH")
    words = [command, "exclusions", "--for", "pytest-plugin", "--manifest", str(manifest)]
    answer = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
    if answer.returncode:
        raise pytest.UsageError(f"gpu-expect cannot say what to withhold: {answer.stderr}")
    return answer.stdout


class Withholding:
    def __init__(self, text: str) -> None:
        self.text = text
        folder, *lines = text.rstrip("\n").split("\n")
        self.folder = Path(folder)
        self.exceptions = set(os.environ.get("GPU_EXPECT_WITHHELD_EXCEPT", "").split("\n"))
        self.rules = []
        # The files that the rules name in full.
        self.files = set()
        for verb, suite, test, reason in (line.split(BETWEEN_FIELDS) for line in lines):
            self.rules.append((compiled(suite), compiled(test), verb == "withhold", reason))
            file = test.partition("::")[0]
            if file.endswith(".py") and WILDCARD not in file:
                self.files.add(file)
        self.paths: dict[Path, list[str]] = {}
        self.reasons: dict[int, str] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[WORKER_KEY] = self.text

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Under `--dist loadgroup`, xdist is about to add a test's group to its id,
        # which changes the item's hash too.
        plain_ids = {id(item): item.nodeid for item in items}
        # Other plugins may add items, so they go first.
        yield
        root = os.path.relpath(config.rootpath.resolve(), self.folder)
        suite = ("pytest" if root == "." else f"pytest:{root}").replace("-", "_")
        rules = [rule for rule in self.rules if rule[0].fullmatch(suite)]
        for item in items:
            ids = {item.nodeid, plain_ids.get(id(item), item.nodeid)}
            names = [name for node_id in ids for name in self.spellings(item, node_id)]
            for _, test, withholds, reason in rules:
                if any(test.fullmatch(name) for name in names):
                    if withholds and ids.isdisjoint(self.exceptions):
                        self.reasons[id(item)] = f"withheld: {reason}"
                        item.add_marker(pytest.mark.skip(reason=self.reasons[id(item)]))
                    break

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Under `-p no:skipping`, nothing heeds the mark."""
        if id(item) in self.reasons and not item.config.pluginmanager.has_plugin("skipping"):
            pytest.skip(self.reasons[id(item)])

    def spellings(self, item: pytest.Item, node_id: str) -> list[str]:
        own, _, inside = node_id.partition("::")
        if item.path not in self.paths:
            self.paths[item.path] = [own, *self.other_paths(item.path)]
        function, bracket, parameters = inside.partition("[")
        names = []
        for path in self.paths[item.path]:
            *scopes, last = [re.sub(r"\.py$", "", path).replace("/", "."), *function.split("::")]
            dotted = f"{'.'.join(scopes)}::{last}{bracket}{parameters}"
            names += [f"{path}::{inside}", f"{path}::{function}", dotted]
        return names

    def other_paths(self, file: Path) -> Iterator[str]:
        """Its paths from the manifest's folder, and those of the files that it is a copy of."""
        yield os.path.relpath(file, self.folder)
        yield os.path.relpath(file.resolve(), self.folder)
        for named in self.files:
            original = self.folder / named
            if original.name == file.name and (
                file.as_posix().endswith(f"/{named}")
                or (original.is_file() and original.read_bytes() == file.read_bytes())
            ):
                yield named


def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, pattern.split(WILDCARD))), re.DOTALL)
