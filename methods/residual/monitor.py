"""The residual method on the detect and isolate tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from millbench.methods.answers import Detection, Isolation
from millbench.methods.line_monitoring.line_monitor import last_quarter_apart
from millbench.methods.line_monitoring.sections import nearest_stand
from millbench.methods.monitoring.inputs import check_between
from millbench.methods.residual.blame import by_origin, by_size
from millbench.methods.residual.charts import KINDS
from millbench.methods.residual.laws import EVERY_FAMILY
from millbench.methods.residual.model import MillModel
from millbench.methods.residual.norms import LEAST_COILS
from millbench.methods.residual.stream import CoilStream
from millbench.methods.residual.unknown_process import UnknownProcess
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError, did_you_mean
from millbench.records.line import Line
from millbench.records.views.alignment import check_time_rises

Blame = Literal["origin", "size"]
EVERY_KIND = tuple(dict.fromkeys(KINDS))


@dataclass(frozen=True)
class Break:
    """A relation that went over its limit."""

    relation: str
    start_s: float
    ratio: float  # the most that it reached, as a multiple of its limit
    suspects: tuple[str, ...]


class RelationMonitor:
    """Fits a mill's textbook relations to its healthy coils, and watches what each leaves unexplained.

    `confidence` is the share of healthy samples without an alarm; with few limit coils it errs towards more. With
    `hold`, an alarm stays on to the coil's end.

    The other parameters switch parts off, to show what each is worth: `relations` and `charts` list the kinds in use,
    and `blame="size"` names the largest residual.
    """

    def __init__(
        self,
        *,
        confidence: float = 0.99,
        hold: bool = True,
        relations: Sequence[str] = EVERY_FAMILY,
        charts: Sequence[str] = EVERY_KIND,
        blame: Blame = "origin",
    ) -> None:
        check_between("confidence", confidence, 0.5, 1)
        lists = (("relations", relations, EVERY_FAMILY), ("charts", charts, EVERY_KIND))
        for name, given, choices in (*lists, ("blame", [blame], get_args(Blame))):
            if isinstance(given, str) or not given:
                raise InputError(f"{name} must be a list of some of {', '.join(choices)}.")
            for value in given:
                if value not in choices:
                    raise InputError(f"{name} cannot be {value!r}. {did_you_mean(str(value), choices)}")
        self.confidence, self.hold, self.relations, self.charts = confidence, hold, relations, charts
        self.blame = blame

    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil] = ()) -> None:
        """Without `limits`, the last quarter of a mill's training coils set them."""
        is_mill = has_roll_forces(line)
        if is_mill and not limits:
            training, limits = last_quarter_apart(training)
        if len(training) < (least := LEAST_COILS if is_mill else 1):
            raise InputError(f"This monitor needs at least {least} healthy coils to train on, beside those for limits.")
        self.line_ = line
        self.channels_ = line.process_channels
        for coil in (*training, *limits):
            self._check(coil)
        self.model_: MillModel | UnknownProcess
        if is_mill:
            self.model_ = MillModel(
                line,
                training,
                limits,
                families=self.relations,
                kinds=self.charts,
                hold=self.hold,
                confidence=self.confidence,
            )
        else:
            self.model_ = UnknownProcess(line, training, limits, self.confidence)

    def detect(self, coil: Coil) -> Detection:
        worst = self._ratios(coil).max(axis=1)
        score = np.maximum.accumulate(worst) if self.model_.hold else worst
        return Detection(score, score > 1)

    def isolate(self, coil: Coil) -> Isolation:
        ratios, watched = self._ratios(coil), self.model_.watched
        channels = [name for row in self._ranked(ratios) for name in watched[row].suspects[:1]]
        channels += [name for each in watched for name in each.suspects]
        stands = [nearest_stand(self.line_, name) for name in channels]
        return Isolation(list(dict.fromkeys(channels)), [stand for stand in dict.fromkeys(stands) if stand])

    def ratios(self, coil: Coil) -> pd.DataFrame:
        """Each relation over its limit, by `time_s`. It is 0 while the relation cannot be checked."""
        return pd.DataFrame(self._ratios(coil), pd.Index(coil.signals["time_s"]), list(map(str, self.model_.watched)))

    def breaks(self, coil: Coil) -> list[Break]:
        """The likeliest origin first."""
        ratios, time_s, watched = self._ratios(coil), coil.signals["time_s"].to_numpy(), self.model_.watched
        return [
            Break(str(watched[row]), float(time_s[np.argmax(own > 1)]), float(own.max()), watched[row].suspects)
            for row in self._ranked(ratios)
            if (own := ratios[:, row]).max() > 1
        ]

    def stream(self, facts: Mapping[str, Any]) -> CoilStream:
        """For one coil, of which the order, the furnace record and the set-up are known."""
        if not isinstance(self.model_, MillModel):
            raise InputError("This line has no roll forces. Stream its channels through ResidualMonitor instead.")
        return CoilStream(self.model_, self.line_, facts, self.channels_)

    def _ranked(self, ratios: Floats) -> list[int]:
        rank = by_origin if self.blame == "origin" else by_size
        return rank(self.model_.watched, ratios, self.line_.sample_period_s)

    def _ratios(self, coil: Coil) -> Floats:
        self._check(coil)
        return self.model_.ratios(coil)

    def _check(self, coil: Coil) -> None:
        """A channel that is absent would go unwatched in silence."""
        recorded = set(coil.signals.columns.tolist())
        if absent := [name for name in ("time_s", *self.channels_) if name not in recorded]:
            raise InputError(f"Coil {coil.id!r}: has no channel {absent[0]!r}. Record it, or leave it out of the line.")
        time_s, period_s = coil.signals["time_s"].to_numpy(), self.line_.sample_period_s
        check_time_rises(coil.id, time_s)
        steps_s = np.diff(time_s)
        if len(steps_s) > 10 and abs(np.median(steps_s) / period_s - 1) > 0.1:
            raise InputError(
                f"Coil {coil.id!r}: is sampled every {np.median(steps_s):.3g} s, and the line every {period_s:g} s. "
                "Export it as the training coils were."
            )


def has_roll_forces(line: Line) -> bool:
    """Without them the strip cannot be followed, and no relation of a mill can be checked."""
    return any(f"f{stand + 1}_force_kn" in line.channels for stand in range(line.stand_count))
