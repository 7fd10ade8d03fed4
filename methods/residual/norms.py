"""Where each chart lies on healthy coils, and how far it may stray."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, stdtrit

from millbench.methods.residual.charts import BODY, KINDS, SETTLED, SLOWEST, TAIL
from millbench.methods.residual.relations.relation import Link, Watched
from millbench.records.arrays import Flags, Floats, Singles

LEAST_COILS = 3
_BORROWED_FOR_MEAN, _BORROWED_FOR_SPREAD = 2.0, 12.0  # a product leans on the mill by this many coils' worth
_LEAST_SCALE = 0.3  # of the median product's, for a residual that happened to lie still in one product
_LEAST_SPREAD = 0.01  # of a residual's own scale
_TAIL_SHARES = (0.2, 0.015)  # of the coils, from whose extremes a tail is extended; the longer counts
_LEAST_TAIL_START, _LEAST_TAIL_LENGTH = 0.35, 0.6  # a Gaussian's are 0.35 and 0.8
# How seldom a healthy coil may pass a limit, as minus the logarithm: in the head, the body and the tail.
_RARITY, _RARITY_OF_THE_BAR = np.array([16.0, 12.0, 18.0]), np.array([8.5, 8.5, 15.0])
_LEAST_IN_TAIL, _LEAST_TO_COMPARE = 5, 10  # coils
_DRAWS_PER_COIL = 3  # of what changes within it; of a level it is one
_ODD_MEDIANS, _ODD_SPREADS = 2.5, 8.0
_RECURRING_SHARE = 0.08  # of the coils; what one chart shows so often is the mill's habit
_FAR_OUT = 4.0  # spreads
_SPOILT_MARGIN = 1.5
_PHASES = np.array([0, BODY, TAIL])  # the first stages of the head, the body and the tail
_PHASE_OF = np.searchsorted(_PHASES, np.arange(TAIL + 1), "right") - 1
_SIDES = ((1, 2), (-1, 3))  # a sign, and its extreme's place in a summary
IS_LEVEL = np.isin(KINDS, ("level", "spike"))


class Norms:
    """The centre and spread of every chart: products x residuals x stages x charts.

    `summaries` are by coil, as `Charts.summary` gives them, and `products` marks each product's coils.
    """

    def __init__(self, watched: Sequence[Watched], summaries: Sequence[Singles], products: Flags) -> None:
        sums = np.zeros((3, len(products), *summaries[0].shape[1:]))
        for product, coil in zip(*np.nonzero(products), strict=True):
            sums[0, product] += (reached := np.isfinite(summaries[coil][0]))
            sums[1:, product] += np.where(reached, summaries[coil][:2], 0)
        count, first, second = sums
        resolution = np.array([each.resolution for each in watched])[:, None, None] + 1e-9
        scale = np.sqrt(second[..., :1].sum(axis=2, keepdims=True) / count[..., :1].sum(axis=2, keepdims=True).clip(1))
        scale = np.maximum(scale, np.maximum(_LEAST_SCALE * np.median(scale, axis=0), resolution))
        floor = _LEAST_SPREAD**2 + (resolution / scale) ** 2
        scale = np.where(np.array(KINDS) == "stillness", 1.0, scale)
        first, second, coils = first / scale, second / scale**2, count.sum(axis=0)
        mean = (first + _BORROWED_FOR_MEAN * first.sum(axis=0) / coils.clip(1)) / (count + _BORROWED_FOR_MEAN)
        squares = (second - 2 * mean * first + count * mean**2).clip(0)
        pooled = squares.sum(axis=0) / (coils - (count > 0).sum(axis=0) / 2).clip(1)
        variance = (squares + _BORROWED_FOR_SPREAD * pooled) / (count + _BORROWED_FOR_SPREAD)
        self.centre, self.spread = mean * scale, np.sqrt(variance + floor) * scale
        self.spread[:, coils < LEAST_COILS] = np.inf
        doubt = student_factors(coils * np.where(IS_LEVEL, 1, _DRAWS_PER_COIL))
        self.doubt = np.minimum.reduceat(doubt, _PHASES, axis=1)
        self.spread *= doubt / self.doubt[:, _PHASE_OF]  # a stage that few coils reach
        self._watched = watched

    def extremes(self, summary: Singles, product: int) -> Singles:
        """How far each chart of a coil went, in spreads: up and down x residuals x phases x charts."""
        z = (summary[2:] - self.centre[product]) / self.spread[product]
        z[1] *= -1
        return np.fmax(np.fmax.reduceat(z, _PHASES, axis=2), 0).astype(np.float32)

    def extremes_of(self, summaries: Sequence[Singles], products: Flags) -> Singles:
        return np.array([self.extremes(summaries[coil], own) for own, coil in np.argwhere(products)])

    def limits(self, extremes: Singles, kinds: Sequence[str]) -> Floats:
        """From the coils' extremes. They lie beyond what the coils show, so their tail is extended.

        Half the square of a Gaussian's extreme has an exponential tail, and a chart with a heavier one gets a longer.
        Limits are wider for a relation that is watched at many stands, which leaves the false alarms
        to the few relations that alone can show a fault of the whole bar.
        """
        names = [each.link if each.link is Link.LEFTOVER else each.name for each in self._watched]
        copies = np.array([names.count(name) for name in names])[:, None, None]
        rarity = np.where((copies == 1) & IS_LEVEL, _RARITY_OF_THE_BAR[:, None], _RARITY[:, None]) + 2 * np.log(copies)
        ranked, limits = np.sort(extremes, axis=0) ** 2 / 2, np.zeros(extremes.shape[1:])
        for share in _TAIL_SHARES:
            top = ranked[-1 - max(round(share * len(ranked)), _LEAST_IN_TAIL) :]
            length = (top - top[0]).sum(axis=0) / max(len(top) - 1, 1)
            beyond = length.clip(_LEAST_TAIL_LENGTH) * (rarity + np.log(len(top) / len(ranked)))
            limits = np.maximum(limits, np.sqrt(2 * (top[0].clip(_LEAST_TAIL_START) + beyond)))
        limits[1, ..., -1] = np.inf
        return np.where(_in_use(self._watched)[:, None] & np.isin(KINDS, kinds), limits, np.inf)

    def bounds(self, product: int, limits: Floats) -> Singles:
        """As `Charts.ratios` takes them. A spoilt record may be at any stage, and its long averages mean little."""
        centre, reach = self.centre[product], self.spread[product] * (self.doubt * limits)[:, :, _PHASE_OF]
        usual = centre[:, -4:-3]
        apart = np.abs(centre - usual)[:, SETTLED:] + np.where(np.isfinite(reach), reach, -np.inf)[:, :, SETTLED:]
        widest = _SPOILT_MARGIN * apart.max(axis=2, keepdims=True)
        widest[(widest < 0) | (IS_LEVEL & (SLOWEST > 3))] = np.inf
        per_reach = 1 / np.concatenate([reach, widest], axis=2)
        return np.stack([np.concatenate([centre, usual], axis=1), *per_reach], axis=2).astype(np.float32)


def odd_coils(watched: Sequence[Watched], summaries: Sequence[Singles], products: Flags) -> Flags:
    """Those on which a chart went far beyond what most of their product show. They were not healthy."""
    if len(summaries) < _LEAST_TO_COMPARE:
        return np.zeros(len(summaries), bool)
    body = [each[:, :, BODY:TAIL] for each in summaries]
    most, least = (np.array([np.fmax.reduce(sign * each[plane], axis=1) for each in body]) for sign, plane in _SIDES)
    middle, strays = (most - least) / 2, np.zeros_like(most)
    finest = np.array([each.resolution for each in watched])[:, None] + 1e-9
    for own in products:
        centre = np.median(np.nan_to_num(middle[own]), axis=0)
        stray = np.nan_to_num(np.maximum(most[own] - centre, least[own] + centre))
        strays[own] = stray / (np.median(stray, axis=0) + finest)
    wide, recurring = np.quantile(strays, (0.8, 1 - _RECURRING_SHARE), axis=0, method="lower")
    limits = np.maximum(_ODD_MEDIANS + _ODD_SPREADS * (wide - 1).clip(0), 2 * recurring)
    odd: Flags = ((strays > limits * (1 + _LEAST_TO_COMPARE / len(strays))) & _in_use(watched)).any(axis=(1, 2))
    return odd if odd.mean() < 1 / 2 else np.zeros_like(odd)


def _in_use(watched: Sequence[Watched]) -> Flags:
    return np.array([[kind in each.charts for kind in KINDS] for each in watched], bool).reshape(-1, len(KINDS))


def student_factors(draws: Floats) -> Floats:
    """For spreads that are known from so many draws, so that `_FAR_OUT` of them stays as rare."""
    freedoms = np.arange(draws.max(initial=0) + 1).clip(LEAST_COILS) - 1
    return np.asarray(-stdtrit(freedoms, ndtr(-_FAR_OUT))[draws.astype(int)] / _FAR_OUT)
