"""From a method and a fault to the coils that it did worst on, with a detector's score against its limits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from millbench.benchmarks.output.charts import Curve, Limit, Panel, Span, trends
from millbench.benchmarks.output.charts.trends import MOST_POINTS, peaks
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import featured, is_informed
from millbench.benchmarks.scoring.estimates import is_per_case
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.benchmarks.tracks.worst_first import worst_first

Answer = Mapping[Any, Any]  # a row of ``worst_answers``
MOST_LISTED = 5  # coils of a method and a fault
_POINTS_OF_A_PAGE, _LEAST_POINTS = 200_000, 120  # for the scores of methods that are not featured
_LOG_FROM = 30  # times the limit


def worst_answers(track: str, cases: pd.DataFrame) -> pd.DataFrame:
    """Each method's faulty coils, worst first, with the best ``rival`` that did better, and the oracle's ``bound``.

    There are none where the headline is not a figure of single faulty coils.
    """
    headline = TRACKS[track].headline
    if headline.name not in cases or not is_per_case(cases, headline):
        return cases[:0]
    counted = pd.concat(TRACKS[track].total(rows) for _, rows in cases.groupby("method"))
    answers = worst_first(counted.dropna(subset=["fault", headline.name]), headline).reset_index(drop=True)
    coil = ["mill", "coil"]
    bounds = answers[answers["method"] == ORACLE].groupby(coil)["loss"].min().rename("bound")
    fair = [name for name in answers["method"].unique() if name != "random" and not is_informed(name)]
    rivals = answers.loc[answers["method"].isin(fair), [*coil, "method", "loss", headline.name]]
    best = rivals.sort_values(["loss", "method"]).drop_duplicates(coil).set_index(coil)
    best = best.set_axis(["rival", "rivals_loss", "rivals_figure"], axis="columns")
    answers = answers[answers["method"] != ORACLE].join(bounds, on=coil).join(best, on=coil)
    return answers.assign(rival=answers["rival"].where(answers["rivals_loss"] < answers["loss"]))


def by_method_and_fault(scorecard: Scorecard, track: str, answers: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """What ``explorer.mjs`` shows of each pair."""
    if answers.empty:
        return {}
    metric, whole = TRACKS[track].headline, featured(scorecard, track)
    pairs = answers.groupby(["method", "fault"], sort=False)
    counts = pairs["missed"].agg(["sum", "size"]).to_dict("index")
    points = max(_LEAST_POINTS, _POINTS_OF_A_PAGE // len(counts))
    listed = pairs.head(MOST_LISTED)
    needed = ["method", "fault", "coil", "mill", "severity", "harmful", "failed", "rival", "rivals_figure", metric.name]
    needed += [name for name in listed if name.startswith(("worst_", "warning_threshold", "named"))]
    found: dict[str, dict[str, Any]] = {}
    for answer in listed[needed].to_dict("records"):
        method, fault = answer["method"], answer["fault"]
        if fault not in found.setdefault(method, {}):
            missed, coils = counts[method, fault].values()
            outcome = f"missed {missed} of" if metric.is_fraction else "met"
            shown = found[method][fault] = {"rows": [], "summary": f"{method} {outcome} {coils} coils with {fault}."}
            if panel := score_panel(answer, MOST_POINTS if method in whole else points):
                shown["option"] = trends([panel], "time (s)")
                shown["caption"] = f"Coil {answer['coil']} of {answer['mill']}: {what_the_score_did(answer)}"
        found[method][fault]["rows"].append(_listed(answer, metric.name))
    return found


def _listed(answer: Answer, metric: str) -> list[str]:
    figure = "failed" if answer["failed"] else f"{answer[metric]:.2f}"
    return [
        answer["coil"],
        answer["mill"],
        f"{answer['severity']:g}" if pd.notna(answer["severity"]) else "-",
        "unknown" if pd.isna(answer["harmful"]) else "yes" if answer["harmful"] else "no",
        f"{figure}, named {answer['named']}" if "named" in answer else figure,
        f"{answer['rivals_figure']:.2f}, {answer['rival']}" if pd.notna(answer["rival"]) else "none",
    ]


def score_panel(answer: Answer, points: int = MOST_POINTS) -> Panel | None:
    """None unless the run kept this coil's scores."""
    if answer["failed"] or not isinstance(score := answer.get("worst_score"), np.ndarray):
        return None
    time_s, threshold, own = answer["worst_time_s"], answer["warning_threshold"], answer["worst_limit"]
    levels = np.append(score, [threshold, own])
    if not len(levels := levels[np.isfinite(levels)]):
        return None
    log = bool(levels.min() >= 0 < threshold and levels.max() > _LOG_FROM * threshold)
    score = score.clip(threshold / _LOG_FROM if log else levels.min(), levels.max())  # an axis cannot hold infinity
    kept = peaks(score, points)
    curves = [Curve("score", time_s[kept].round(2), [float(f"{each:.4g}") for each in score[kept]])]
    limits = [Limit("limit: 5 % of healthy coils pass it", threshold)]
    if np.isfinite(own):
        limits.append(Limit("its own alarm limit", own, alarms_above=False))
    elif len(alarms := kept[answer["worst_alarm"][kept]]):
        curves.append(Curve("its own alarm is on", time_s[alarms], score[alarms], "chosen", "dots"))
    edges = np.flatnonzero(np.diff(answer["worst_active"], prepend=False, append=False))
    spans = fault_spans([(time_s[start], time_s[end - 1]) for start, end in edges.reshape(-1, 2)])
    return Panel(f"score of {answer['method']}", curves, limits=limits, spans=spans, log=log)


def fault_spans(intervals_s: list[tuple[float, float]]) -> list[Span]:
    return [
        Span(start, end, "" if place else "fault active", "warning") for place, (start, end) in enumerate(intervals_s)
    ]


def what_the_score_did(answer: Answer) -> str:
    above_s = answer["worst_time_s"][answer["worst_score"] > answer["warning_threshold"]]
    if not len(above_s):
        return "the score never passes the limit."
    passes = f"the score first passes the limit at {above_s[0]:.1f} s"
    if above_s[0] < answer["worst_began_s"] and answer["unwarned_rate"] == 1:
        return f"{passes}, before the fault begins. After a false warning, the whole fault counts as unwarned."
    return f"{passes}, after {100 * answer['unwarned_rate']:.0f} % of the fault."
