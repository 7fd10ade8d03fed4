"""The cause track: given good coils and a ledger of past cases, why did this coil go wrong?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, Protocol

import numpy as np
import pandas as pd

from millbench.benchmarks.scoring.chance import leads_over_other_answers
from millbench.benchmarks.scoring.estimates import Grouping, groups_of
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.track import AnswerForm, Case, InvalidAnswer, Track
from millbench.methods.causes import Causes, Ledger
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

# Every coil weighs alike, as in the paper: a plant meets each cause as often as it spoils a coil.
_metric = partial(Metric, classes=None, proof="top1_lead")
METRICS = (
    _metric("top1", "a true cause first", "hits"),
    _metric("top3", "all causes in first three", "hits"),
    _metric("calibration", "calibration error", "score", higher_is_better=False),
    _metric("brier", "Brier score", higher_is_better=False),
    _metric("confidence", "stated probability", "score", headline=False),
    _metric("top1_lead", "a true cause first, beyond chance", "correlation", headline=False, chance=0.0),
)
OFF_SPEC, CATALOGUE = "off-spec", "catalogue"  # the two parts, each with its own ledger
CALIBRATION_BINS = 5
NO_ANSWER = "(none)"


class CauseFinder(Protocol):
    def fit_cases(self, line: Line, good: Sequence[Coil], ledger: Ledger) -> object:
        """Raise ``DoesNotApplyError`` to decline a ledger's causes, such as those of the catalogue group."""

    def cause(self, coil: Coil) -> Causes:
        """The coil comes whole, with its gauges, and has one or two of the ledger's causes."""


def ask(method: CauseFinder, coil: Coil, line: Line) -> Causes:
    answer: object = method.cause(coil)
    if not isinstance(answer, Causes) or not isinstance(answer.probabilities, Mapping):
        raise InvalidAnswer(f"cause must return Causes with a mapping, not {type(answer).__name__}")
    chances = answer.probabilities.items()
    if not all(
        isinstance(name, str) and isinstance(chance, Real) and 0 <= float(chance) <= 1 for name, chance in chances
    ):
        raise InvalidAnswer("probabilities must go from the names of causes to numbers from 0 to 1")
    evidence = [answer.evidence] if isinstance(answer.evidence, str) else answer.evidence
    return Causes({str(name): float(chance) for name, chance in chances}, [str(line) for line in evidence])


def true_causes(fault: str | None) -> list[str]:
    return fault.split("+") if fault else []


def oracle(case: Case, part: str) -> Causes:
    return Causes(dict.fromkeys(true_causes(case.fault), 1.0))


def score(cases: Sequence[Case], answers: Iterable[tuple[str, Causes | None]]) -> list[dict[str, Any]]:
    rows = [
        {"part": part} | _hits(true_causes(case.fault), answer)
        for case, (part, answer) in zip(cases, answers, strict=True)
    ]
    confidence, hit = (np.array([row[name] for row in rows]) for name in ("confidence", "top1"))
    blocks = np.array([case.block for case in cases])
    without = np.column_stack([_gaps(confidence, hit, blocks != block) for block in range(blocks.max() + 1)])
    leads = leads_over_other_answers([[row["named"]] for row in rows], [true_causes(case.fault) for case in cases])
    for row, gap, gaps, lead in zip(rows, _gaps(confidence, hit, blocks >= 0), without, leads, strict=True):
        row |= {"calibration": gap, "calibration_without": gaps, "top1_lead": lead}
    return rows


def _hits(causes: Sequence[str], answer: Causes | None) -> dict[str, Any]:
    """A failure is sure of a wrong cause. An empty answer is wrong too, but claims nothing."""
    ranked = [] if answer is None else answer.ranked()
    chances = {} if answer is None else answer.probabilities
    squares = sum((chances.get(name, 0.0) - (name in causes)) ** 2 for name in sorted({*chances, *causes}))
    return {
        "causes": len(causes),
        "top1": float(bool(ranked) and ranked[0] in causes),
        "top3": float(set(causes) <= set(ranked[:3])),
        "brier": 1.0 if answer is None else min(squares / 2, 1.0),
        "confidence": chances[ranked[0]] if ranked else float(answer is None),
        "named": ranked[0] if ranked else NO_ANSWER,
        "evidence": "" if answer is None else "\n".join(answer.evidence),
    }


def _gaps(confidence: Floats, hit: Floats, used: Flags) -> Floats:
    """For each case, how far its bin's stated probability is from its share of hits. The mean is the usual ECE."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sums, counts = (np.bincount(bins, used * each, CALIBRATION_BINS) for each in (confidence - hit, 1.0))
    gaps: Floats = (np.abs(sums) / np.maximum(counts, 1))[bins]
    return gaps


def groupings(cases: pd.DataFrame) -> Iterator[Grouping]:
    """``all`` is the off-spec coils. Calibration is a property of a whole data set, so parts of one have none."""
    in_catalogue = cases["part"] == CATALOGUE
    if len(off_spec := cases[~in_catalogue]):
        groups = groups_of(off_spec)
        yield off_spec, {name: rows for name, rows in groups.items() if name.startswith(("all", "mill:"))}
        single = off_spec["causes"].to_numpy() == 1
        by_fault = {name: rows for name, rows in groups.items() if name.startswith("fault:") and single[rows].all()}
        yield off_spec.drop(columns="calibration"), {"single": single, "double": ~single} | by_fault
    if in_catalogue.any():
        yield cases[in_catalogue], {CATALOGUE: np.ones(in_catalogue.sum(), bool)}


def _from_rows(rows: pd.DataFrame, coil: Coil) -> Causes:
    return Causes(dict(zip(rows["cause"], rows["probability"], strict=True)))


_FORM = AnswerForm(
    ("training", "ledger"),
    {"cause": "text"},
    {"probability": "number"},
    _from_rows,
    "`training` holds good coils, and `ledger` past cases with their causes in `ledger/causes.parquet`. Each coil "
    "in `test` has one or two of the causes in `causes.json`. Give their probabilities; one left out has none.",
    whole_coils=True,
)
CAUSE = Track(
    "cause",
    METRICS,
    lambda case: case.fault is not None,
    ask,
    oracle,
    score,
    _FORM,
    budget_s=20.0,
    fit="fit_cases",
    group_names=("all", "single", "double", CATALOGUE, "fault:", "severity:"),
    baselines=("random", "prior"),
    groupings=groupings,
)
