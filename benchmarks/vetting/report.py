"""The report of a vetting: one page for people, and the same findings as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.output.blocks import Block, Chart, Heading, Marked, Table, Tone, page
from millbench.benchmarks.output.charts import Curve, Option, trend
from millbench.benchmarks.output.charts.trends import Look
from millbench.benchmarks.reports.files import failure_notes
from millbench.benchmarks.reports.scorecard import Row
from millbench.benchmarks.reports.wording import formatted
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.monitoring.episodes import OFF_DELAY_S, ON_DELAY_S
from millbench.benchmarks.tracks.track import ORACLE
from millbench.benchmarks.vetting.conduct_report import conduct_blocks
from millbench.benchmarks.vetting.criteria import ALARM_LOAD_METRICS, Criterion
from millbench.benchmarks.vetting.findings import Vetting
from millbench.benchmarks.vetting.judging import Verdict
from millbench.benchmarks.vetting.own_coils import OwnCoils
from millbench.benchmarks.vetting.ranking import Ranking
from millbench.benchmarks.vetting.stresses import describe

FILES = ("vetting.html", "vetting.json")
_TONES: dict[str, Tone] = {"pass": "good", "holds": "good", "fail": "bad", "does not hold": "bad", "undecided": "open"}
_EPISODES = "false_episodes_per_100_coils"
_LOUDEST_COILS = 3
_VETTED_LOOKS: tuple[Look, ...] = (("chosen", "line"), ("chosen", "dashed"), ("warning", "line"), ("warning", "dashed"))
_REFERENCE_LOOKS: tuple[Look, ...] = (
    ("normal", "line"),
    ("reference", "line"),
    ("normal", "dashed"),
    ("reference", "dashed"),
)


def write_report(folder: Path, vetting: Vetting) -> None:
    content = {
        "format": 1,
        "outcomes": {method: vetting.outcome(method) for method in vetting.methods},
        "calibration": vetting.calibration and vetting.calibration.model_dump(),
        "provenance": vetting.provenance,
        "criteria": [criterion.model_dump(exclude_none=True) for criterion in vetting.criteria.criteria],
        "verdicts": list(map(asdict, vetting.verdicts)),
        "rankings": [asdict(ranking) | {"outcome": ranking.outcome} for ranking in vetting.rankings],
        "conduct": {
            method: {condition: asdict(each) for condition, each in by_condition.items()}
            for method, by_condition in vetting.conduct.items()
        },
        "scorecards": {name: scores.scorecard.model_dump() for name, scores in vetting.all_scores},
    }
    (folder / FILES[0]).write_bytes(page(vetting.criteria.title, _blocks(vetting)))
    (folder / FILES[1]).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def measured(verdict: Verdict, criterion: Criterion) -> str:
    if verdict.value is None:
        return "-"
    return formatted(Row.model_construct(value=verdict.value, low=verdict.low, high=verdict.high), criterion.scored)


def ranking_sentence(ranking: Ranking) -> str:
    clear = len(ranking.confirmed) + len(ranking.reversed) + len(ranking.unclear)
    start = f"The simulated ranking on {ranking.track}"
    if not clear:
        return f"{start} is undecided: no two methods clearly differ there."
    flipped = "".join(f" {worse} beats {better} on the plant's coils." for better, worse in ranking.reversed)
    return (
        f"{start} {'is ' * (ranking.outcome == 'undecided')}{ranking.outcome}: the plant's coils confirm "
        f"{len(ranking.confirmed)} and reverse {len(ranking.reversed)} of its {clear} clear differences.{flipped}"
    )


def remedies(vetting: Vetting) -> Iterator[str]:
    """What it takes to decide the undecided checks."""
    if vetting.calibration and not vetting.calibration.passed:
        yield f"{vetting.calibration.reason} No method can pass on it. Calibrate again, and then vet again."
        return
    short = {verdict.condition for verdict in vetting.verdicts if verdict.outcome == "undecided"}
    if "shadow_run" in short:
        yield "For more coils, let the shadow run go on, and label the faults that the plant finds."
    if short - {"own_coils", "shadow_run"}:
        yield "For more simulated coils, raise test_campaigns in the criteria file."
    if "own_coils" in short:
        yield "For more of the plant's coils, export more campaigns. About half of them become test coils."


def errors(vetting: Vetting) -> Iterator[str]:
    for name, scores in vetting.all_scores:
        yield from (f"{name}: {summary}" for summary, _ in failure_notes(scores.results))


def _blocks(vetting: Vetting) -> Iterator[Block]:
    yield from (Marked(vetting.sentence(method), _TONES[vetting.outcome(method)]) for method in vetting.methods)
    yield f"Vetted on {vetting.provenance['date']}. The plant's data: {vetting.provenance['data']}."
    yield from errors(vetting)
    yield from remedies(vetting)
    yield from _overview(vetting)
    yield (
        "A check passes if its whole 95 % interval meets the criterion, and fails if all of it misses. Otherwise it is "
        "undecided, and the number given is how many test coils would decide it if the estimate held. A method that "
        "crashes, or is no better than chance, fails whatever the criterion."
    )
    for number, criterion in enumerate(vetting.criteria.criteria, start=1):
        yield from _criterion(vetting, number, criterion)
    for method, by_condition in vetting.conduct.items():
        yield from conduct_blocks(method, by_condition)
    if vetting.own_coils is not None:
        yield from _alarm_load(vetting.own_coils, vetting.methods)
        yield from _rankings(vetting)
    yield from _conditions(vetting)
    yield from _limits(vetting)
    yield Heading("What was tested")
    versions = next(iter(vetting.by_condition.values())).scorecard.versions
    listed = ", ".join(f"{name} {version}" for name, version in versions.items())
    calibration = [("calibration", vetting.calibration.reason)] if vetting.calibration else []
    yield Table(("", ""), [*vetting.provenance.items(), *calibration, ("versions", listed)])


def _overview(vetting: Vetting) -> Iterator[Block]:
    found = {(each.method, each.criterion, each.condition): each.outcome for each in vetting.verdicts}
    conditions = [name for name in vetting.by_condition if any(key[2] == name for key in found)]
    for method in vetting.methods:
        rows: list[list[str | Marked]] = []
        for number, criterion in enumerate(vetting.criteria.criteria, start=1):
            outcomes = (found.get((method, number, condition)) for condition in conditions)
            cells = [Marked(outcome, _TONES[outcome]) if outcome else "not tested" for outcome in outcomes]
            rows.append([f"{number}. {criterion.name or criterion.rule}", *cells])
        yield Table((method, *(name.replace("_", " ") for name in conditions)), rows)


def _criterion(vetting: Vetting, number: int, criterion: Criterion) -> Iterator[Block]:
    yield Heading(f"{number}. {criterion.name or criterion.rule}")
    nominal = vetting.by_condition.get("nominal")
    others = (
        [name for name in nominal.scorecard.ranking(criterion.track) if name not in vetting.methods] if nominal else []
    )
    context = [
        f"{name} {formatted(row, criterion.scored, interval=False)}"
        for name in others
        if nominal
        and name != ORACLE
        and (row := nominal.scorecard.row(criterion.track, name, criterion.group, criterion.metric))
    ]
    if criterion.name:
        yield f"{criterion.rule}."
    if context:
        yield f"For scale, under nominal: {', '.join(context)}."
    yield Table(
        ("method", "condition", "figure (95 % interval)", "test coils", "verdict"),
        [
            (
                each.method,
                each.condition.replace("_", " "),
                measured(each, criterion),
                f"{each.test_coils:,}" if each.test_coils else "-",
                Marked(each.reason, _TONES[each.outcome]),
            )
            for each in vetting.verdicts
            if each.criterion == number
        ],
    )


def _alarm_load(own_coils: OwnCoils, methods: list[str]) -> Iterator[Block]:
    if (cases := own_coils.replay.cases.get("detect")) is None:
        return
    by_method = {str(name): each for name, each in cases.groupby("method") if name not in (ORACLE, "random")}
    # What is scored for a coil that a method crashed on is no alarm of its own.
    by_method = {name: each for name, each in by_method.items() if not each["failed"].any()}
    metrics = [metric for metric in TRACKS["detect"].metrics if metric.name in ALARM_LOAD_METRICS]
    yield Heading("Alarm load on the plant's own coils")
    yield (
        "Each method learnt from the earlier coils, and then met the later ones as recorded, in rolling order. An "
        f"episode is an alarm that holds for {ON_DELAY_S:g} s, until it has been off for {OFF_DELAY_S:g} s. The coils "
        "are taken for healthy, so look at those with most episodes: their alarms may be true."
    )
    rows = []
    for name, method_cases in by_method.items():
        episodes = method_cases.set_index("coil")[_EPISODES] / 100
        loudest = episodes[episodes > 0].nlargest(_LOUDEST_COILS)
        rows.append(
            (
                name,
                *(
                    formatted(own_coils.replay.scorecard.row("detect", name, "all", each.name), each)
                    for each in metrics
                ),
                f"{3600 * episodes.sum() / (method_cases['samples'].sum() * own_coils.period_s):.1f}",
                f"{(episodes > 0).sum()} of {len(episodes)}",
                ", ".join(f"{coil} ({count:.0f})" for coil, count in loudest.items()),
            )
        )
    head = "share of time in alarm", "episodes per 100 coils", "per hour of rolling", "coils with one", "most episodes"
    yield Table(("method", *head), rows)
    yield Chart(_episode_chart(by_method, methods), "Alarm episodes so far. A steep stretch is a run of loud coils.")


def _episode_chart(by_method: dict[str, pd.DataFrame], methods: list[str]) -> Option:
    looks = {True: cycle(_VETTED_LOOKS), False: cycle(_REFERENCE_LOOKS)}
    curves = [
        Curve(name, range(len(cases) + 1), np.append(0, cases[_EPISODES].cumsum() / 100), *next(looks[name in methods]))
        for name, cases in by_method.items()
    ]
    return trend(curves, "coils rolled since going live", "alarm episodes so far")


def _rankings(vetting: Vetting) -> Iterator[Block]:
    if not vetting.rankings:
        return
    yield Heading("Does the simulated ranking hold?")
    yield "Differences are paired, and their intervals are widened for the number of pairs."
    for ranking in vetting.rankings:
        metric = TRACKS[ranking.track].headline
        orders = (
            (vetting.by_condition["nominal"], ranking.simulated),
            (vetting.by_condition["own_coils"], ranking.real),
        )
        yield Marked(ranking_sentence(ranking), _TONES[ranking.outcome])
        rows = []
        for name in ranking.simulated:
            rows.append([name])
            for scores, order in orders:
                row = scores.scorecard.row(ranking.track, name, "all", metric.name)
                rows[-1] += [str(order.index(name) + 1), formatted(row, metric)]
        yield Table(("method", "place", f"{metric.title}, simulated", "place", "with faults on real coils"), rows)


def _conditions(vetting: Vetting) -> Iterator[Block]:
    yield Heading("Conditions")
    rows = []
    for condition, scores in vetting.by_condition.items():
        counts = [
            f"{'/'.join(each.tracks)}: {each.coils['test']:,} in {each.campaigns['test']} campaigns, "
            f"{each.faulty_test_coils:,} faulty"
            for each in scores.scorecard.data_sets
        ]
        mill = next((each.mill for each in scores.scorecard.data_sets), "the mill")
        rows.append(
            (condition.replace("_", " "), describe(condition, vetting.criteria.stress, mill), "; ".join(counts))
        )
    yield Table(("condition", "what the method meets", "test coils"), rows)
    for condition, scores in vetting.by_condition.items():
        for skip in scores.scorecard.skips:
            yield f"Skipped under {condition}: {skip.method or skip.track}: {skip.reason.rstrip('.')}."
    for reason, count in (vetting.own_coils.left_out if vetting.own_coils else {}).items():
        yield f"No fault was added to coils that {reason} ({count})."


def _limits(vetting: Vetting) -> Iterator[Block]:
    yield Heading("What this does not show")
    if "shadow_run" in vetting.by_condition:
        yield (
            "The log is taken on trust: nothing shows that it was written while the coils were rolled, or that the "
            "system ran all the time. A fault that has no label makes a true alarm count as false."
        )
        return
    yield (
        "Every fault here is simulated. The plant may meet other faults, in another mix, and a pass is no promise "
        "about those. The intervals cover the luck of the test coils. They do not cover training on other coils, nor "
        "errors in the mill model."
    )
    yield (
        "The simulator is public, and so are the cases of the default seed, 0: a vendor could have tuned on them. "
        "For a decision, take delivery of the method first, and then give --seed a random number of nine digits that "
        "nobody else knows. This report shows the seed, so draw a new one for the next version."
    )
    if vetting.own_coils is None:
        yield "None of the plant's own coils was used. Real noise is richer, and usually raises the false alarms."
    else:
        yield (
            "For detect, isolate and cause, simulated coils had only the plant's channels, at the nearest sample "
            "period. For graph, predict, explain and prescribe they had every simulated feature, which the plant may "
            "not record. A fault on a real coil is the "
            "change that it makes to a simulated stand-in, added to the recording. That is least true where the fault "
            "changes how the mill answers to the coil's own disturbances, and where a controller is at its limit."
        )
