"""The baseline that has no knowledge of rolling: a random forest from a coil's z-scores to the ledger's causes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from millbench.methods.causes import Causes, Ledger
from millbench.methods.temperature.balances import BALANCES
from millbench.methods.temperature.references import Profile, ReferenceBank, TooFewReferencesError, profile_of
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError, did_you_mean
from millbench.records.line import Line
from millbench.records.views.temperature import HEAD, TAIL, NoStripError, curve_channels

INPUTS = ("paper", "extended", "all")
TREES = 200
_SUMMARIES = ("head", "middle", "tail", "change", "lowest", "highest", "spread", "roughness")


class CauseForest:
    """``paper`` gives it the head features, the nine curves and the FDT; ``extended`` adds the balances, and ``all``
    every other channel too. It has the same references as the knowledge graph, and the z-scores without any limit.
    """

    def __init__(self, inputs: str = "paper", random_state: int = 0) -> None:
        if inputs not in INPUTS:
            raise InputError(f"inputs: there is no {inputs!r}. {did_you_mean(inputs, INPUTS)}")
        self.inputs, self.random_state = inputs, random_state

    def fit_cases(self, line: Line, good: Iterable[Coil], ledger: Ledger) -> Self:
        """A case with two causes is a row for each."""
        self.line_ = line
        self.channels_ = line.channels if self.inputs == "all" else [*curve_channels(line.stand_count), "fdt_c"]
        profiles = [self._profile(coil) for coil in good]
        self.bank_, self.names_ = ReferenceBank(profiles), list(profiles[0].values)
        cases = [(self._z_scores(case.coil), case.causes) for case in ledger.cases]
        rows, causes = zip(*((row, cause) for row, causes in cases for cause in causes), strict=True)
        self.forest_ = RandomForestClassifier(TREES, random_state=self.random_state).fit(np.array(rows), causes)
        return self

    def cause(self, coil: Coil) -> Causes:
        (chances,) = self.forest_.predict_proba(self._z_scores(coil)[None])
        return Causes(dict(zip(self.forest_.classes_.tolist(), chances.tolist(), strict=True)))

    def _profile(self, coil: Coil) -> Profile:
        profile = profile_of(self.line_, coil, self.channels_)
        values = {
            name: value for name, value in profile.values.items() if self.inputs != "paper" or name not in BALANCES
        }
        for channel in self.channels_:
            summaries = _summaries(profile.curves[channel]) if channel in profile.curves else [np.nan] * len(_SUMMARIES)
            values |= {f"{channel} {name}": value for name, value in zip(_SUMMARIES, summaries, strict=True)}
        return replace(profile, values=values, curves={})

    def _z_scores(self, coil: Coil) -> Floats:
        """What cannot be judged counts as usual."""
        try:
            profile = self._profile(coil)
            references = self.bank_.like(profile)
        except (NoStripError, TooFewReferencesError):
            return np.zeros(len(self.names_))
        return np.nan_to_num([references.z_score(name, profile.values[name]) for name in self.names_])


def _summaries(curve: Floats) -> list[float]:
    head, middle, tail = curve[HEAD].mean(), curve[HEAD.stop : TAIL.start].mean(), curve[TAIL].mean()
    return [head, middle, tail, tail - head, curve.min(), curve.max(), curve.std(), np.abs(np.diff(curve)).mean()]
