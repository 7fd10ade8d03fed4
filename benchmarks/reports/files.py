"""The files that a run writes."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.plots.curves import plot_curves
from millbench.benchmarks.plots.twin import most_moved, plot_twin
from millbench.benchmarks.reports.markdown import PICTURES, scorecard_page
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.sources import Source
from millbench.benchmarks.runner.split import Split
from millbench.benchmarks.tracks.detect import CURVE_FALSE_ALARM_RATES, detection_curve
from millbench.records.errors import InputError
from millbench.scenarios import twin_signals

REPORT_FILES = ("scorecard.json", "scorecard.md", "cases.parquet", "timings.json", "failures.txt", *PICTURES)
_TWIN_PANELS = 6


def write_reports(
    folder: Path,
    scorecard: Scorecard,
    cases: Mapping[str, pd.DataFrame],
    results: Sequence[Result],
    splits: Sequence[tuple[Source, Split]],
    timings: Mapping[str, float],
) -> None:
    for name, figure in zip(PICTURES, (_curves(cases.get("detect")), _twin(*splits[0])), strict=True):
        if figure is not None:
            figure.savefig(folder / name, dpi=100)
    every_case = pd.concat(cases, names=["track", None]).reset_index("track")
    every_case.to_parquet(folder / "cases.parquet", index=False)
    tasks = [{"method": e.method, "mill": e.mill, "cached": e.cached, "seconds": e.seconds} for e in results]
    texts = {
        "scorecard.json": scorecard.model_dump_json(indent=1) + "\n",
        "scorecard.md": scorecard_page(scorecard, [path.name for path in folder.iterdir()]),
        "timings.json": json.dumps({"format": 1, **timings, "tasks": tasks}, indent=1) + "\n",
        "failures.txt": "".join(f"{summary}\n{trace}\n" for summary, trace in failure_notes(results)),
    }
    for name, text in texts.items():
        if text:
            (folder / name).write_bytes(text.encode(errors="backslashreplace"))


def failure_notes(results: Sequence[Result]) -> Iterator[tuple[str, str]]:
    """A sentence and a traceback for each failure."""
    for result in results:
        for failure in result.failures:
            where = "in fit" if failure.during == "fit" else f"first on coil {failure.first_coil}"
            what = f"{result.method} failed {failure.track} on {failure.coils} coils of {result.mill}, {where}"
            yield f"{what}: {failure.trouble.summary}", failure.trouble.trace


def _curves(cases: pd.DataFrame | None) -> Figure | None:
    if cases is None or "detection_curve" not in cases:
        return None
    curves = {method: detection_curve(own) for method, own in cases.groupby("method") if method != ORACLE}
    return plot_curves(CURVE_FALSE_ALARM_RATES, curves)


def _twin(source: Source, split: Split) -> Figure | None:
    """The first of the most severe harmful faults: where it enters, what it moves most, and what the gauges read."""
    line = source.data.line
    if line.origin != "simulated":
        return None
    coil, label = max(split.labels.items(), key=lambda item: (bool(item[1].harmful), item[1].severity or 0))
    try:
        twin = twin_signals(source.data.folder, coil)
    except InputError:
        return None  # a data set may be passed on without its twins
    signals = source.data.coil(coil).signals
    moved = most_moved(signals, twin)
    gauges = [channel for channel in moved if channel in line.gauges]
    kinds = {re.sub(r"\d", "", channel): channel for channel in reversed(moved)}  # the most moved of each kind
    others = [channel for channel in moved if channel in kinds.values()]
    channels = list(dict.fromkeys([*label.channels[:1], line.quality_channel, *gauges[:1], *others]))[:_TWIN_PANELS]
    stands = "".join(f" at F{stand}" for stand in label.stands[:1])
    title = f"{label.fault}{stands}, severity {label.severity}: coil {coil} of {line.name}"
    return plot_twin(signals, twin, channels, label.active_s, title)
