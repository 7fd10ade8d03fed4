"""Running a suite from start to finish."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter

from threadpoolctl import threadpool_limits

from millbench.benchmarks.reports.files import REPORT_FILES, write_reports
from millbench.benchmarks.reports.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.reports.scorecard import Scorecard, Skip, build_scorecard, join_cases
from millbench.benchmarks.runner.cache import Cache, cache_folder
from millbench.benchmarks.runner.entrants import enter
from millbench.benchmarks.runner.processes import workers
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.schedule import gather_results
from millbench.benchmarks.runner.sources import Prepared, Source, given_source, simulated_source
from millbench.benchmarks.runner.subject import Subject
from millbench.benchmarks.subjects import SUBJECTS
from millbench.benchmarks.tracks import TRACKS
from millbench.records.errors import InputError, did_you_mean
from millbench.scenarios.mills import load_mill
from millbench.scenarios.suite import Suite, load_suite
from millbench.simulator.spec import MillSpec


@dataclass(frozen=True)
class Run:
    scorecard: Scorecard
    results: list[Result]  # for each method and mill: cases, times, and failures with their tracebacks
    files: list[Path]


def run(
    suite: str | Path | Suite = "quick",
    out: str | Path = "millbench-out",
    *,
    seed: int = 0,
    tracks: Sequence[str] = (),
    methods: Sequence[str] = (),
    mills: Sequence[str] = (),
    data: str | Path | None = None,
    jobs: int = 1,
    cache: bool = True,
    on_progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Run:
    """Scores methods on a suite's simulated mills, or on the data set folder ``data``, and writes the reports.

    ``tracks``, ``methods`` and ``mills`` replace the suite's. Each track's baselines and oracle always take part.
    Bad input raises ``InputError``. A method that fails does not: it is listed in ``scorecard.failures``.
    """
    start_s = perf_counter()
    suite = suite if isinstance(suite, Suite) else load_suite(suite)
    if data is not None and mills:
        raise InputError("--data scores a finished data set, so --mill has no meaning with it. Leave one out.")
    out, tracks = Path(out), _known_tracks(tracks or suite.tracks, suite)
    check_out_folder(out, REPORT_FILES)
    entrants = enter(methods, suite, tracks)
    tracks = [track for track in tracks if any(track in entrant.tracks for entrant in entrants)]
    subjects = [subject for subject in SUBJECTS if set(subject.tracks) & set(tracks)]
    studies = [
        (subject, study, mill)
        for subject in (subjects if data is None else ())
        for study in [getattr(suite, subject.table)]
        for mill in _distinct_mills(mills or getattr(study, "mills", ()) or suite.mills)
    ]

    with (
        tempfile.TemporaryDirectory(prefix="millbench-") as throwaway,
        Cache(cache_folder() if cache else Path(throwaway)) as store,
        store.scratch() as scratch,
        workers(jobs) as executor,
        threadpool_limits(1),
    ):
        sources = [] if data is None else list(product(subjects, [given_source(data)]))
        for subject, study, mill in studies:
            served = ", ".join(track for track in subject.tracks if track in tracks)
            rolling = partial(on_progress, f"Rolling coils on {mill.name} for {served}")
            sources.append((subject, simulated_source(subject, study, mill, seed, store, executor, rolling)))
        prepared, unusable = _prepare(sources, suite, seed, tracks)
        data_s = perf_counter() - start_s
        scoring = partial(on_progress, "Scoring methods")
        results = gather_results(prepared, entrants, suite, seed, store, Path(scratch), executor, scoring)
        timings = {"jobs": jobs, "data_s": data_s, "methods_s": perf_counter() - start_s - data_s}

        if not (cases := join_cases(results)):
            raise InputError(
                f"{data or suite.name}: its truth has nothing for {', '.join(tracks)}. Choose another track."
            )
        scorecard = build_scorecard(suite, seed, tracks, prepared, unusable, entrants, results, cases)
        with staged_out_folder(out, REPORT_FILES) as staged:
            write_reports(staged, scorecard, cases, results, prepared, timings)
    return Run(scorecard, results, [out / name for name in REPORT_FILES if (out / name).exists()])


def _known_tracks(names: Sequence[str], suite: Suite) -> list[str]:
    """With no names, every track that the suite has a table for."""
    tables = {track: subject.table for subject in SUBJECTS for track in subject.tracks}
    for name in names:
        if name not in TRACKS:
            raise InputError(f"{name}: is not a track. {did_you_mean(name, TRACKS)}")
        if getattr(suite, tables[name]) is None:
            raise InputError(f"{suite.name}: has no table [{tables[name]}], which the track {name} needs. Add one.")
    return [name for name in TRACKS if name in (names or TRACKS) and getattr(suite, tables[name]) is not None]


def _prepare(
    sources: Sequence[tuple[Subject, Source]], suite: Suite, seed: int, tracks: Sequence[str]
) -> tuple[list[Prepared], list[Skip]]:
    """A data set that does not serve one subject may serve another. If none serves any, the first error stands."""
    prepared, skips, errors = [], [], []
    for subject, source in sources:
        try:
            prepared.append(Prepared(subject, source, subject.prepare(source.data, suite, seed)))
        except InputError as error:
            errors.append(error)
            reason = str(error).removeprefix(str(source.data.folder)).lstrip(":/\\ ")  # a scorecard holds no paths
            mill = source.data.line.name
            skips += [Skip(track=track, mill=mill, reason=reason) for track in subject.tracks if track in tracks]
    if not prepared:
        raise errors[0]
    return prepared, skips


def _distinct_mills(names_or_paths: Sequence[str]) -> list[MillSpec]:
    mills: dict[str, MillSpec] = {}
    for given in names_or_paths:
        mill = load_mill(given)
        if mills.setdefault(mill.name, mill) != mill:
            raise InputError(f"{given}: another mill of this run is also named {mill.name!r}. Rename one of them.")
    return [mills[name] for name in sorted(mills)]
