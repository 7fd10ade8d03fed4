"""From kN of bending that a gap lacks to changes of the set-points that can supply it."""

import numpy as np
import pandas as pd

from millbench.methods.residual.advice.stands import Stands
from millbench.records.arrays import Floats

_SPARE_LOAD = 1.5  # times the relief that is reckoned with: the set-up takes back what the shift does not need
_FORCE_HEADROOM = 0.5  # of the way to a stand's force limit


class SetPoints:
    def __init__(self, stands: Stands, segments: pd.DataFrame, load_relief: float, crown_lift: float) -> None:
        self._stands, self._means, self._load_relief = stands, segments.mean(), load_relief
        room_mm = stands.shift_limits_mm - self._of("shift_mm")
        self._shift_room_mm = np.minimum(room_mm[0], 0.0), np.maximum(room_mm[1], 0.0)
        self._kn_per_mm = float(stands.kn_per_shift_mm[-1])
        self._shift_room_kn = np.sort(self._kn_per_mm * np.array(self._shift_room_mm)[:, -1])
        # The set-up answers a change of load with the shift, so without one there is nothing to gain.
        self._force_kn = float(stands.following_kn(segments)[:, -1].mean()) * bool(self._kn_per_mm)
        self._load_room_kn = load_relief * self._force_kn
        # The exit crown has a tolerance too, and a lift raises it with the width squared.
        narrowness = (stands.usual_width_mm / self._means["ordered_width_mm"]) ** 2
        self.lift_room_kn = crown_lift * stands.bending_range_kn[-1] / 2.0 * narrowness
        self.lift_room_kn *= stands.count > 1 and self._kn_per_mm != 0.0

    def reliefs_kn(self, count: int) -> Floats:
        """None, then evenly over all that the set-points can take over from the last stand's jacks."""
        low_kn, high_kn = self._shift_room_kn
        more_kn = self._load_room_kn + self.lift_room_kn
        return np.append(0.0, np.linspace(low_kn - more_kn, high_kn + more_kn, count))

    def shares_kn(self, relief_kn: Floats) -> tuple[Floats, Floats, Floats]:
        """The last stand's shift goes first, then its load, then the crown that reaches it."""
        shift_kn = np.clip(relief_kn, *self._shift_room_kn)
        load_kn = np.clip(relief_kn - shift_kn, -self._load_room_kn, self._load_room_kn)
        return shift_kn, load_kn, relief_kn - shift_kn - load_kn

    def for_flatness(self, bending_kn: float, relief_kn: float) -> dict[str, float]:
        shift_kn, load_kn, lift_kn = map(float, self.shares_kn(np.asarray(relief_kn)))
        last = f"f{self._stands.count}"
        changes = self._lifted(lift_kn) if abs(lift_kn) > 1e-6 else {}
        changes[f"{last}_bending_kn"] = bending_kn
        if shift_kn or load_kn:
            changes[f"{last}_shift_mm"] = (shift_kn + load_kn) / self._kn_per_mm
        if load_kn:
            share = min(_SPARE_LOAD * abs(load_kn) / self._force_kn, self._load_relief)
            changes[f"{last}_force_kn"] = self._loads_kn(-np.sign(load_kn) * share)[-1]
        return changes

    def for_gaps(self, lacking_kn: Floats) -> dict[str, float]:
        """Shifts that supply what each stand's jacks did not, as far as they can."""
        worth = self._stands.kn_per_shift_mm
        return self._shifted(np.divide(lacking_kn, worth, out=np.zeros_like(worth), where=worth != 0.0))

    def front_loaded(self, share: float) -> dict[str, float]:
        """The first third of the stands takes load from the rest."""
        front = np.arange(self._stands.count) < self._stands.count // 3
        return self._named("force_kn", self._loads_kn(np.where(front, share, -share) * front.any()))

    def _lifted(self, lift_kn: float) -> dict[str, float]:
        """The same relative crown in every gap before the last, if a shift gives each gap about the same crown.

        The strip then takes on that much, however each pass inherits, and stays as flat between the stands as it was.
        """
        exit_mm = self._means["ordered_thickness_mm"]
        thickness_mm = exit_mm + np.cumsum(self._of("reduction_mm")[:0:-1])[::-1]
        return self._shifted(np.append(-lift_kn / self._kn_per_mm * thickness_mm / exit_mm, 0.0))

    def _shifted(self, shifts_mm: Floats) -> dict[str, float]:
        return self._named("shift_mm", np.clip(shifts_mm, *self._shift_room_mm))

    def _loads_kn(self, shares: Floats) -> Floats:
        force_kn = self._of("force_kn")
        headroom_kn = _FORCE_HEADROOM * np.maximum(self._stands.force_limits_kn[1] - force_kn, 0.0)
        return np.asarray(np.minimum(shares * force_kn, headroom_kn))

    def _of(self, quantity: str) -> Floats:
        return np.asarray(self._means[self._stands.names(quantity)], float)

    def _named(self, quantity: str, values: Floats) -> dict[str, float]:
        return dict(zip(self._stands.names(quantity), values.tolist(), strict=True))
