"""Scoring methods under one condition, on the runner."""

import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from millbench.benchmarks.reports.building import build_scorecard, join_cases
from millbench.benchmarks.reports.scorecard import Scorecard, Skip
from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.entrants import Entrant
from millbench.benchmarks.runner.keys import digest
from millbench.benchmarks.runner.preparation import OnProgress, subjects_of
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.schedule import gather_results
from millbench.benchmarks.runner.sources import Prepared, simulated_source
from millbench.benchmarks.runner.subject import Subject
from millbench.benchmarks.scoring.estimates import estimates
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.vetting.criteria import Condition, Stress
from millbench.benchmarks.vetting.exams import DeadSensors, Recorded, reworked
from millbench.benchmarks.vetting.stresses import stressed_mill
from millbench.records.errors import InputError
from millbench.scenarios.suite import Suite
from millbench.simulator.spec import MillSpec

_LEARNT_AS_NOMINAL = ("noisy", "worn_rolls", "unseen_products")
_FITTED_WITH_THEIR_QUESTIONS = {"explain", "prescribe"}  # the shared predictor picks the segments that are asked about


@dataclass(frozen=True)
class Trial:
    scorecard: Scorecard
    cases: dict[str, pd.DataFrame]  # by track
    results: list[Result]

    def estimates(self, method: str, track: str, metric: Metric, groups: Collection[str]) -> dict[str, Estimate]:
        """By group, for those that have the figure."""
        found: dict[str, Estimate] = {}
        if (cases := self.cases.get(track)) is not None and metric.name in cases and method in set(cases["method"]):
            for part, members in TRACKS[track].groupings(cases[cases["method"] == method]):
                wanted = {name: rows for name, rows in members.items() if name in groups}
                found |= estimates(part, metric, wanted) if metric.name in part else {}
        return found


@dataclass(frozen=True)
class Bench:
    """What all trials of one vetting share."""

    suite: Suite
    seed: int
    cache: Cache
    scratch: Path
    executor: Executor | None
    on_progress: OnProgress

    def simulated(
        self,
        condition: Condition,
        mill: MillSpec,
        stress: Stress,
        recorded: Recorded | None,
        entrants: Sequence[Entrant],
    ) -> Trial:
        prepared, skips = [], []
        tracks = [track for entrant in entrants for track in entrant.tracks]
        for subject in subjects_of(tracks):
            products = getattr(self.suite, subject.table).products
            try:
                tested = self._rolled(subject, stressed_mill(mill, condition, stress, products), condition)
                learnt = self._rolled(subject, mill, "nominal") if condition in _LEARNT_AS_NOMINAL else None
            except _UnusableError as error:
                skips += [Skip(track=track, reason=str(error)) for track in subject.tracks if track in tracks]
                continue
            dead = stress if condition == "dead_sensors" else None
            exams = {}
            for names, write in tested.material.exams.items():
                keeps_own = learnt is None or _FITTED_WITH_THEIR_QUESTIONS & set(names)
                learning = None if learnt is None or keeps_own else learnt.material.exams.get(names)
                change = DeadSensors(dead, self.seed) if dead else None
                exams[names] = partial(reworked, write, learning, recorded, change)
            key = digest(tested.source.key, learnt and learnt.source.key, dead, recorded)
            prepared.append(Prepared(subject, replace(tested.source, key=key), replace(tested.material, exams=exams)))
        return self.scored(condition, prepared, entrants, skips)

    def scored(
        self, stage: str, prepared: Sequence[Prepared], entrants: Sequence[Entrant], skips: Sequence[Skip] = ()
    ) -> Trial:
        suite, seed, scoring = self.suite, self.seed, partial(self.on_progress, f"Scoring: {stage}")
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            results = gather_results(prepared, entrants, suite, seed, self.cache, Path(folder), self.executor, scoring)
        cases, tracks = join_cases(results), sorted({track for entrant in entrants for track in entrant.tracks})
        return Trial(build_scorecard(suite, seed, tracks, prepared, skips, entrants, results, cases), cases, results)

    def _rolled(self, subject: Subject, mill: MillSpec, condition: Condition) -> Prepared:
        study, seed = getattr(self.suite, subject.table), self.suite.rolling_seed(self.seed)
        rolling = partial(self.on_progress, f"Rolling coils: {condition}, for {subject.tracks[0]}")
        source = simulated_source(subject, study, mill, seed, self.cache, self.executor, rolling)
        try:
            return Prepared(subject, source, subject.prepare(source.data, self.suite, self.seed))
        except InputError as error:
            raise _UnusableError(str(error).removeprefix(f"{source.data.folder}: ")) from None


class _UnusableError(Exception):
    """The coils that were rolled cannot test a subject, as when none has a shape defect."""
