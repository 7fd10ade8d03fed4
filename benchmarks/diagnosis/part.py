"""What the three parts of a diagnosis have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from millbench.benchmarks.output.blocks import Block, Tone
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError

MOST_REFERENCE_COILS = 2_000
FEW_CASES = 3  # a cause with fewer in the ledger is little more than a guess
_MOST_NAMED = 8


@dataclass(frozen=True)
class Overrun:
    """A relation, or a monitor's score, that passed its limit."""

    name: str
    channel: str | None  # the first suspect
    ratios: pd.Series  # to the limit, by time_s


@dataclass(frozen=True)
class Origin:
    """Of an alarm."""

    stand: int | None  # the nearest one
    path: list[int | None]  # the stands, in the order that they were disturbed
    overruns: list[Overrun]  # the likeliest origin first
    is_held: bool  # the alarm outlasts what raised it
    blocks: Sequence[Block] = ()
    faint_below: float = 0.0  # times the limit

    @property
    def is_faint(self) -> bool:
        """Whether a healthy coil of another campaign may raise as much."""
        return all(each.ratios.max() < self.faint_below for each in self.overruns)

    @property
    def channel(self) -> str | None:
        return self.overruns[0].channel


@dataclass(frozen=True)
class Cause:
    names: list[str]  # the likeliest, and a second that is also at work
    chances: dict[str, float]
    cases: int  # of the likeliest, in the ledger
    grounds: str
    stand: int | None = None  # of its largest sign


@dataclass(frozen=True)
class Finding:
    tone: Tone  # good, bad, or open if the part could not run, or too little was measured
    summary: str
    answer: Mapping[str, Any] = field(default_factory=dict)  # the same for a script, in plain numbers and text
    blocks: Sequence[Block] = field(default=(), repr=False)
    doubts: Sequence[str] = ()  # sentences on what could not be checked
    origin: Origin | None = field(default=None, repr=False)
    cause: Cause | None = field(default=None, repr=False)
    lack: str = ""  # why the part could not run


class Part(Protocol):
    def learn(self) -> None:
        """All that it would otherwise learn when a coil first needs it."""

    def diagnose(self, coil: Coil) -> Finding:
        """Raises ``InputError`` to say what is missing."""

    def measure(self, coil: Coil) -> Finding:
        """What the gauges say against their tolerances, which takes no reference."""


@dataclass(frozen=True)
class Unfitted:
    reason: str

    def learn(self) -> None:
        pass

    def diagnose(self, coil: Coil) -> Finding:
        raise InputError(self.reason)

    measure = diagnose


@dataclass(frozen=True)
class Reference:
    """The coils to learn from, in rolling order."""

    data: DataSet
    coils: list[str]
    healthy: list[str]  # all that no label or ledger calls faulty, and that do not look so


def require(whose: str, present: Iterable[str], wanted: Iterable[str]) -> None:
    known = set(present)
    if missing := [name for name in wanted if name not in known]:
        raise InputError(f"{whose} no {named(missing)}. Record or map them, and import again.")


def named(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def recorded(coil: Coil) -> list[str]:
    """The channels that have a reading."""
    return list(coil.signals.columns[coil.signals.notna().to_numpy().any(axis=0)])


def roll_forces(coil: Coil) -> pd.DataFrame:
    return coil.signals.filter(regex=r"^f\d+_force_kn$")


def known_facts(coils: pd.DataFrame) -> list[str]:
    return [name for name, any_known in coils.notna().any().items() if any_known]
