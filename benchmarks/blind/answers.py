"""Putting answers from a table through the checks and the scoring that a method's go through."""

import pickle
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pandas as pd

from millbench.benchmarks.blind.task_folders import TaskFolder
from millbench.benchmarks.runner.method_host import MethodError
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.task import score_track
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.monitoring.look_ahead import LOOKS_AHEAD, first_change
from millbench.benchmarks.tracks.track import Case, InvalidAnswer


def score_answers(task: TaskFolder, sheets: Mapping[str, pd.DataFrame], name: str) -> Result:
    result = Result(name, task.eval_set.mill)
    for track in (track for track in task.tracks if track in sheets):
        if any(map(TRACKS[track].takes, task.eval_set.cases)):
            score_track(result, TRACKS[track], task.eval_set, _Answers(task, track, sheets[track]), track)
    return result


class _Answers:
    def __init__(self, task: TaskFolder, track: str, sheet: pd.DataFrame) -> None:
        self._task, self._track, self._form, self._sheet = task, track, TRACKS[track].form, sheet
        self._rows = sheet.groupby(self._form.case).indices
        self._void = self._exposed()

    def __call__(self, case: Case, question: bytes, truth: object) -> Any:
        return self._void or self._answer(self._task.alias(case), pickle.loads(question))

    def _answer(self, alias: str, question: Any) -> Any:
        if alias not in self._rows and not self._form.may_be_empty:
            return MethodError("invalid", "it has no answer", f"there is no row for {alias}")
        rows = self._sheet.iloc[self._rows.get(alias, [])]
        stand_in = SimpleNamespace(**{self._track: lambda *_: self._form.answer(rows, question)})
        try:
            return TRACKS[self._track].ask(stand_in, question, self._task.line)
        except InvalidAnswer as error:
            return MethodError("invalid", str(error), f"see the rows for {alias}")

    def _exposed(self) -> MethodError | None:
        """Only some coils have a copy, so one that fails it leaves no answer on this mill to be trusted."""
        for case, coil, copy in self._task.cut_copies() if TRACKS[self._track].from_past_only else ():
            whole, cut = self._answer(self._task.alias(case), coil), self._answer(copy.id, copy)
            if isinstance(whole, MethodError):
                continue  # it scores the worst by itself
            if isinstance(cut, MethodError):
                return MethodError("invalid", "a coil in the folder cut has no valid answer", cut.summary)
            if (sample := first_change(whole, cut)) is not None:
                pair = f"{self._task.alias(case)} and its start {copy.id}"
                at_s = copy.signals["time_s"].iloc[sample]
                return MethodError("invalid", LOOKS_AHEAD, f"{pair} differ at {at_s:g} s")
        return None
