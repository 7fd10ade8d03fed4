"""Which relation broke first, and which only follow from it."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from millbench.methods.residual.relations.relation import Link, Watched
from millbench.methods.residual.signatures import explained_by
from millbench.records.arrays import Floats

CLEARLY_BROKEN = 2.0  # times the limit; a false alarm seldom gets so far
BEYOND_DOUBT = 20.0  # further out than this says no more about which relation is the origin
SETTLING_S = 3.0  # the cause may need longer than its effects to show
LATER_SHARE = 0.3  # of the evidence, that comes from the whole coil
PRIOR_POWER, UNCHECKED = 0.1, 0.5  # the second is a ratio that most healthy coils stay under

Ranking: TypeAlias = Callable[[Sequence[Watched], Floats, float], list[int]]


def with_stalls(rank: Ranking, watched: Sequence[Watched], ratios: Floats, period_s: float) -> list[int]:
    """A stalled channel comes first, or second to a fault of the mill that is clear without it."""
    is_stall = np.array([each.link is Link.STALL for each in watched])
    rows, most = np.flatnonzero(~is_stall).tolist(), ratios.max(axis=0)
    order = [rows[each] for each in rank([watched[row] for row in rows], ratios[:, rows], period_s)]
    stalled = sorted(np.flatnonzero(is_stall & (most > 1)).tolist(), key=lambda row: np.argmax(ratios[:, row] > 1))
    place = int(most[rows].max() >= CLEARLY_BROKEN)
    return order[:place] + stalled + order[place:]


def by_origin(watched: Sequence[Watched], ratios: Floats, period_s: float) -> list[int]:
    """The relations, likeliest origin first, by what they showed until just after the first clearly broke."""
    worst = ratios.max(axis=1)
    onset = int(np.argmax(worst >= min(worst.max(), CLEARLY_BROKEN)))
    early = ratios[: onset + 1 + round(SETTLING_S / period_s)]
    # What breaks only after a direct relation is beyond doubt is its effect, such as a controller's answer to it.
    certain = (early[:, [each.link is Link.DIRECT for each in watched]] >= BEYOND_DOUBT).any(axis=1)
    later = ratios.max(axis=0).clip(max=BEYOND_DOUBT)
    evidence = early[certain.cumsum() <= 1].max(axis=0) ** (1 - LATER_SHARE) * later**LATER_SHARE
    weights = np.array([each.link.value for each in watched])
    weighted = evidence.clip(max=BEYOND_DOUBT) * weights * (evidence > CLEARLY_BROKEN)
    order: list[int] = np.lexsort((-_suspicion(watched, ratios), -weighted)).tolist()
    return list(dict.fromkeys([explained_by(watched, evidence, order[0]), *order]))


def _suspicion(watched: Sequence[Watched], ratios: Floats) -> Floats:
    """Short of a clear break, what lasts counts for more, and one of many alike for less, as it may be luck.

    If all that was checked is quiet, the fault is likeliest where nothing could look, as at a gauge that is not shown.
    """
    peak, lasting = ratios.max(axis=0), ratios.sum(axis=0) / np.maximum(np.count_nonzero(ratios, axis=0), 1)
    kinds = [each.link if each.link is Link.LEFTOVER else each.name for each in watched]
    alike, weights = np.array([kinds.count(kind) for kind in kinds]), np.array([each.link.value for each in watched])
    suspicion = peak ** (1 - LATER_SHARE) * lasting**LATER_SHARE * (weights.clip(max=1) / alike) ** PRIOR_POWER
    checked = {name for each, most in zip(watched, peak, strict=True) if most for name in each.suspects}
    return np.where([peak.max() <= 1 and checked.isdisjoint(each.suspects) for each in watched], UNCHECKED, suspicion)


def by_size(watched: Sequence[Watched], ratios: Floats, period_s: float) -> list[int]:
    order: list[int] = np.argsort(-ratios.max(axis=0), kind="stable").tolist()
    return order
