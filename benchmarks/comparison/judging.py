"""From one figure's paired cases to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from millbench.benchmarks.comparison.findings import FaultChange, Gate, GateVerdict
from millbench.benchmarks.scoring.estimates import estimates, groups_of, is_per_case
from millbench.benchmarks.scoring.intervals import TAIL
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.scoring.paired import Paired

_POWER = 0.8  # by the normal formula; the scatter of the interval's own length costs a few points of it
_ROUNDING = 1e-9


@dataclass(frozen=True)
class PairedCases:
    """One figure to be judged. Both tables hold the same cases in the same order, once for each of their fits."""

    track: str
    method: str
    against: str
    group: str
    metric: Metric
    base: pd.DataFrame
    new: pd.DataFrame
    members: pd.Index  # of the group
    margin: float
    margin_is_relative: bool = False  # to the base figure
    has_interval: bool = True

    @cached_property
    def changed(self) -> bool:
        before, after = (
            cases[self.metric.name].to_numpy(float)[cases.index.isin(self.members)] for cases in (self.base, self.new)
        )
        return len(before) != len(after) or not np.allclose(before, after, rtol=0, atol=_ROUNDING, equal_nan=True)

    def pairs(self, groups: dict[str, pd.Index]) -> dict[str, Paired]:
        before, after = (
            estimates(cases, self.metric, {name: cases.index.isin(members) for name, members in groups.items()})
            for cases in (self.base, self.new)
        )
        return {
            name: Paired(estimate if self.has_interval else replace(estimate, changes=None), after[name], self.metric)
            for name, estimate in before.items()
            if name in after
        }


def judge(figures: Sequence[PairedCases]) -> list[Gate]:
    """The intervals hold together 95 times in 100, by Bonferroni. A figure whose cases are as before cannot fail, and
    so takes no share of the risk: the untouched methods of a run do not blunt the gate on the one that changed.
    """
    tail = TAIL / max(1, sum(figure.changed for figure in figures))
    return [
        _gate(figure, pair, tail)
        for figure in figures
        for pair in figure.pairs({figure.group: figure.members}).values()
    ]


def _gate(figure: PairedCases, pair: Paired, tail: float) -> Gate:
    margin = figure.margin * (abs(pair.base.value) if figure.margin_is_relative else 1)
    losses = pair.loss_interval(tail)
    verdict = _verdict(pair.loss, losses, margin) if figure.changed else "unchanged"
    detectable = None
    if losses and (standard_error := pair.difference.standard_error()):
        detectable = margin + pair.loss - losses[0] + float(ndtri(_POWER)) * standard_error
    return Gate(
        track=figure.track,
        method=figure.method,
        against=figure.against,
        group=figure.group,
        metric=figure.metric.name,
        loss=pair.loss,
        margin=margin,
        verdict=verdict,
        detectable=detectable,
        worse_faults=_worse_faults(figure, margin, verdict) if figure.changed else [],
        **pair.fields(tail),
    )


def _verdict(loss: float, losses: tuple[float, float] | None, margin: float) -> GateVerdict:
    if losses is None:
        return "inconclusive"
    least, most = losses
    if least > margin:
        return "worse"
    if most < -margin:
        return "better"
    if most <= margin:
        return "no worse"
    return "inconclusive" if loss > margin else "no clear change"


def _worse_faults(figure: PairedCases, margin: float, verdict: GateVerdict) -> list[FaultChange]:
    """If the total has fallen, the faults that it fell on. If not, only those whose loss chance cannot explain."""
    if not is_per_case(figure.new, figure.metric):
        return []
    groups = {
        name: figure.new.index[rows].intersection(figure.members)
        for name, rows in groups_of(figure.new).items()
        if name.startswith("fault:")
    }
    pairs = figure.pairs(groups)

    def is_worse(pair: Paired) -> bool:
        if verdict in ("worse", "inconclusive"):
            return pair.loss > margin + _ROUNDING
        return (losses := pair.loss_interval(TAIL / len(pairs))) is not None and losses[0] > margin

    worst_first = sorted(pairs.items(), key=lambda item: (-item[1].loss, -item[1].new.cases))
    return [
        FaultChange(fault=name.removeprefix("fault:"), **pair.fields(TAIL))
        for name, pair in worst_first
        if is_worse(pair)
    ]
