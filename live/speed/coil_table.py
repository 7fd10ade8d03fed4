"""The control room's table of coils in Chromium, with a hundred coils and with ten thousand."""

from collections.abc import Callable
from math import inf
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import TYPE_CHECKING

from millbench.benchmarks.speed.rows import Budget, Row, Unmeasured
from millbench.live.line import LiveLine
from millbench.live.speed.chromium import chromium
from millbench.live.speed.made_coils import add_coils

if TYPE_CHECKING:
    from playwright.sync_api import Page

_FEW, _MANY, _REPEATS = 100, 10_000, 5
_MOST_GROWTH = 2.0


def compare(scratch: Path) -> list[Row]:
    line = LiveLine(store=scratch, speed=inf, period_s=0.5, coils=1, method="zscore", diagnose=False, port=0)
    with chromium() as browser:
        if browser is None:
            return [Unmeasured("The table of coils", "it needs playwright, and chromium on the PATH")]
        with line:
            line.wait()
            page, times_s = browser.new_page(), []
            for first, last in ((2, _FEW), (_FEW + 1, _MANY)):
                add_coils(line.store, range(first, last + 1))
                times_s.append(_times_s(page, f"{line.addresses['http']}/coils"))
    rows: list[Row] = []
    for name, (many_s, processor_s) in times_s[1].items():
        few_s = times_s[0][name][0]
        work = f"{name} the table of {_MANY:,} coils, {processor_s:.2f} s of it in the line; {_FEW} take {few_s:.2f} s"
        rows.append(Budget(work, many_s, most_s=_MOST_GROWTH * few_s))
    return rows


def _times_s(page: "Page", address: str) -> dict[str, tuple[float, float]]:
    """By the wall's clock, and in this process."""

    def opened() -> None:
        page.goto(address)
        page.wait_for_function("window.did_handshake && document.querySelectorAll('room-chart svg').length === 5")

    def sorted_again() -> None:
        before = page.locator("table").inner_text()
        page.locator("th", has_text="FDT error").click()
        page.wait_for_function("before => document.querySelector('table').innerText !== before", arg=before)

    return {"Open": _medians_s(opened), "Sort": _medians_s(sorted_again)}


def _medians_s(work: Callable[[], None]) -> tuple[float, float]:
    wall_s, processor_s = [], []
    for _ in range(_REPEATS):
        start_s, used_s = perf_counter(), process_time()
        work()
        wall_s.append(perf_counter() - start_s)
        processor_s.append(process_time() - used_s)
    return median(wall_s), median(processor_s)
