"""Reading a coil's contributions: the primary and secondary variables, and the path from stand to stand."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from millbench.methods.line_monitoring.sections import section_name
from millbench.records.arrays import Floats

SECONDARY_SHARE = 0.2  # of the primary variable's contribution
MOST_SECONDARY = 3
STRONG_SHARE = 0.3  # of the worst stand's score
SIMULTANEOUS_S = 0.35  # tension carries a disturbance to the neighbours at once; the strip takes longer


@dataclass(frozen=True)
class Finding:
    """The variables to blame at one stand, or on the whole line."""

    stand: int | None
    start_s: float
    score: float  # above 1 is an alarm
    contributions: dict[str, float]  # largest first

    @property
    def primary(self) -> str:
        return next(iter(self.contributions))

    @property
    def secondary(self) -> list[str]:
        least = SECONDARY_SHARE * self.contributions[self.primary]
        return [channel for channel, size in self.contributions.items() if size > least][1 : 1 + MOST_SECONDARY]

    @property
    def place(self) -> str:
        return section_name(self.stand)

    def __str__(self) -> str:
        secondary = f", then {', '.join(self.secondary)}" if self.secondary else ""
        return f"{self.place} from {self.start_s:.1f} s, {self.score:.1f} times the limit: {self.primary}{secondary}"


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]  # one per stand in line order, or one for a process without stands

    @property
    def path(self) -> list[Finding]:
        """The stands over their limit, in the order that the disturbance reached them."""
        return sorted((each for each in self.findings if each.score > 1), key=lambda each: each.start_s)

    @property
    def origin(self) -> Finding:
        """The first stand to be strongly disturbed. An effect downstream can stand out more than its cause."""
        worst = max(self.findings, key=lambda each: each.score)
        strong = [each for each in self.path if each.score >= STRONG_SHARE * worst.score] or [worst]
        first = [each for each in strong if each.start_s <= strong[0].start_s + SIMULTANEOUS_S]
        return max(first, key=lambda each: each.score)

    @property
    def channels(self) -> list[str]:
        """The origin's primary variable, then all others by their contribution."""
        entries = [entry for each in self.findings for entry in each.contributions.items()]
        return list(dict.fromkeys([self.origin.primary, *(channel for channel, _ in ranked(entries))]))

    def __str__(self) -> str:
        return "\n".join([f"Origin: {self.origin}", *(f"  {each}" for each in self.path)] if self.path else ["Stable"])


def ranked(contributions: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    return sorted(contributions, key=lambda entry: -entry[1])


def worst_stretch(score: Floats, least_rows: int) -> slice:
    """The rows around the worst `least_rows` in a row, out to where the score falls to a third of theirs."""
    width = min(least_rows, len(score))
    level = np.convolve(score, np.full(width, 1 / width), mode="valid")
    peak = int(level.argmax())
    calm = np.flatnonzero(level < level[peak] / 3)
    first, last = calm[calm < peak].max(initial=-1) + 1, calm[calm > peak].min(initial=len(level)) - 1
    start = first + int(np.argmax(score[first : first + width] >= level[peak] / 3))
    return slice(start, last + width)
