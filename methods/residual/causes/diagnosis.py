"""The answer for one coil, and its wording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from millbench.methods.residual.causes.pooling import STATISTICS, Indicator

_MOST_NAMED = 8


@dataclass(frozen=True)
class Sign:
    """An indicator that is far from usual, in standard deviations of good coils."""

    indicator: Indicator
    place: str  # such as "F3" or "most stands"; empty for the line as a whole
    z: float
    expected_z: float  # what the nearest past cases show, at this coil's severity

    @property
    def name(self) -> str:
        return f"{self.indicator.relation} ({self.place})" if self.place else self.indicator.relation

    @property
    def reading(self) -> str:
        return STATISTICS[self.indicator.statistic].words[self.z > 0]

    def __str__(self) -> str:
        return f"{self.name}: {self.reading}, z = {self.z:+.0f} against {self.expected_z:+z.0f} in the nearest cases"


@dataclass(frozen=True)
class CauseDiagnosis:
    """``print`` gives the sentence and the signs."""

    unknown: bool  # the pattern is unlike any in the ledger, or shows no fault
    reverse_of: str  # of an unknown pattern: the cause whose cases it mirrors, if any
    probabilities: Mapping[str, float]  # most likely first; a coil may have two causes
    nearest_case: str  # the id of the ledger's coil that is most like this one
    signs: Sequence[Sign]  # the largest first
    causes_without_cases: Sequence[str]

    @property
    def causes(self) -> list[str]:
        """The likeliest, and a second if that is more likely than not. None if the pattern is unknown."""
        ranked = list(self.probabilities.items())[:2]
        return [] if self.unknown else [name for name, chance in ranked if name == ranked[0][0] or chance > 0.5]

    @property
    def sentence(self) -> str:
        if not self.unknown:
            return f"Like the past cases of {' and '.join(self.causes)}, such as coil {self.nearest_case}"
        if not self.signs:
            return "Unknown: no figure is clearly unusual"
        unseen = ", ".join(self.causes_without_cases[:_MOST_NAMED])
        unseen += ", ..." * (len(self.causes_without_cases) > _MOST_NAMED)
        likeness = f"the reverse of the past cases of {self.reverse_of}" if self.reverse_of else "unlike any past case"
        sentence = f"Unknown: the pattern is {likeness}"
        return f"{sentence}. The ledger has no case of {unseen}" if unseen else sentence

    @property
    def evidence(self) -> list[str]:
        return [self.sentence, *map(str, self.signs)]

    def __str__(self) -> str:
        return "\n  ".join(self.evidence)
