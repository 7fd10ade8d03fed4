"""What the three parts of a diagnosis have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from millbench.benchmarks.reports.blocks import Block, Tone
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError

MOST_REFERENCE_COILS = 2_000
_MOST_NAMED = 8


@dataclass(frozen=True)
class Finding:
    tone: Tone  # good, bad, or open if the part could not run, or too little was measured
    summary: str
    answer: Mapping[str, Any] = field(default_factory=dict)  # the same for a script, in plain numbers and text
    blocks: Sequence[Block] = field(default=(), repr=False)


class Part(Protocol):
    def diagnose(self, coil: Coil) -> Finding:
        """Raises ``InputError`` to say what is missing."""


@dataclass(frozen=True)
class Unfitted:
    reason: str

    def diagnose(self, coil: Coil) -> Finding:
        raise InputError(self.reason)


@dataclass(frozen=True)
class Reference:
    """The coils to learn from, in rolling order."""

    data: DataSet
    coils: list[str]
    healthy: list[str]  # all that no label or ledger calls faulty


def require(whose: str, present: Iterable[str], wanted: Iterable[str]) -> None:
    known = set(present)
    if missing := [name for name in wanted if name not in known]:
        more = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
        raise InputError(f"{whose} no {', '.join(missing[:_MOST_NAMED])}{more}. Record or map them, and import again.")


def recorded(coil: Coil) -> list[str]:
    """The channels that have a reading."""
    return [name for name, any_read in coil.signals.notna().any().items() if any_read]


def known_facts(coils: pd.DataFrame) -> list[str]:
    return [name for name, any_known in coils.notna().any().items() if any_known]
