"""The files that a run writes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from millbench.benchmarks.reports.pages import report_page, scorecard_page
from millbench.benchmarks.reports.papers import PAPERS, PICTURES
from millbench.benchmarks.reports.publishing import badge, run_junit, summary_page
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.sources import PreparedData

REPORT_FILES = (
    "scorecard.json",
    "scorecard.md",
    "cases.parquet",
    "timings.json",
    "failures.txt",
    "report.html",
    "summary.md",
    "junit.xml",
    "badge.svg",
    *PICTURES,
)


def write_reports(
    folder: Path,
    scorecard: Scorecard,
    cases: Mapping[str, pd.DataFrame],
    results: Sequence[Result],
    prepared: Sequence[PreparedData],
    timings: Mapping[str, float],
) -> None:
    pictures = []
    for paper in PAPERS:
        first = next((each.track_data for each in prepared if each.family == paper.family), None)
        for name, picture in paper.pictures.items():
            if first and (figure := picture.draw(cases, first)) is not None:
                figure.savefig(folder / name, dpi=100)
                pictures.append(folder / name)
    (folder / "report.html").write_bytes(report_page(scorecard, cases, prepared, pictures))
    every_case = pd.concat(cases, names=["track", None]).reset_index("track")
    every_case.to_parquet(folder / "cases.parquet", index=False)
    tasks = [{"method": e.method, "mill": e.mill, "cached": e.cached, "seconds": e.seconds} for e in results]
    texts = {
        "scorecard.json": scorecard.model_dump_json(indent=1) + "\n",
        "scorecard.md": scorecard_page(scorecard, pictures),
        "summary.md": summary_page(scorecard),
        "junit.xml": run_junit(scorecard),
        "badge.svg": badge(scorecard),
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
            yield f"{what}: {failure.error.summary}", failure.error.trace
