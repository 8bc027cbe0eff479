"""The audit page in a browser. It needs Chromium and npm."""

from measure import COMMAND, ROOT, WORK, once, row


def page() -> None:
    once("npm install --silent --no-save --prefix peers playwright-core@1")
    once(f"NODE_PATH={WORK}/peers/node_modules node {ROOT}/benches/page.cjs {COMMAND} > page.txt")
    opening, filtering = map(float, (WORK / "page.txt").read_text().split())
    row(
        "the audit page in Chromium, 50,000 tests on 3 devices: opening; the slowest filter",
        f"{opening:.2f} s; {filtering:.2f} s",
        "",
        "",
        "1 s each",
        max(opening, filtering) <= 1,
    )
