"""The smallest change of real set-points that is expected to cure the most of a coil."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd
from scipy.stats import norm, qmc

from millbench.methods.answers import Advice
from millbench.methods.prediction.labelled import LabelledSegments, Predictor
from millbench.methods.residual.advice import belief
from millbench.methods.residual.advice.flatness_loop import FlatnessLoop
from millbench.methods.residual.advice.moves import SetPoints
from millbench.methods.residual.advice.response import Response
from millbench.methods.residual.advice.stands import CLEAR, Stands, StandValues
from millbench.records.arrays import Flags, Floats
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.shape import feature_stages

# Quantiles of the tolerance, the need and the shift's worth. Evenly spread and not drawn, so there is no seed.
_TOLERANCES, _NEEDS, _WORTHS = qmc.Halton(3, scramble=False).random(257)[1:].T
_BENDING_STEPS, _RELIEF_STEPS = 60, 300
_GROSS = 0.1  # of a stand's range of bending
# Costs, in shares of the coil.
_RANGE_COST = 0.02  # of a move as large as the bending's whole range
_SET_POINT_COST = 0.002  # of touching the bending, or the rest, at all
_LIFT_RISK = 0.3  # of what the largest lift would cure, lost again to the crown's tolerance


@dataclass(frozen=True)
class Reasoning:
    """Advice with its grounds."""

    changes: dict[str, float]
    finding: str
    defects: tuple[str, ...]  # those of the segment table that the finding would explain


_UNKNOWN_SIZE = Reasoning({}, "No sound strip is of this size, and the other sizes do not tell its usual bending.", ())


@dataclass(eq=False, repr=False)
class ResidualAdviser:
    """Reads from the stands' bending what is wrong with a coil's shape, and which way.

    hidden_excess: the median of the error that a controller at its limit hides, in what it and the tolerance absorb.
    jack_check, upstream_check: whether to look for weak jacks in the last stand, and for a wrong gap before it.
    load_relief: the share of the last stand's load that may be moved once its shift has run out.
    crown_lift: the most that the incoming crown may then take over, as a share of what that stand's force is worth.
    front_load: the share of load that goes to the first stands when no bending shows anything.
    """

    hidden_excess: float = 1.0
    jack_check: bool = True
    upstream_check: bool = True
    load_relief: float = 0.2
    crown_lift: float = 0.2
    front_load: float = 0.1

    def __post_init__(self) -> None:
        for name, most in (("hidden_excess", 10.0), ("load_relief", 0.5), ("crown_lift", 0.5), ("front_load", 0.5)):
            if not (isinstance(value := getattr(self, name), Real) and 0.0 <= float(value) <= most):
                raise InputError(f"{name} is {value!r}. Give a number from 0 to {most:g}.")

    def fit_to_predictor(self, line: Line, training: LabelledSegments, predictor: Predictor | None = None) -> None:
        """The predictor is not used: it takes the controller's answer to a fault for the fault."""
        self.features_ = list(feature_stages(line))
        training = _rows(training, self._complete(training.features))
        if not line.stand_count or training.defective.all():
            raise InputError(
                f"Advice on {line.name!r} needs a line with stands, and sound segments with all readings. Add some."
            )
        self.stands_ = Stands(line, training)
        self.loop_ = FlatnessLoop(self.stands_, training)

    def prescribe(self, segments: pd.DataFrame, defective: Flags) -> Advice:
        return Advice(self.reason(segments, defective).changes)

    def reason(self, segments: pd.DataFrame, defective: Flags) -> Reasoning:
        """For one coil's features, from head to tail. Segments that lack one are passed over."""
        read = self._complete(segments)
        segments, rejected = segments.loc[read, self.features_], np.asarray(defective, bool)[read]
        if not rejected.any():
            return Reasoning({}, "No rejected segment has all its readings.", ())
        readings = StandValues.of(segments, self.stands_.count)
        surplus_kn = self.stands_.surplus_kn(readings)
        set_points = SetPoints(self.stands_, segments.mean(), self.load_relief, self.crown_lift)
        last = belief.LastStand(readings.bending_kn[:, -1], surplus_kn[:, -1], rejected)
        lacking_kn = np.where(self.stands_.standing_in(readings), 0.0, -surplus_kn)[rejected].mean(axis=0)
        doubt_kn = self.stands_.doubt_kn(readings)
        found = (
            self._upstream(lacking_kn, doubt_kn, set_points)
            or (_UNKNOWN_SIZE if doubt_kn[-1] > self.loop_.margin_kn else None)
            or self._flatness(last, self.loop_.tolerance_kn(segments, _TOLERANCES), set_points)
            or Reasoning(
                set_points.front_loaded(self.front_load),
                "No stand's bending shows a fault, so the defect is one that bending does not reach.",
                ("quarter_wave", "coupled_wave"),
            )
        )
        whole_units = {name: float(round(size)) for name, size in found.changes.items() if round(size)}
        return replace(found, changes=whole_units)

    def _complete(self, segments: pd.DataFrame) -> Flags:
        """The rows that have every feature, and a size."""
        if missing := [name for name in self.features_ if name not in segments]:
            raise InputError(f"The segments have no {', '.join(missing)}. Give all the segment table's features.")
        sized = (segments[["ordered_width_mm", "ordered_thickness_mm"]].to_numpy(float) > 0).all(axis=1)
        return np.asarray(sized & np.isfinite(segments[self.features_].to_numpy(float)).all(axis=1))

    def _upstream(self, lacking_kn: Floats, doubt_kn: Floats, set_points: SetPoints) -> Reasoning | None:
        """A gap before the last that is far from its usual crown passes that on to the strip."""
        lacking_kn = np.append(lacking_kn[:-1], 0.0)
        gross = np.abs(lacking_kn) > doubt_kn + np.maximum(
            2 * CLEAR * self.stands_.noise_kn, _GROSS * self.stands_.bending_range_kn
        )
        if not (self.upstream_check and gross.any()):
            return None
        where = ", ".join(f"F{stand + 1} ({-lacking_kn[stand]:+,.0f} kN)" for stand in np.flatnonzero(gross))
        finding = f"Bending is not what the force calls for in {where}."
        return Reasoning(set_points.for_gaps(lacking_kn * gross), finding, ("crown_deviation",))

    def _flatness(self, last: belief.LastStand, tolerance_kn: Floats, set_points: SetPoints) -> Reasoning | None:
        loop, name = self.loop_, f"F{self.stands_.count}"
        if self.jack_check and (weak := belief.weak_segments(loop, last)).any():
            believed, defect = belief.with_weak_jacks(loop, last, weak, _NEEDS), "edge_wave"
            finding = f"{name}'s jacks gave {np.median(believed.delivery[weak]):.0%} of what was probably asked."
        elif side := np.sign(np.median(belief.saturation(loop, last)[last.rejected])):
            believed = belief.with_sound_jacks(loop, last, tolerance_kn, _NEEDS, self.hidden_excess)
            limit, defect = ("upper", "edge_wave") if side > 0 else ("lower", "centre_wave")
            finding = f"{name}'s flatness trim was at its {limit} limit. The size of the error behind it is a guess."
        else:
            return None
        low_kn, high_kn = self.stands_.bending_limits_kn[:, -1]
        worth = np.exp(self.stands_.shift_doubt[-1] * norm.ppf(_WORTHS))
        trim_limits_kn = loop.low_kn, loop.high_kn
        response = Response(last.planned_kn, believed, tolerance_kn, worth, trim_limits_kn, (low_kn, high_kn))
        return Reasoning(set_points.for_flatness(*_best_move(response, set_points)), finding, (defect,))


def _rows(segments: LabelledSegments, kept: Flags) -> LabelledSegments:
    features = segments.features[kept].reset_index(drop=True)
    return LabelledSegments(features, segments.defective[kept], segments.coils[kept], segments.campaigns[kept])


def _best_move(response: Response, set_points: SetPoints) -> tuple[float, float]:
    """The change of bending, and the relief by other set-points, with the best expected share less their costs."""
    low_kn, high_kn = response.bending_limits_kn
    bendings_kn = np.append(0.0, np.linspace(low_kn, high_kn, _BENDING_STEPS) - response.planned_kn.mean())
    reliefs_kn = set_points.reliefs_kn(_RELIEF_STEPS)
    shares = np.array([response.flat_shares(change_kn, reliefs_kn) for change_kn in bendings_kn])
    lifted = np.abs(set_points.shares_kn(reliefs_kn)[2]) / (set_points.lift_room_kn or 1.0)

    def cost(sizes_kn: Floats) -> Floats:
        return np.asarray(
            _RANGE_COST * np.abs(sizes_kn) / (high_kn - low_kn or 1.0) + _SET_POINT_COST * (sizes_kn != 0)
        )

    merit = shares * (1.0 - _LIFT_RISK * lifted) - cost(bendings_kn)[:, None] - cost(reliefs_kn)
    row, column = np.unravel_index(merit.argmax(), merit.shape)
    return float(bendings_kn[row]), float(reliefs_kn[column])
