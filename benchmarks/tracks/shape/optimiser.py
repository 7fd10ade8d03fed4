"""The oracle's advice: the best move that trying on the mill itself can find.

Sequential linear programming. Slopes come from rolling the coil once for each set-point, and are corrected by every
later try (Broyden's update). It first lowers the total excess over the tolerances. Whenever that stalls, it switches
between this aim and the number of defective segments, which may give some up to save the rest.
"""

import numpy as np
from scipy.optimize import linprog

from millbench.benchmarks.tracks.shape.reroller import Reroller, StripErrors
from millbench.records.arrays import Floats

_PROBE = 0.15  # of each set-point's reach; large, to see past a controller that undoes small changes
_TRIES_PER_PROBING = 8
_STALLED = 0.9  # share of the excess that is left after a round of probes and tries
_AIM_INSIDE = 0.05  # tolerances
_MOVE_COST = 0.01  # segments, for a set-point's whole reach


def best_move(reroller: Reroller, rolls: int) -> Floats:
    """Rolls the coil at most ``rolls`` times, and stops once no segment is defective. More rolls never do worse."""
    search, rng = _Search(reroller, rolls), np.random.default_rng(0)
    move, strip, counting, probe = search.best, search.best_outcome, False, _PROBE
    while not search.over:
        before = strip.excess.sum()
        move, strip = _descend(search, move, strip, search.slopes(move, strip, probe, rng), counting)
        if strip.excess.sum() > _STALLED * before:
            counting, probe = not counting, rng.uniform(0.05, 0.5)
    return np.asarray(search.best * reroller.reach)


def _descend(
    search: "_Search", move: Floats, strip: StripErrors, slopes: Floats, counting: bool
) -> tuple[Floats, StripErrors]:
    """Trust-region steps that lower the total excess or, if ``counting``, the number of defective segments."""
    radius, merit = 0.5, slice(0 if counting else 1, None)
    for _ in range(_TRIES_PER_PROBING):
        if search.over:
            break
        step = _planned_step(move, strip, slopes, radius, counting)
        if np.abs(step).max() < 1e-4:
            break
        tried = search.roll(move + step)
        if not tried.stopped:
            surprise = (tried.errors - strip.errors).ravel() - slopes @ step
            slopes = slopes + np.outer(surprise, step) / (step @ step)
        if _badness(tried)[merit] < _badness(strip)[merit]:
            move, strip, radius = move + step, tried, min(1.5 * radius, 1.0)
        else:
            radius = np.abs(step).max() / 2
    return move, strip


def _badness(strip: StripErrors) -> tuple[int, float]:
    return int(strip.defective.sum()), float(strip.excess.sum())


class _Search:
    """Counts the rolls and remembers the best. Moves here are shares of each set-point's reach."""

    def __init__(self, reroller: Reroller, rolls: int) -> None:
        self.reroller, self.rolls_left = reroller, rolls
        self.best, self.best_outcome = np.zeros(len(reroller.reach)), reroller.as_rolled

    @property
    def over(self) -> bool:
        return not self.rolls_left or not self.best_outcome.defective.any()

    def roll(self, move: Floats) -> StripErrors:
        self.rolls_left -= 1
        strip = self.reroller.roll(move * self.reroller.reach)
        if _badness(strip) < _badness(self.best_outcome):
            self.best, self.best_outcome = move, strip
        return strip

    def slopes(self, start: Floats, strip: StripErrors, probe: float, rng: np.random.Generator) -> Floats:
        """Errors x set-points. A probe that changes nothing has met a limit, and is tried the other way."""
        slopes = np.zeros((strip.errors.size, len(start)))
        for place in np.flatnonzero(self.reroller.reach):
            for size in rng.permutation([probe, -probe]):
                if self.over or abs(start[place] + size) > 1.0:
                    continue
                tried = self.roll(start + size * np.eye(len(start))[place])
                if not tried.stopped and np.abs(tried.errors - strip.errors).max() > 1e-3:
                    slopes[:, place] = (tried.errors - strip.errors).ravel() / size
                    break
        return slopes


def _planned_step(start: Floats, strip: StripErrors, slopes: Floats, radius: float, counting: bool) -> Floats:
    """Each segment has a slack. Weighing it by its inverse, again and again, comes close to counting segments."""
    (measures, segments), count = strip.errors.shape, len(start)
    errors, room = strip.errors.ravel(), strip.allowed.ravel() - _AIM_INSIDE
    slack = np.tile(np.eye(segments), (measures, 1))
    # Unknowns: the step's positive parts, its negative parts, the slacks.
    rows = np.block([[slopes, -slopes, -slack], [-slopes, slopes, -slack]])
    limits = np.concatenate([room - errors, room + errors])
    most = [*np.minimum(1.0 - start, radius), *np.minimum(1.0 + start, radius), *[np.inf] * segments]
    bounds, weights = np.column_stack([np.zeros(len(most)), np.maximum(most, 0.0)]), np.ones(segments)
    for _ in range(3 if counting else 1):
        found = linprog(np.append(np.full(2 * count, _MOVE_COST), weights), rows, limits, bounds=bounds)
        if not found.success:
            raise ArithmeticError(f"the oracle's linear program failed: {found.message}")
        if not found.x[2 * count :].any():
            break
        weights = 0.1 / (found.x[2 * count :] + 0.1)
    return np.asarray(found.x[:count] - found.x[count : 2 * count])
