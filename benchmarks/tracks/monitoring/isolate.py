"""The isolate track: given a faulty coil, but not the onset, where did the fault enter?"""

from collections.abc import Collection, Iterable, Sequence
from math import inf
from typing import Any, Protocol, TypeVar

import pandas as pd

from millbench.benchmarks.scoring.chance import leads_over_other_answers
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.monitoring.timeline import LearnsFromHealthyCoils, Timeline
from millbench.benchmarks.tracks.track import AnswerForm, Case, InvalidAnswer, Track
from millbench.methods.answers import Isolation
from millbench.records.coil import Coil
from millbench.records.line import Line

METRICS = (
    Metric("top1", "channel first", "hits", proof="top1_lead"),
    Metric("top3", "channel in first three", "hits", proof="top3_lead"),
    Metric("reciprocal_rank", "reciprocal rank", proof="top3_lead"),
    Metric("stand_hit", "stand first", "hits", proof="stand_lead"),
    Metric("top1_lead", "channel first, beyond chance", "correlation", headline=False, chance=0.0),
    Metric("top3_lead", "channel in first three, beyond chance", "correlation", headline=False, chance=0.0),
    Metric("stand_lead", "stand first, beyond chance", "correlation", headline=False, chance=0.0),
)
_Item = TypeVar("_Item")


class Isolator(LearnsFromHealthyCoils, Protocol):
    def isolate(self, coil: Coil) -> Isolation:
        """Rank channels and stands, most likely first. Either list may stop early."""


def ask(method: Isolator, coil: Coil, line: Line) -> Isolation:
    answer: object = method.isolate(coil)
    if not isinstance(answer, Isolation):
        raise InvalidAnswer(f"isolate must return an Isolation, not {type(answer).__name__}")
    return Isolation(
        _ranking(answer.channels, line.channels, "channels must be names from line.channels"),
        _ranking(answer.stands, range(1, line.stand_count + 1), "stands must be from 1 to line.stand_count"),
    )


def _ranking(given: Iterable[object], choices: Iterable[_Item], rule: str) -> list[_Item]:
    unused: dict[object, _Item] = {choice: choice for choice in choices}
    try:
        return [unused.pop(item) for item in given]
    except (KeyError, TypeError):
        raise InvalidAnswer(f"{rule}, each at most once") from None


def oracle(case: Case, timeline: Timeline) -> Isolation:
    return Isolation(case.channels, case.stands)


def score(cases: Sequence[Case], answers: Iterable[tuple[Timeline, Isolation | None]]) -> list[dict[str, Any]]:
    given = [answer or Isolation((), ()) for _, answer in answers]
    rows = [_hits(case, answer) for case, answer in zip(cases, given, strict=True)]
    for name, kind, places in (("top1_lead", "channels", 1), ("top3_lead", "channels", 3), ("stand_lead", "stands", 1)):
        asked = [place for place, case in enumerate(cases) if getattr(case, kind)]
        firsts = [getattr(given[place], kind)[:places] for place in asked]
        leads = leads_over_other_answers(firsts, [getattr(cases[place], kind) for place in asked])
        for place, lead in zip(asked, leads, strict=True):
            rows[place][name] = lead
    return rows


def _hits(case: Case, answer: Isolation) -> dict[str, Any]:
    hits: dict[str, Any] = {}
    if case.channels:
        rank = _rank(answer.channels, case.channels)
        hits |= {"top1": float(rank <= 1), "top3": float(rank <= 3), "reciprocal_rank": 1 / rank}
    if case.stands:
        hits["stand_hit"] = float(_rank(answer.stands, case.stands) == 1)
    return hits


def _rank(ranking: Sequence[_Item], right: Collection[_Item]) -> float:
    return next((place for place, item in enumerate(ranking, 1) if item in right), inf)


def _from_rows(rows: pd.DataFrame, coil: Coil) -> Isolation:
    ranked = rows.sort_values("rank")
    return Isolation(*(ranked[column].dropna().unique().tolist() for column in ("channel", "stand")))


_FORM = AnswerForm(
    ("training", "limits"),
    {"rank": "number"},
    {"channel": "text", "stand": "number"},
    _from_rows,
    "Learn from the healthy coils in `training` and `limits`. For each coil in `test`, rank the channels that a "
    "fault may have entered through, and the stands, most likely first. Either cell may be empty. Only the faulty "
    "coils are scored, but all need an answer, as you are not told which they are.",
    optional=("stand",),
    whole_coils=True,
)
ISOLATE = Track("isolate", METRICS, lambda case: bool(case.channels or case.stands), ask, oracle, score, _FORM, 15.0)
