"""Operators trim bending and levelling by eye, a press of a button at a time.

Their moves are drawn before rolling, from the slab alone. So a coil, its twin and any re-roll get the same ones.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from millbench.simulator.compiled import blank_rows, columns
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key
from millbench.simulator.samples import SCAN_S
from millbench.simulator.slab import Slab

_MOVES = 2  # of each kind on each stand, at most
_MOST_PRESSES, _PRESS_S = 20, 0.2
_SECOND_MOVE_SHARE = 0.4  # of the first move's chance
_WAVE_SHARE = 0.2  # of the flatness tolerance. Nobody bends the last stand until a wave shows.


class Move:
    stand: int  # from 0
    next_scan: int
    scans_apart: int
    presses: int  # still to come
    # Of each press.
    bending_kn: float
    levelling_mm: float


def plan_moves(mill: Mill, slab: Slab) -> Sequence[Move]:
    """The operators' own, and the slab's trims, which take one press each."""
    by_eye = _by_eye(mill, slab)
    moves = blank_rows(Move, len(by_eye) + len(slab.trims))
    columns(moves)[: len(by_eye)] = by_eye
    for move, trim in zip(moves[len(by_eye) :], slab.trims, strict=True):
        move.stand, move.next_scan, move.presses, move.bending_kn = trim.stand - 1, trim.scan, 1, trim.bending_kn
    return moves


def _by_eye(mill: Mill, slab: Slab) -> Sequence[Move]:
    spec, nominal, count = mill.spec.operators, mill.nominal(slab.product), mill.stand_count
    rng = np.random.default_rng(stream_key(slab.noise_key, "operators"))
    if slab.recording == "ideal" or rng.random() >= spec.busy_share:
        return blank_rows(Move, 0)
    chosen, when, size, direction = rng.random((4, 2, _MOVES, count))  # bending or levelling x move x stand
    chances = np.outer([spec.bending_chance, spec.levelling_chance], _SECOND_MOVE_SHARE ** np.arange(_MOVES))
    largest_kn = np.full(count, spec.bending_kn)
    wave_iu = _WAVE_SHARE * mill.spec.tolerances.flatness_iu
    largest_kn[-1] = min(spec.bending_kn, wave_iu / abs(nominal.response.line.flatness_iu_per_kn))
    per_press = np.where(direction < 0.5, -1.0, 1.0) / _MOST_PRESSES

    moves = columns(blank_rows(Move, chosen.size)).reshape(chosen.shape)
    moves["stand"], moves["scans_apart"] = np.arange(count), round(_PRESS_S / SCAN_S)
    # Most moves are small, and come soon after the head has shown how the strip runs.
    threaded_s = mill.spec.line.stand_spacing_m * np.cumsum(1.0 / nominal.schedule["speed_mps"])
    moves["next_scan"] = (threaded_s + 0.9 * when**2 * mill.rolling_s(slab)) / SCAN_S
    moves["presses"] = np.ceil(_MOST_PRESSES * (0.15 + 0.85 * size**2))
    moves["bending_kn"][0] = per_press[0] * largest_kn
    moves["levelling_mm"][1] = per_press[1] * spec.levelling_share * nominal.schedule["exit_mm"]
    return cast(Sequence[Move], moves[chosen < chances[:, :, None]])
