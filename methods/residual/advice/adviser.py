"""The smallest change of real set-points that is expected to cure the most of a coil."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from millbench.methods.answers import Advice
from millbench.methods.prediction.labelled import LabelledSegments, Predictor
from millbench.methods.residual.advice.belief import Belief, Cause, Diagnostician
from millbench.methods.residual.advice.flatness_loop import FlatnessLoop
from millbench.methods.residual.advice.moves import SetPoints
from millbench.methods.residual.advice.response import Versions
from millbench.methods.residual.advice.stands import CLEAR, Stands
from millbench.records.arrays import Flags, Floats
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.shape import feature_stages

_BENDING_STEPS, _RELIEF_STEPS = 80, 300
_GROSS = 0.15  # of a stand's range of bending
# The share of the versions that must agree on which way to go; and that share if the trim is lost in the doubt.
_SURE, _SURE_IF_UNFAMILIAR = 0.6, 0.9
# Costs, in shares of the coil.
_RANGE_COST = 0.04  # of a move as large as the bending's whole range
_SET_POINT_COST = 0.01  # of touching the bending, or the rest, at all
_LIFT_RISK = 0.3  # of what the largest lift would cure, lost again to the crown's tolerance


@dataclass(frozen=True)
class Reasoning:
    """Advice with its grounds."""

    changes: dict[str, float]
    finding: str
    defects: tuple[str, ...]  # those of the segment table that the finding would explain
    expected_defect_rate: float | None = None  # of waves at the edge or centre, once the changes are made


@dataclass(eq=False, repr=False)
class ResidualAdviser:
    """Reads from the stands' bending what is wrong with a coil's shape, and which way.

    hidden_excess: by what share a wrong contour typically exceeds what controller and tolerance absorb.
    jack_check, upstream_check: whether to look for weak jacks in the last stand, and for a wrong gap before it.
    load_relief: the share of the last stand's load that may be moved once its shift has run out.
    crown_lift: the most that the incoming crown may then take over, as a share of half the range of bending.
    front_load: the share of load that goes to the first stands when no bending shows anything.
    """

    hidden_excess: float = 0.7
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
        every, kept = training.unbalanced, self._complete(training.unbalanced.features)
        labels = every.defective[kept], every.coils[kept], every.campaigns[kept]
        training = LabelledSegments(every.features[kept].reset_index(drop=True), *labels)
        if not line.stand_count or training.defective.all():
            raise InputError(
                f"Advice on {line.name!r} needs a line with stands, and sound segments with all readings. Add some."
            )
        self.stands_ = Stands(line, training)
        self.loop_ = FlatnessLoop(self.stands_, training)
        self._flatness_tolerance_iu = line.tolerances.get("flatness_iu", 10.0)

    def prescribe(self, segments: pd.DataFrame, defective: Flags) -> Advice:
        return Advice(self.reason(segments, defective).changes)

    def reason(self, segments: pd.DataFrame, defective: Flags) -> Reasoning:
        """For one coil's features, from head to tail. Segments that lack one are passed over.

        If they also have the gauge's ``flatness_iu``, the size of the error is measured and not guessed.
        """
        read = self._complete(segments)
        waves = np.asarray(segments.get("flatness_iu", np.nan * read), float)[read] / self._flatness_tolerance_iu
        segments, rejected = segments.loc[read, self.features_], np.asarray(defective, bool)[read]
        if not rejected.any():
            return Reasoning({}, "No rejected segment has all its readings.", ())
        set_points = SetPoints(self.stands_, segments, self.load_relief, self.crown_lift)
        if not (found := self._upstream(segments[rejected], set_points)):
            diagnostician = Diagnostician(self.stands_, self.loop_, self.hidden_excess, self.jack_check)
            belief = diagnostician.belief(segments, rejected, waves if np.isfinite(waves).all() else None)
            unfamiliar = self.stands_.doubt_kn(segments)[-1] > self.loop_.reach_kn
            found = self._last_stand(belief, set_points, _SURE_IF_UNFAMILIAR if unfamiliar else _SURE)
        whole_units = {name: float(round(size)) for name, size in found.changes.items() if round(size)}
        return replace(found, changes=whole_units)

    def _complete(self, segments: pd.DataFrame) -> Flags:
        """The rows that have every feature, and a size."""
        if missing := [name for name in self.features_ if name not in segments]:
            raise InputError(f"The segments have no {', '.join(missing)}. Give all the segment table's features.")
        sized = (segments[["ordered_width_mm", "ordered_thickness_mm"]].to_numpy(float) > 0).all(axis=1)
        return np.asarray(sized & np.isfinite(segments[self.features_].to_numpy(float)).all(axis=1))

    def _upstream(self, segments: pd.DataFrame, set_points: SetPoints) -> Reasoning | None:
        """A gap before the last that is far from its usual crown passes that on to the strip."""
        stands = self.stands_
        lacking_kn = (stands.expected_kn(segments) - stands.read(segments, "bending_kn")).mean(axis=0)
        lacking_kn[-1] = 0.0
        grossness = np.abs(lacking_kn) / (2 * CLEAR * stands.doubt_kn(segments) + _GROSS * stands.bending_range_kn)
        worst = grossness.argmax()  # the others are judged by it, and so look wrong too
        if not self.upstream_check or grossness[worst] < 1.0:
            return None
        finding = f"Bending is not what the force calls for in F{worst + 1} ({-lacking_kn[worst]:+,.0f} kN)."
        changes = set_points.for_gaps(lacking_kn * (np.arange(stands.count) == worst))
        return Reasoning(changes, finding, ("crown_deviation", "centre_wave" if lacking_kn[worst] > 0 else "edge_wave"))

    def _last_stand(self, belief: Belief, set_points: SetPoints, sure: float) -> Reasoning:
        if np.mean(belief.causes == Cause.OTHER) > sure:
            finding = "No stand's bending shows a fault, so the defect is one that bending does not reach."
            return Reasoning(set_points.front_loaded(self.front_load), finding, ("quarter_wave", "coupled_wave"))
        edge, centre = int(np.sum(belief.lacking_kn > 0.0)), int(np.sum(belief.lacking_kn < 0.0))
        if max(edge, centre) <= sure * (edge + centre):
            return Reasoning({}, "The sound coils do not tell whether this one had too much bending or too little.", ())
        bending_kn, relief_kn, flat = _best_move(belief.versions, set_points)
        finding = _finding(belief, f"F{self.stands_.count}", edge > centre)
        defect = "edge_wave" if edge > centre else "centre_wave"
        return Reasoning(set_points.for_flatness(bending_kn, relief_kn), finding, (defect,), 1.0 - flat)


def _finding(belief: Belief, stand: str, edge_wave: bool) -> str:
    limit, way = ("upper", "more") if edge_wave else ("lower", "less")
    if (weak := belief.causes == Cause.JACKS).mean() > 0.5:
        cause = f"jacks gave {np.median(belief.versions.delivery[weak, -1]):.0%} of what was probably asked"
    else:
        cause = f"flatness trim was at its {limit} limit"
    sizes_kn = np.abs(belief.lacking_kn[(belief.lacking_kn > 0.0) == edge_wave])
    least_kn, most_kn = np.quantile(sizes_kn, [0.1, 0.9]).round(-1)
    return f"{stand}'s {cause}. The rejected strip needed {least_kn:,.0f} to {most_kn:,.0f} kN {way} bending."


def _best_move(versions: Versions, set_points: SetPoints) -> tuple[float, float, float]:
    """The change of bending, and the relief by other set-points, that pay best; and the share left flat."""
    low_kn, high_kn = versions.limits_kn
    bendings_kn = np.append(0.0, np.linspace(low_kn, high_kn, _BENDING_STEPS) - versions.planned_kn.mean())
    reliefs_kn = set_points.reliefs_kn(_RELIEF_STEPS)
    shares = np.array([versions.flat_shares(change_kn, reliefs_kn) for change_kn in bendings_kn])
    lifted = np.abs(set_points.shares_kn(reliefs_kn)[2]) / (set_points.lift_room_kn or 1.0)

    def cost(sizes_kn: Floats) -> Floats:
        return np.where(sizes_kn, _RANGE_COST * np.abs(sizes_kn) / (high_kn - low_kn or 1.0) + _SET_POINT_COST, 0.0)

    merit = shares * (1.0 - _LIFT_RISK * lifted) - cost(bendings_kn)[:, None] - cost(reliefs_kn)
    row, column = np.unravel_index(merit.argmax(), merit.shape)
    return float(bendings_kn[row]), float(reliefs_kn[column]), float(shares[row, column])
