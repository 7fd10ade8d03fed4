"""Putting answers from a table through the checks and the scoring that a method's go through."""

import pickle
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pandas as pd

from millbench.benchmarks.blind.forms import FORMS
from millbench.benchmarks.blind.papers import Paper
from millbench.benchmarks.runner.child import Trouble
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.task import score_track
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.look_ahead import LOOKS_AHEAD, first_change
from millbench.benchmarks.tracks.track import Case, InvalidAnswer


def mark(paper: Paper, sheets: Mapping[str, pd.DataFrame], name: str) -> Result:
    result = Result(name, paper.exam.mill)
    for track in (track for track in paper.tracks if track in sheets):
        if any(map(TRACKS[track].takes, paper.exam.cases)):
            score_track(result, TRACKS[track], paper.exam, _Answers(paper, track, sheets[track]), track)
    return result


class _Answers:
    def __init__(self, paper: Paper, track: str, sheet: pd.DataFrame) -> None:
        self._paper, self._track, self._form, self._sheet = paper, track, FORMS[track], sheet
        self._rows = sheet.groupby(self._form.case).indices
        self._void = self._exposed()

    def __call__(self, case: Case, question: bytes, truth: object) -> Any:
        return self._void or self._answer(self._paper.alias(case), pickle.loads(question))

    def _answer(self, alias: str, question: Any) -> Any:
        if alias not in self._rows and not self._form.may_be_empty:
            return Trouble("invalid", "it has no answer", f"there is no row for {alias}")
        rows = self._sheet.iloc[self._rows.get(alias, [])]
        stand_in = SimpleNamespace(**{self._track: lambda *_: self._form.answer(rows, question)})
        try:
            return TRACKS[self._track].ask(stand_in, question, self._paper.line)
        except InvalidAnswer as error:
            return Trouble("invalid", str(error), f"see the rows for {alias}")

    def _exposed(self) -> Trouble | None:
        """Only some coils have a copy, so one that fails it leaves no answer on this mill to be trusted."""
        for case, coil, copy in self._paper.cut_copies() if self._track == "detect" else ():
            whole, cut = self._answer(self._paper.alias(case), coil), self._answer(copy.id, copy)
            if isinstance(whole, Trouble):
                continue  # it scores the worst by itself
            if isinstance(cut, Trouble):
                return Trouble("invalid", "a coil in the folder cut has no valid answer", cut.summary)
            if (sample := first_change(whole, cut)) is not None:
                pair = f"{self._paper.alias(case)} and its start {copy.id}"
                at_s = copy.signals["time_s"].iloc[sample]
                return Trouble("invalid", LOOKS_AHEAD, f"{pair} differ at {at_s:g} s")
        return None
