"""The cause of a coil's trouble, from the ledger's cases that are most like it."""

from collections import Counter
from contextlib import suppress
from functools import cached_property

import pandas as pd

from millbench.benchmarks.diagnosis.part import FEW_CASES, Cause, Reference, known_facts
from millbench.benchmarks.diagnosis.words import counted, worth_naming
from millbench.benchmarks.output.blocks import Block, Table
from millbench.methods.causes import Ledger, PastCase
from millbench.methods.residual.causes import CauseDiagnosis, ResidualCauses
from millbench.methods.temperature.diagnosis import chance_words
from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.data_set import TRUTH_FOLDER, DataSet
from millbench.records.errors import InputError

GOOD_COILS, GOOD_COILS_OF_A_PRODUCT, LEDGER_CASES = 300, 40, 300  # the last of each are held in memory together
_ORDER = ["grade", "width_mm", "thickness_mm"]


class PastCases:
    """It learns when it is first asked. It learns every cause, so that a second fault does not make a coil strange."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.entries = ledger_entries(reference.data, pd.Index(reference.coils))

    def learn(self) -> None:
        _ = self._finder

    def cases(self) -> list[PastCase]:
        data = self._reference.data
        latest = data.coils.index.intersection(list(self.entries))[-LEDGER_CASES:]
        return [PastCase(coil, self.entries[coil.id]) for coil in data.read(latest)]

    def match(self, coil: Coil) -> CauseDiagnosis | None:
        """None without a ledger, or without the good coils or the channels to read one."""
        with suppress(InputError):
            return self._finder.diagnose(coil) if self._finder else None
        return None

    def count(self, cause: str) -> int:
        return self._counts[cause]

    def cause(self, match: CauseDiagnosis) -> Cause:
        name, count = match.causes[0], self.count(match.causes[0])
        grounds = (
            f"The coil is like past cases, such as {match.nearest_case}. The probability, "
            f"{chance_words(match.probabilities[name])}, rests on {'only ' * (count < FEW_CASES)}"
            f"{counted(count, 'ledger case')} of this cause. It was weighed only against the ledger's "
            f"{counted(len(self._counts) - 1, 'other cause')}."
        )
        stands = (int(sign.place[1:]) for sign in match.signs if sign.place[1:].isdigit())
        return Cause(match.causes, dict(match.probabilities), count, grounds, next(stands, None))

    def blocks(self, match: CauseDiagnosis) -> list[Block]:
        likely = worth_naming(match.probabilities)
        causes = [[name, chance_words(chance), self.count(name)] for name, chance in likely]
        signs = [[sign.name, sign.reading, f"{sign.z:+.0f}", f"{sign.expected_z:+z.0f}"] for sign in match.signs]
        return [
            f"{match.sentence}.",
            Table(["Cause", "Probability", "Ledger cases"], [] if match.unknown else causes),
            Table(["Figure", "Is", "Standard deviations from usual", "In the nearest past cases"], signs),
        ]

    @cached_property
    def _counts(self) -> Counter[str]:
        """Of the cases that it learned from."""
        return Counter(cause for coil in (self._finder.cases_ if self._finder else ()) for cause in self.entries[coil])

    @cached_property
    def _finder(self) -> ResidualCauses | None:
        data = self._reference.data
        if not (self.entries and data.line.stand_count and set(_ORDER) <= set(known_facts(data.coils))):
            return None
        good = data.coils.loc[self._reference.healthy].groupby(_ORDER).tail(GOOD_COILS_OF_A_PRODUCT)
        with suppress(InputError):  # too few good coils
            return ResidualCauses().fit_cases(data.line, data.read(good.index[-GOOD_COILS:]), Ledger(self.cases(), ()))
        return None


def ledger_entries(data: DataSet, coils: pd.Index) -> dict[str, tuple[str, ...]]:
    """An imported ledger's causes are among the faults, as a simulation's are."""
    if not (data.folder / TRUTH_FOLDER / truth.FAULTS).exists():
        return {}
    faults = truth.Truth(data.folder).faults
    own = faults["coil"].isin(coils) & faults["inherited"].ne(True) & faults["severity"].ne(0)
    return dict(faults[own & faults["fault"].ne("defective")].groupby("coil")["fault"].agg(tuple))
