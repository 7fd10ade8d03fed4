"""How unusual each of a coil's variables is among its references, and in which direction."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite
from typing import Literal, NamedTuple

import numpy as np

from millbench.methods.temperature.isolation import isolation_risk, isolation_score
from millbench.methods.temperature.references import Profile, References

EvidenceKind = Literal["head", "curve", "balance"]
Direction = Literal["low", "high"]
RISK_LIMIT = 0.5  # above it, the paper sets a node to true


class Variable(NamedTuple):
    source: EvidenceKind
    name: str

    def __str__(self) -> str:
        return f"{self.name} curve" if self.source == "curve" else self.name


@dataclass(frozen=True)
class Risk:
    risk: float  # from 0 to 1
    value: float  # of a curve, its mean
    usual: float

    @property
    def direction(self) -> Direction:
        return "high" if self.value > self.usual else "low"


def assess(profile: Profile, references: References, variables: Iterable[Variable]) -> dict[Variable, Risk]:
    """A variable that the coil or its references lack is left out."""
    risks = {}
    for variable in variables:
        name = variable.name
        if variable.source == "curve":
            if name in profile.curves and (model := references.curve_model(name)) is not None:
                curve = profile.curves[name]
                risks[variable] = Risk(model.risk(curve), float(curve.mean()), float(model.mean.mean()))
        elif name in references.values and isfinite(value := profile.values[name]):
            usual = references.values[name]
            risks[variable] = Risk(isolation_risk(isolation_score(usual, value)), value, float(np.median(usual)))
    return risks
