"""How often the intervals hold the truth, and how often compare's gate fails, with real detectors' scores.

python results/studies/interval_study.py

Many test campaigns stand for the whole mill. Each trial draws three times 20 of them, as the quick suite has.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millbench.benchmarks.cases import load_cases
from millbench.benchmarks.comparison.judging import PairedCases, judge
from millbench.benchmarks.scoring.estimates import total_estimate
from millbench.benchmarks.scoring.jackknife import MOST_BLOCKS, Estimate
from millbench.benchmarks.tracks.monitoring.detect import DETECT
from millbench.benchmarks.tracks.monitoring.timeline import Timeline
from millbench.benchmarks.tracks.monitoring.warning import WarningThreshold
from millbench.benchmarks.tracks.track import Case
from millbench.methods.answers import Detection
from millbench.methods.line_monitoring import LineMonitor
from millbench.methods.residual.monitor import RelationMonitor
from millbench.scenarios.suite import load_suite

MILLS, DRAWN = 3, 20
METRICS = ("unwarned_rate", "missed_rate", "detection_rate", "coils_caught", "false_alarm_rate", "vus_pr")
LOSSES = (0.0, 0.05, 0.1)  # of unwarned_rate
SCATTER = 0.2  # of the logarithm of a coil's scores, which gives each copy of a detector errors of its own


@dataclass(frozen=True)
class Answered:
    case: Case
    truth: Timeline
    answer: Detection


Campaigns = list[list[Answered]]


def answered(campaigns: int) -> dict[str, Campaigns]:
    suite = load_suite("quick")
    assert suite.data
    suite = suite.model_copy(update={"data": suite.data.model_copy(update={"test_campaigns": campaigns})})
    found: dict[str, dict[str, list[Answered]]] = {}
    fitted = {}
    for case in load_cases(suite, "detect", mill="hsm1580", seed=7):
        fitted = fitted or {
            "pls": case.fit(LineMonitor, monitor="pls"),
            "zscore-ewma": case.fit(LineMonitor, monitor="zscore", inputs="all", smoothing=0.1),
            "residual, held": case.fit(RelationMonitor, hold=True),
        }
        answers = {name: case.ask(method) for name, method in fitted.items()}
        plain = answers["zscore-ewma"]
        answers["zscore-ewma, held"] = Detection(*map(np.maximum.accumulate, (plain.score, plain.alarm)))
        for name, answer in answers.items():
            coil = Answered(case.label, case.truth, answer)
            found.setdefault(name, {}).setdefault(case.label.campaign, []).append(coil)
    return {name: list(by_campaign.values()) for name, by_campaign in found.items()}


def scored(mills: list[Campaigns]) -> pd.DataFrame:
    """Each mill has a threshold of its own."""
    return pd.concat([on_one_mill(each).assign(mill=place) for place, each in enumerate(mills)], ignore_index=True)


def on_one_mill(campaigns: Campaigns) -> pd.DataFrame:
    cases = [replace(coil.case, block=place % MOST_BLOCKS) for place, coils in enumerate(campaigns) for coil in coils]
    rows = DETECT.score(cases, [(coil.truth, coil.answer) for coils in campaigns for coil in coils])
    shared = {"blocks": min(len(campaigns), MOST_BLOCKS)}
    return pd.DataFrame([vars(case) | row | shared for case, row in zip(cases, rows, strict=True)])


def copy_scored(mills: list[Campaigns], blind_share: float, rng: np.random.Generator) -> pd.DataFrame:
    """The headline of a version with its own scatter, which sees nothing on this share of the faulty coils."""
    rows = []
    for mill, campaigns in enumerate(mills):
        blocks, healthy, faulty = min(len(campaigns), MOST_BLOCKS), [], []
        for place, coils in enumerate(campaigns):
            for coil in coils:
                factor = 0.0 if coil.case.fault and rng.random() < blind_share else rng.lognormal(0, SCATTER)
                (faulty if coil.case.fault else healthy).append((coil, place % blocks, factor * coil.answer.score))
        threshold = WarningThreshold([each[2].max() for each in healthy], [each[1] for each in healthy], blocks)
        for coil, block, score in faulty:
            share, without = threshold.unwarned(score, coil.truth.active, coil.truth.began)
            found = {"unwarned_rate": share, "unwarned_rate_without": without}
            rows.append(vars(coil.case) | found | {"mill": mill, "block": block, "blocks": blocks})
    return pd.DataFrame(rows)


def figure(cases: pd.DataFrame, metric: str) -> Estimate:
    found = total_estimate(cases, DETECT.metric(metric))
    assert found
    return found


def study(mill: Campaigns, trials: int, rng: np.random.Generator) -> dict[str, float]:
    whole = scored([mill])
    truths = {metric: figure(whole, metric).value for metric in METRICS}
    detected = 1 - figure(copy_scored([mill], 0, rng), "unwarned_rate").value
    outcomes = []
    for _ in range(trials):
        drawn = [[mill[place] for place in places] for places in rng.integers(len(mill), size=(MILLS, DRAWN))]
        cases, base, outcome = scored(drawn), copy_scored(drawn, 0, rng), {}
        for metric, truth in truths.items():
            low, high = figure(cases, metric).interval(DETECT.metric(metric).scale)
            outcome[metric] = low is not None and high is not None and low <= truth <= high
        for loss in LOSSES:
            new = copy_scored(drawn, loss / detected, rng)
            [gate] = judge([PairedCases("detect", "", "", "all", DETECT.headline, base, new, new.index, 0)])
            outcome[f"fails at {loss:g}"] = gate.verdict == "worse"
        outcomes.append(outcome)
    return dict(pd.DataFrame(outcomes).mean())


def main(campaigns: int = 400, trials: int = 200) -> None:
    rng = np.random.default_rng(0)
    table = {name: study(mill, trials, rng) for name, mill in sorted(answered(campaigns).items())}
    print(pd.DataFrame(table).T.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
