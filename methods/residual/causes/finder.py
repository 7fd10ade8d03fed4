"""The cause finder: a coil's pattern of broken relations, held against those of the ledger's cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Self

import numpy as np

from millbench.methods.causes import UNKNOWN, Causes, Ledger
from millbench.methods.inputs import check_choices
from millbench.methods.residual.causes.diagnosis import CauseDiagnosis, Sign
from millbench.methods.residual.causes.distance import CLEAR_Z, Space
from millbench.methods.residual.causes.learner import Learner
from millbench.methods.residual.causes.patterns import Patterns
from millbench.methods.residual.laws import EVERY_FAMILY
from millbench.methods.residual.relations import TELLING
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line

SOURCES = (*EVERY_FAMILY, *TELLING)
MOST_SIGNS = 8
MOST_CASES = 25  # of each cause, the last given
FEW_CASES_MARGIN = 0.8  # with one case of each fault, the next may be this much stranger than with many


@dataclass(eq=False, repr=False)
class ResidualCauses:
    """Call ``fit_cases`` with good coils and the ledger, and then ``diagnose`` or ``cause`` for each coil.

    The settings are for ablations. ``figures`` chooses the indicators, by family of relations.
    Without ``check_ledger``, every entry is believed, and the probabilities and the unknown's limit are not fitted.
    Without ``any_onset``, a step along the coil counts like any other indicator.
    """

    figures: Sequence[str] = SOURCES
    pool_stands: bool = True
    pair_causes: bool = True
    check_ledger: bool = True
    any_onset: bool = True

    def __post_init__(self) -> None:
        self.figures = [self.figures] if isinstance(self.figures, str) else list(self.figures)
        check_choices("figures", self.figures, SOURCES)

    def fit_cases(self, line: Line, good: Iterable[Coil], ledger: Ledger) -> Self:
        """``cases_`` lists the coils that were learned from, and ``doubted_`` those that look like another cause."""
        self.patterns_ = Patterns(line, good, self.figures, self.pool_stands)
        taken: Counter[str] = Counter()
        kept = []
        for case in reversed(ledger.cases):
            causes = list(dict.fromkeys([case.causes] if isinstance(case.causes, str) else case.causes))
            wanted = any(taken[cause] < MOST_CASES for cause in causes)
            if wanted and np.isfinite(pattern := self.patterns_.of(case.coil).z).any():
                kept.append((case.coil.id, pattern, causes))
                taken.update(causes)
        if not kept:
            raise InputError(f"There is no case in {ledger.name} with both a cause and a recording. Add one or more.")
        self.cases_, z, named = zip(*reversed(kept), strict=True)
        self.causes_ = list(dict.fromkeys([*ledger.causes, *taken]))
        numbers = [tuple(map(self.causes_.index, causes)) for causes in named]
        space = Space(self.patterns_.pooling.signed, self.patterns_.pooling.steps & self.any_onset)
        self.learner_ = Learner(np.array(z), numbers, len(self.causes_), space, self.pair_causes, self.check_ledger)
        self.doubted_ = [case for case, trust in zip(self.cases_, self.learner_.trust, strict=True) if trust < 0.5]
        return self

    def diagnose(self, coil: Coil) -> CauseDiagnosis:
        pattern, learner = self.patterns_.of(coil), self.learner_
        explanations = learner.explain(pattern.z)
        chances = learner.chances(explanations)
        z, expected_z = ((pattern.sides * each).tolist() for each in (pattern.z, explanations.expected_z))
        every = map(Sign, self.patterns_.pooling.indicators, pattern.places, z, expected_z)
        signs = nlargest(MOST_SIGNS, (sign for sign in every if abs(sign.z) > CLEAR_Z), key=lambda sign: abs(sign.z))
        likeliest = int(chances.argmax())
        unlike = not signs or bool(explanations.blank[likeliest]) or learner.unknown(explanations) > 0.5
        if unknown := unlike or bool(explanations.reversed[likeliest]):
            chances /= max(2 * chances.max(), 1.0)
        chances = np.minimum(chances, np.where(explanations.blank | explanations.reversed, 0.5, 1.0))
        return CauseDiagnosis(
            unknown=unknown,
            reverse_of=self.causes_[likeliest] if unknown and not unlike else "",
            probabilities=dict(sorted(zip(self.causes_, chances.tolist(), strict=True), key=lambda item: -item[1])),
            nearest_case=self.cases_[explanations.nearest_case],
            signs=signs,
            causes_without_cases=[self.causes_[cause] for cause in np.flatnonzero(learner.counts == 0)],
        )

    def cause(self, coil: Coil) -> Causes:
        """For an unknown pattern, the evidence starts with "Unknown", and no cause has a probability over one half."""
        diagnosis = self.diagnose(coil)
        return Causes(diagnosis.probabilities, diagnosis.evidence)


@dataclass(eq=False, repr=False)
class ResidualClassifier(ResidualCauses):
    """The same, for labelled coils: each has one fault, and its label is right."""

    pair_causes: bool = False
    check_ledger: bool = False

    def fit_labelled(self, line: Line, healthy: Iterable[Coil], labelled: Ledger) -> Self:
        counts = self.fit_cases(line, healthy, labelled).learner_.counts
        self.learner_.limit *= 1 + FEW_CASES_MARGIN / float(np.median(counts[counts > 0])) ** 2
        return self

    def classify(self, coil: Coil) -> str:
        """The likeliest fault, or "unknown" if no case fits or nothing clearly shows. The coil may be in the mill."""
        explanations = self.learner_.explain(z := self.patterns_.of(coil).z)
        if self.learner_.unknown(explanations) > 0.5 or not (np.abs(z) > CLEAR_Z).any():
            return UNKNOWN
        return self.causes_[self.learner_.chances(explanations).argmax()]
