"""An experiment from start to finish: runs on one track, with their leaderboard."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from glob import escape
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from millbench.benchmarks.experiment.given_data import check_given_data
from millbench.benchmarks.experiment.grid import Grid, Trial, points_of, trials_of, variant
from millbench.benchmarks.leaderboard.board import TABLE_FILES, Leaderboard, leaderboard, main_metrics
from millbench.benchmarks.leaderboard.pooling import with_parameters
from millbench.benchmarks.output.blocks import Block, Heading, Table, fragment
from millbench.benchmarks.output.folder import check_out_folder, remove_written, staged_out_folder
from millbench.benchmarks.reports.files import REPORT_FILES
from millbench.benchmarks.run import Run, Work, run_specs
from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.exported import suite_and_seed
from millbench.benchmarks.runner.method_specs import (
    EVERY_GIVEN,
    Methods,
    MethodSpec,
    method_specs,
    named_methods,
    narrowed,
)
from millbench.benchmarks.runner.preparation import OnProgress, quietly, tracks_to_run
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.methods.catalogue import METHODS
from millbench.records.errors import InputError, did_you_mean
from millbench.records.validation import as_list, read_json, validated
from millbench.scenarios.learning import Learning
from millbench.scenarios.suite import Suite, SuiteSplit

RECORD_FILE, _JOURNAL = "experiment.json", ".unfinished"


class Record(BaseModel):
    """What ``experiment.json`` holds. Like a scorecard, it has no times."""

    format: Literal[1] = 1
    suite: str
    seed: int
    track: str
    metric: str  # by which parameters were chosen
    group: str
    fits: int
    trials: list[Trial]
    runs: list[str]  # the folders of the held-out runs, the one with the most training coils first


@dataclass(frozen=True)
class Experiment:
    record: Record = field(repr=False)
    runs: dict[str, Run] = field(repr=False)  # by the name of their folder
    leaderboard: Leaderboard = field(repr=False)  # of the held-out split
    files: list[Path]

    @property
    def chosen(self) -> dict[str, dict[str, Any]]:
        """By method, the point of its grid that did best on the development split."""
        return {trial.method: trial.parameters for trial in self.record.trials if trial.chosen}

    @property
    def trials(self) -> pd.DataFrame:
        return pd.DataFrame(map(dict, self.record.trials), columns=list(Trial.model_fields))

    def trial_table(self) -> Table:
        rows = [
            (
                with_parameters(each.method, each.parameters),
                "-" if each.value is None else f"{each.value:.3f}",
                ", ".join(["chosen"] * each.chosen + ["failed or skipped cases"] * (not each.complete)),
            )
            for each in self.record.trials
        ]
        return Table(("tried on the development split", self.record.metric, ""), rows)

    def _repr_html_(self) -> str:
        tuning: list[Block] = [Heading("Tuning", 4), self.trial_table()] if self.record.trials else []
        return fragment(tuning) + self.leaderboard._repr_html_()


def experiment(
    suite: str | Path | Suite | None = None,
    out: str | Path = "millbench-out",
    *,
    methods: Methods = (),
    grids: Mapping[str, Grid] | None = None,
    parameters: Mapping[str, Mapping[str, Any]] | None = None,
    track: str | None = None,
    metric: str | None = None,
    group: str = "all",
    fits: int | None = None,
    sizes: int | Sequence[int] = (),
    seed: int | None = None,
    mills: str | Sequence[str] = (),
    data: str | Path | None = None,
    held_out: str | Path | None = None,
    keep_scores: bool = False,
    resume: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    send: Sequence[str | Path] = (),
    on_progress: OnProgress = quietly,
) -> Experiment:
    """Tries every point of each method's grid on the development split, and scores the best on the held-out one.

    ``grids`` has, by method, the values to try for each parameter. The choice goes by ``metric`` in ``group``, by
    default the headline. ``track`` is by default the first that all ``methods`` take part in. ``sizes`` are numbers of
    training campaigns: parameters are chosen at the largest, and reported at each. With ``resume``, an experiment that
    was stopped keeps what your own methods had finished. ``data`` and ``held_out`` are data sets or exports to use
    in place of the two splits. The other arguments are those of ``run``.
    """
    suite, seed = suite_and_seed(suite, seed, "development", data)
    suite, out, mills = suite.with_fits(fits), Path(out), as_list(mills)
    sizes = [sizes] if isinstance(sizes, int) else sizes
    check_given_data(suite, mills, sizes, data, held_out)
    learnings = [validated(Learning, dict(suite.learning) | {"training_campaigns": each}, "--size") for each in sizes]
    learnings = sorted(set(learnings), key=lambda each: -(each.training_campaigns or 0)) or [suite.learning]
    folders = ["held-out", *(f"held-out-{each.training_campaigns}" for each in learnings[1:])]
    given = list(named_methods(methods))
    points = _points(grids or {}, given or list(suite.methods or METHODS))
    check_out_folder(out, [RECORD_FILE, *TABLE_FILES])
    for name in ["development", *folders] if points else folders:
        check_out_folder(out / name, REPORT_FILES)
    tracks = tracks_to_run([track] if track else [], suite, data)
    specs, track = _specs(methods, suite, tracks, points, parameters or {}, send)
    chosen_by = _metric(track, metric, group)
    if not resume:
        shutil.rmtree(out / _JOURNAL, ignore_errors=True)
    journal, runs = Cache(out / _JOURNAL), dict[str, Run]()

    def stage(name: str, split: SuiteSplit, learning: Learning, entered: Sequence[MethodSpec], keep: bool) -> Run:
        staged = suite.model_copy(update={"split": split, "learning": learning})
        work = Work(
            jobs, scheduler, True, lambda what, done, total: on_progress(f"{name}: {what}", done, total), journal
        )
        given_data = held_out if split == "held-out" else data
        runs[name] = run_specs(staged, out / name, seed, entered, mills, given_data, work, keep)
        return runs[name]

    trials = []
    if tuned := [spec for spec in specs if spec.name in points]:
        variants = [variant(spec, point) for spec in tuned for point in points[spec.name]]
        tried = stage("development", "development", learnings[0], variants, False).scorecard
        trials = [
            each for spec in tuned for each in trials_of(spec.name, points[spec.name], tried, track, chosen_by, group)
        ]
    best = {trial.method: trial.parameters for trial in trials if trial.chosen}
    specs = [replace(spec, parameters=spec.parameters | best.get(spec.name, {})) for spec in specs]
    for name, learning in zip(folders, learnings, strict=True):
        stage(name, "held-out", learning, specs, keep_scores)

    measured = {row.metric for row in runs["held-out"].scorecard.rows if row.group == group}
    names = [
        each.name
        for each in (chosen_by, *main_metrics(TRACKS[track].metrics))
        if each is chosen_by or each.name in measured
    ]
    board = leaderboard([out / name for name in folders], metrics=names, group=group)
    choice: dict[str, Any] = {"track": track, "metric": chosen_by.name, "group": group, "fits": suite.fits_of([track])}
    record = Record(suite=suite.name, seed=seed, trials=trials, runs=folders, **choice)
    for name in _earlier_runs(out) - runs.keys():
        remove_written(out / name)
    with staged_out_folder(out, [RECORD_FILE]) as staged:
        (staged / RECORD_FILE).write_bytes(record.model_dump_json(indent=1).encode() + b"\n")
    files = [out / RECORD_FILE, *board.write(out)]
    shutil.rmtree(out / _JOURNAL)
    return Experiment(record, runs, board, files)


def _earlier_runs(out: Path) -> set[str]:
    """The folders that the last finished experiment wrote there."""
    if not (path := out / RECORD_FILE).exists():
        return set()
    earlier = validated(Record, read_json(path), path)
    names = ["development", *earlier.runs] if earlier.trials else earlier.runs
    return {each.name for each in out.iterdir() if each.name in names and each.is_dir()}


def _points(grids: Mapping[str, Grid], names: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    points = {}
    for given, grid in grids.items():
        if given == EVERY_GIVEN and (len(names) > 1 or len(grids) > 1):
            raise InputError("--grid: with several methods, say whose parameter it is: --grid NAME.KEY=[A,B].")
        if (name := given or names[0]) not in names:
            raise InputError(f"--grid {name}: is no method of this experiment. {did_you_mean(name, names)}")
        points[name] = points_of(name, grid)
    return points


def _specs(
    methods: Methods,
    suite: Suite,
    tracks: Sequence[str],
    points: Mapping[str, Sequence[dict[str, Any]]],
    parameters: Mapping[str, Mapping[str, Any]],
    send: Sequence[str | Path],
) -> tuple[list[MethodSpec], str]:
    """A user's method is loaded with its grid's first point, so that a wrong name shows before any coil is rolled."""
    overrides = {name: dict(table) for name, table in parameters.items()}
    for name, (first, *_) in points.items():
        for key in first.keys() & overrides.setdefault(escape(name), {}).keys():
            raise InputError(f"{name}.{key}: has both a grid and a fixed value. Give one of them.")
        overrides[escape(name)] |= first
    specs = method_specs(methods, suite, tracks, overrides, send)
    needed = [spec for spec in specs if spec.name in {*named_methods(methods), *points}]
    if not (shared := [name for name in tracks if all(name in spec.tracks for spec in needed)]):
        raise InputError(f"{', '.join(spec.name for spec in needed)}: share no track. Make an experiment for each.")
    return narrowed(specs, shared[:1]), shared[0]


def _metric(track: str, name: str | None, group: str) -> Metric:
    known = {metric.name: metric for metric in TRACKS[track].metrics}
    if name not in (None, *known):
        raise InputError(f"--metric {name}: is no metric of {track}. {did_you_mean(str(name), known)}")
    if not group.startswith(kinds := (*TRACKS[track].group_names, "mill:")):
        raise InputError(f"--group {group}: is no group of {track}. {did_you_mean(group, kinds)}")
    return known[name] if name else TRACKS[track].headline
