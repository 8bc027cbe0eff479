"""How far a test gets past the budget before the watchdog ends it, and what watching costs."""

import re

from measure import COMMAND, WORK, medians, once, row, write

FILL = """
#include <stdlib.h>
#include <string.h>
int main(void) { for (int part = 0; part < 256; part++) memset(malloc(1 << 24), 1, 1 << 24); }
"""
BUDGET_MIB = 512


def watchdog() -> None:
    write("fill.c", FILL)
    write("sum.c", "int main(void) { for (volatile long n = 0; n < 500000000; n++); }")
    once("cc fill.c -o fill && cc sum.c -o sum")
    run = f"{COMMAND} run --kind exe --simulate"

    once(f"for _ in 1 2 3 4 5; do ! {run} gb10 --memory-limit {BUDGET_MIB}MiB -- ./fill; done > held")
    sizes = re.findall(r"watchdog, with ([\d.]+) ([MG])iB", (WORK / "held").read_text())
    most = max(float(number) * (1024 if unit == "G" else 1) for number, unit in sizes)
    work = f"the watchdog: a test that fills memory, past a budget of {BUDGET_MIB} MiB"
    row(work, f"{most - BUDGET_MIB:.0f} MiB at most, in 5 runs", "", "", "", None)

    # A discrete card has no watchdog.
    watched, unwatched = medians(f"{run} gb10 -- ./sum", f"{run} h100 -- ./sum", rounds=9)
    row(
        "the watchdog, on a test that only computes",
        f"{watched:.2f} s",
        f"none {unwatched:.2f} s",
        f"{watched / unwatched:.2f} times",
        "at most 1.02",
        watched / unwatched <= 1.02,
    )
