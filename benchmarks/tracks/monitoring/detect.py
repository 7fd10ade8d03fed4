"""The detect track: sample by sample, is something wrong, and does it touch quality?"""

from collections.abc import Iterable, Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import Any, Protocol

import numpy as np
import pandas as pd

from millbench.benchmarks.scoring.chance import HealthyPeaks, touched_stretches
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.monitoring.episodes import episode_starts, held, most_episodes
from millbench.benchmarks.tracks.monitoring.score_figures import add_areas, add_misses, add_unwarned
from millbench.benchmarks.tracks.monitoring.shown_answer import ShownAnswers
from millbench.benchmarks.tracks.monitoring.stored_scores import StoredScores
from millbench.benchmarks.tracks.monitoring.thresholds import HealthyScores
from millbench.benchmarks.tracks.monitoring.timeline import LearnsFromHealthyCoils, Timeline
from millbench.benchmarks.tracks.track import AnswerForm, Case, InvalidAnswer, Track
from millbench.methods.answers import Detection
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

_of_scores, _of_alarms = partial(Metric, proof="score_lead"), partial(Metric, proof="coils_caught")
METRICS = (
    _of_scores("unwarned_rate", "unwarned at 5 % of healthy coils", higher_is_better=False),
    _of_scores("missed_rate", "missed at 1 % false alarms", higher_is_better=False, gated=True),
    _of_alarms("detection_rate", "detected", gated=True),
    _of_alarms("false_alarm_rate", "false alarms", higher_is_better=False, classes=None, weight="samples", gated=True),
    _of_alarms("false_episodes_per_100_coils", "false episodes per 100 coils", "count", False, classes=None),
    Metric("coils_caught", "coils caught beyond chance", "excess", chance=0.0),
    _of_alarms("metres_to_alarm", "metres to alarm", "amount", higher_is_better=False),
    _of_alarms("seconds_to_alarm", "seconds to alarm", "amount", higher_is_better=False, headline=False),
    _of_alarms("quality_relatedness", "quality-relatedness", classes="harmful", least_classes=2),
    _of_scores("detection_rate_at_paper_alarms", "detected at 5.58 % false alarms", headline=False),
    _of_scores("average_precision", "average precision", "score", classes=None, headline=False),
    _of_scores("vus_pr", "VUS-PR", "score", classes=None),
    Metric("score_lead", "lead of the score over a healthy coil's", "correlation", headline=False, chance=0.0),
)


class Detector(LearnsFromHealthyCoils, Protocol):
    def detect(self, coil: Coil) -> Detection:
        """Judge each sample from that sample and earlier ones only."""


def ask(method: Detector, coil: Coil, line: Line) -> Detection:
    samples = len(coil.signals)
    answer: object = method.detect(coil)
    if not isinstance(answer, Detection):
        raise InvalidAnswer(f"detect must return a Detection, not {type(answer).__name__}")
    related = answer.quality_related
    return Detection(
        _numbers(answer.score, "score", samples),
        _flags(answer.alarm, "alarm", samples),
        None if related is None else _flags(related, "quality_related", samples),
    )


def _numbers(given: object, field: str, samples: int) -> Floats:
    values = np.asarray(given)
    if values.shape != (samples,) or values.dtype.kind not in "buif":
        raise InvalidAnswer(f"{field} must hold one number for each sample of the coil")
    if np.isnan(values).any():
        raise InvalidAnswer(f"{field} holds NaN. If it comes from missing readings, try millbench.hold_readings(coil)")
    return values.astype(np.float64)


def _flags(given: object, field: str, samples: int) -> Flags:
    values = _numbers(given, field, samples)
    if ((values != 0) & (values != 1)).any():
        raise InvalidAnswer(f"{field} must hold only True and False")
    return values.astype(bool)


def oracle(case: Case, timeline: Timeline) -> Detection:
    return Detection(timeline.active.astype(float), timeline.active, timeline.harmed)


def score(cases: Sequence[Case], answers: Iterable[tuple[Timeline, Detection | None]]) -> list[dict[str, Any]]:
    healthy, block_count = HealthyScores(cases), 1 + max(case.block for case in cases)
    by_chance = {"coils_caught": HealthyPeaks(block_count), "score_lead": HealthyPeaks(block_count)}
    rows: list[dict[str, Any]] = []
    judges_quality: set[bool] = set()
    shown = ShownAnswers()
    with TemporaryFile() as file:
        stored = StoredScores(file)
        for case, (timeline, answer) in zip(cases, answers, strict=True):
            if answer is not None:
                judges_quality.add(answer.quality_related is not None)
            if case.fault is None:
                rows.append(_false_alarms(timeline, answer))
                answer = answer or Detection(np.full(case.samples, np.inf), np.ones(case.samples, bool))
                healthy.add(answer.score.astype(float), case.block)
                by_chance["coils_caught"].add(held(answer.alarm, timeline.period_s), case.block)
                by_chance["score_lead"].add(answer.score.astype(float), case.block)
            else:
                verdicts = _quality_relatedness(case, timeline, answer)
                answer = answer or Detection(np.full(case.samples, -np.inf), np.zeros(case.samples, bool))
                rows.append(_alarms(timeline, answer) | verdicts)
            stored.add(timeline, answer)
            rows[-1]["peak_score"] = float(answer.score.max())
            shown.offer(case, timeline, answer)
        faulty_rows = [row for row in rows if "active_samples" in row]
        stretches, peaks = ([row.pop(name) for row in faulty_rows] for name in ("stretches", "peaks"))
        if healthy.samples:
            add_unwarned(cases, rows, stored, block_count)
            add_misses(rows, stored, healthy)
            add_areas(cases, rows, stored, block_count, timeline.period_s)
            for name, usual in by_chance.items():
                leads = usual.leads([each[name] for each in peaks], stretches)
                for row, (lead, without) in zip(faulty_rows, leads, strict=True):
                    row |= {name: lead, f"{name}_without": without}
        shown.add_to(cases, rows, stored, METRICS[0])
    if judges_quality == {False}:
        for row in rows:
            row.pop("quality_relatedness", None)
    return rows


def _false_alarms(timeline: Timeline, answer: Detection | None) -> dict[str, Any]:
    if answer is None:
        rate, episodes = 1.0, most_episodes(len(timeline.time_s), timeline.period_s)
    else:
        rate, episodes = float(answer.alarm.mean()), len(episode_starts(answer.alarm, timeline.period_s))
    return {"false_alarm_rate": rate, "false_episodes_per_100_coils": 100.0 * episodes}


def _alarms(timeline: Timeline, answer: Detection) -> dict[str, Any]:
    starts = episode_starts(answer.alarm & timeline.active, timeline.period_s)
    onset, noticed = timeline.active.argmax(), starts[0] if starts else -1  # a miss runs on to the coil's end
    rolled_m = timeline.rolled_m
    return {
        "active_samples": int(timeline.active.sum()),
        "began_sample": timeline.began,
        "detection_rate": answer.alarm[timeline.active].mean(),
        "stretches": touched_stretches(timeline.active),
        "peaks": {"coils_caught": float(bool(starts)), "score_lead": answer.score[timeline.active].max()},
        "metres_to_alarm": np.nan if rolled_m is None else rolled_m[noticed] - rolled_m[onset],
        "seconds_to_alarm": timeline.time_s[noticed] - timeline.time_s[onset],
    }


def _quality_relatedness(case: Case, timeline: Timeline, answer: Detection | None) -> dict[str, Any]:
    """The share of right verdicts: on the harmed samples of a harmed coil, or the active ones of an unharmed coil.

    Only alarms are judged. Otherwise missing a harmless fault would count as knowing that it is harmless.
    """
    judged = (timeline.harmed if case.harmful else timeline.active) & (answer is None or answer.alarm)
    if case.harmful is None or not judged.any():
        return {}
    if answer is None:
        return {"quality_relatedness": 0.0}
    related = np.zeros(case.samples, bool) if answer.quality_related is None else answer.quality_related
    return {"quality_relatedness": (related[judged] == case.harmful).mean()}


def _from_rows(rows: pd.DataFrame, coil: Coil) -> Detection:
    rows, time_s = rows.sort_values("time_s"), coil.signals["time_s"].to_numpy(float)
    slack_s = np.diff(time_s).min(initial=np.inf) / 4  # for times that were rounded as text
    if len(rows) != len(time_s) or (np.abs(rows["time_s"].to_numpy() - time_s) > slack_s).any():
        raise InvalidAnswer("there must be one row for each time_s of the coil")
    related = rows["quality_related"]
    return Detection(rows["score"].to_numpy(), rows["alarm"].to_numpy(), None if related.isna().all() else related)


_FORM = AnswerForm(
    ("training", "limits"),
    {"time_s": "number"},
    {"score": "number", "alarm": "flag", "quality_related": "flag"},
    _from_rows,
    "Learn from the healthy coils in `training` and `limits`. Give a row for each sample of each coil in `test` "
    "and in `cut`. A higher score is worse. Judge a sample from that sample and earlier ones of its coil only, "
    "with nothing drawn at random or carried from coil to coil. `cut` holds the starts of some test coils: if "
    "one is answered otherwise than the whole coil, the track counts as failed.",
    optional=("quality_related",),
    whole_coils=True,
)
DETECT = Track("detect", METRICS, lambda case: True, ask, oracle, score, _FORM, 25.0, from_past_only=True)
