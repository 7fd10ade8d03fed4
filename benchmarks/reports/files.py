"""The files that a run writes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from millbench.benchmarks.reports.pages import scorecard_page
from millbench.benchmarks.reports.paired_ranking import PairedRanking
from millbench.benchmarks.reports.papers import PAPERS, PICTURES
from millbench.benchmarks.reports.publishing import badge, run_junit, summary_page
from millbench.benchmarks.reports.report import report_page
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.runner.kept_scores import SCORES_FILE, join_scores
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.sources import PreparedData
from millbench.benchmarks.tracks.monitoring.shown_answer import WORST

REPORT_FILES = (
    "scorecard.json",
    "scorecard.md",
    "cases.parquet",
    SCORES_FILE,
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
    every_case = pd.concat(cases, names=["track", None]).reset_index("track")
    every_case = every_case.loc[:, ~every_case.columns.str.startswith(WORST)]
    every_case.to_parquet(folder / "cases.parquet", index=False)
    if kept := [each.scores for each in results if isinstance(each.scores, Path)]:
        join_scores(kept, folder / SCORES_FILE)
    rankings = {track: PairedRanking(scorecard, track, cases[track]) for track in scorecard.tracks()}
    # Pictures and single cases are those of the first fit.
    cases = {track: table[table["fit"] == 0] for track, table in cases.items()}
    prepared, pictures = [each for each in prepared if not each.source.fit], []
    for paper in PAPERS:
        first = next((each.track_data for each in prepared if each.family == paper.family), None)
        for name, picture in paper.pictures.items():
            if first and (figure := picture.draw(cases, first)) is not None:
                figure.savefig(folder / name, dpi=100)
                pictures.append(folder / name)
    (folder / "report.html").write_bytes(report_page(scorecard, rankings, cases, prepared, pictures))
    timed = ("method", "mill", "fit", "cached", "seconds", "answer_seconds")
    tasks = [{name: getattr(each, name) for name in timed} for each in results]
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
