"""An evaluation set as it goes out: every case under a secret name, and some coils again, cut short."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from millbench.benchmarks.runner.sources import PreparedData
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.evaluation_set import EvaluationSet
from millbench.benchmarks.tracks.monitoring.look_ahead import cut_short
from millbench.benchmarks.tracks.track import Case
from millbench.records.coil import Coil
from millbench.records.digests import digest
from millbench.records.line import Line

CUT_SHARE, LEAST_CUT = 0.25, 20  # of the test coils


@dataclass(frozen=True)
class TaskFolder:
    name: str  # of its folder
    tracks: tuple[str, ...]
    line: Line
    eval_set: EvaluationSet
    seed: int

    def alias(self, case: Case, cut: bool = False) -> str:
        """A letter comes first, lest a spreadsheet take it for a number."""
        return f"c{digest(self.seed, self.name, case.coil, cut)[:15]}"

    def aliases(self) -> set[str]:
        return {self.alias(case) for case in self.eval_set.cases} | {
            self.alias(case, True) for case in self.cut_cases()
        }

    def questions(self) -> Iterator[tuple[str, Any]]:
        """Of all cases, even for isolate: to ask only about the faulty ones would give them away."""
        for case, (question, _) in zip(self.eval_set.cases, self.eval_set.questions(self.eval_set.cases), strict=True):
            yield self.alias(case), pickle.loads(question)

    def cut_cases(self) -> list[Case]:
        """Chosen, like the place of each cut, without regard to the truth."""
        count = (
            max(LEAST_CUT, round(CUT_SHARE * len(self.eval_set.cases))) if TRACKS[self.tracks[0]].from_past_only else 0
        )
        return sorted(self.eval_set.cases, key=lambda case: self.alias(case, cut=True))[:count]

    def cut_copies(self) -> Iterator[tuple[Case, Coil, Coil]]:
        """Each with the whole coil, and then the copy."""
        cases = self.cut_cases()
        shares = np.random.default_rng(int(digest(self.seed, self.name), 16)).uniform(0.1, 0.9, len(cases))
        for case, share, (question, _) in zip(cases, shares, self.eval_set.questions(cases), strict=True):
            whole = pickle.loads(question)
            yield case, whole, replace(cut_short(whole, share), id=self.alias(case, cut=True))

    def fingerprint(self) -> str:
        return digest([(self.alias(case), case.samples) for case in self.eval_set.cases])


def task_folders(prepared: Sequence[PreparedData], tracks: Sequence[str], seed: int, scratch: Path) -> list[TaskFolder]:
    tasks, counts = [], Counter[tuple[str, ...]]()
    for each in prepared:
        for names, write in each.track_data.eval_sets.items():
            if asked := tuple(name for name in names if name in tracks):
                counts[names] += 1
                name = "-".join([*asked, *(part for part in names if part not in TRACKS), str(counts[names])])
                tasks.append(TaskFolder(name, asked, each.source.data.line, write(scratch / name), seed))
    return [task for task in tasks if task.eval_set.cases]
