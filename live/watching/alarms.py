"""What the detector says of one coil: its alarm, and the channels that are wrong in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

SUSPECTS = 3
SETTLING_S = 3.0  # before this, an effect may show and its cause not yet
_SPREADING_S = 15.0  # by then a fault's effects have passed down the line
CLEAR_RATIO = 2.0  # a false alarm seldom gets so far
_APART_RATIO = 10.0  # a late effect seldom gets so far


@dataclass(frozen=True)
class Sign:
    """A channel that is wrong."""

    channel: str | None
    relation: str
    start_s: float
    ratio: float  # the most that it has reached, as a multiple of its limit


@dataclass(frozen=True)
class Alarm:
    coil: str
    time_s: float  # when it had lasted for the on-delay
    stamp_s: float
    channels: Sequence[str] = ()  # the likeliest first
    relation: str = ""
    score: float | None = None
    quality_related: bool | None = None
    breaks: Sequence[Sign] = ()  # the likeliest origin first, if the detector names its broken relations

    def signs(self, known: Collection[str | None] = ()) -> list[Sign]:
        """One for each channel but the ``known``, the likeliest first. Without breaks, only the likeliest is clear."""
        ranked = [
            Sign(channel, self.relation, self.time_s, 1.0 if rank else CLEAR_RATIO)
            for rank, channel in enumerate([*self.channels[:SUSPECTS]] or [None])
        ]
        found: dict[str | None, Sign] = {}
        for sign in self.breaks or ranked:
            kept = found.get(sign.channel, sign)
            found[sign.channel] = replace(
                kept, start_s=min(kept.start_s, sign.start_s), ratio=max(kept.ratio, sign.ratio)
            )
        return [sign for channel, sign in found.items() if channel not in known]

    @cached_property
    def shown(self) -> set[str | None]:
        return {sign.channel for sign in self.signs()}

    def signs_of_fault(self, start_s: float, known: Collection[str | None]) -> list[Sign]:
        """Those that a fault which showed at this time accounts for."""
        return [sign for sign in self.signs(known) if sign.start_s <= start_s + _SPREADING_S]

    def new_fault(self, known: Collection[str | None], seen_s: float) -> Sign | None:
        """A sign that is too strong to be chance, or an effect of the faults that are known."""
        likeliest = self.signs()[0]
        for sign in self.signs(known):
            least_ratio = CLEAR_RATIO if sign == likeliest else _APART_RATIO
            if sign.ratio >= least_ratio and sign.start_s + SETTLING_S <= seen_s:
                return sign
        return None
