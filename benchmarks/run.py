"""Running a suite from start to finish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.reports.building import build_scorecard, join_cases
from millbench.benchmarks.reports.files import REPORT_FILES, write_reports
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.runner.cache import working_cache
from millbench.benchmarks.runner.method_specs import Methods, method_specs
from millbench.benchmarks.runner.preparation import (
    OnProgress,
    check_data_options,
    gather_sources,
    known_tracks,
    prepare,
    quietly,
)
from millbench.benchmarks.runner.processes import workers
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.schedule import gather_results
from millbench.benchmarks.runner.sources import PreparedData
from millbench.records.errors import InputError
from millbench.records.validation import as_list
from millbench.scenarios.suite import Suite, SuiteSplit, load_suite


@dataclass(frozen=True)
class Run:
    scorecard: Scorecard = field(repr=False)  # a notebook would print thousands of rows
    results: list[Result] = field(repr=False)  # for each method and mill: cases, times, and failures with tracebacks
    files: list[Path]


def run(
    suite: str | Path | Suite = "quick",
    out: str | Path = "millbench-out",
    *,
    seed: int = 0,
    split: SuiteSplit | None = None,
    tracks: str | Sequence[str] = (),
    methods: Methods = (),
    parameters: Mapping[str, Mapping[str, Any]] | None = None,
    mills: str | Sequence[str] = (),
    data: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    send: Sequence[str | Path] = (),
    cache: bool = True,
    on_progress: OnProgress = quietly,
) -> Run:
    """Scores methods on a suite's simulated mills, or on the data set folder ``data``, and writes the reports.

    A method is a name, ``module:Class``, ``file.py:Class``, a class or an object. ``methods`` is one of them, a list,
    or a dict from the names that they are to have. An object is copied, and yours stays unfitted.
    ``split``, ``tracks``, ``methods`` and ``mills`` replace the suite's, and ``parameters`` override its own. Each
    track's baselines and oracle always take part. With ``scheduler``, a Dask cluster works in place of ``jobs``, and
    gets the files in ``send`` beside the methods' code.
    Bad input raises ``InputError``. A method that fails does not: it is listed in ``scorecard.failures``.
    """
    start_s = perf_counter()
    suite = load_suite(suite, split)
    tracks, mills = as_list(tracks), as_list(mills)
    check_data_options(suite, mills, data)
    out, tracks = Path(out), known_tracks(tracks or suite.tracks, suite)
    check_out_folder(out, REPORT_FILES)
    specs = method_specs(methods, suite, tracks, parameters or {}, send)
    tracks = [track for track in tracks if any(track in spec.tracks for spec in specs)]

    with working_cache(cache) as (store, scratch), workers(jobs, scheduler) as executor, threadpool_limits(1):
        if scheduler is not None and executor is not None:
            on_progress("Waiting for a worker", 0, 1)
            on_progress("Waiting for a worker", executor.submit(int, 1).result(), 1)
        sources = gather_sources(suite, tracks, seed, mills, data, store, executor, on_progress)
        prepared, unusable = prepare(sources, suite, seed, tracks)
        data_s = perf_counter() - start_s
        scoring = partial(on_progress, "Scoring methods")
        results = gather_results(prepared, specs, suite, seed, store, scratch, executor, scoring)
        timings = {"jobs": jobs, "data_s": data_s, "methods_s": perf_counter() - start_s - data_s}

        if not (cases := join_cases(results)):
            raise InputError(
                f"{data or suite.name}: its truth has nothing for {', '.join(tracks)}. Choose another track."
            )
        scorecard = build_scorecard(suite, seed, tracks, prepared, unusable, specs, results, cases)
        return publish(out, scorecard, cases, results, prepared, timings)


def publish(
    out: Path,
    scorecard: Scorecard,
    cases: Mapping[str, pd.DataFrame],
    results: list[Result],
    prepared: Sequence[PreparedData],
    timings: Mapping[str, float],
) -> Run:
    with staged_out_folder(out, REPORT_FILES) as staged:
        write_reports(staged, scorecard, cases, results, prepared, timings)
    return Run(scorecard, results, [out / name for name in REPORT_FILES if (out / name).exists()])
