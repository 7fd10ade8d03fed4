"""The residual method on the detect and isolate tracks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from millbench.methods.answers import Detection, Isolation, Scan, Stream
from millbench.methods.inputs import as_row
from millbench.methods.line_monitoring.line_monitor import last_quarter_apart
from millbench.methods.residual.blame import by_origin, by_size
from millbench.methods.residual.model import MillModel, MonitorSettings, Watch
from millbench.methods.residual.norms import LEAST_COILS
from millbench.methods.residual.report import Break, RelationReport
from millbench.methods.residual.stalls import without_dead
from millbench.methods.residual.unknown_process import UnknownProcess, UnknownProcessStream
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import check_time_rises


class RelationMonitor(MonitorSettings):
    """Fits a mill's textbook relations to its healthy coils, and watches what each leaves unexplained.

    `confidence` is the share of healthy coils without an alarm; with few limit coils it errs towards more. An alarm
    clears some seconds after its fault has ended. With `hold`, it stays on to the coil's end.

    The other parameters switch parts off, to show what each is worth: `relations` and `charts` list the kinds in use,
    and `blame="size"` names the largest residual.
    """

    def fit(self, line: Line, training: Sequence[Coil], limits: Sequence[Coil] = ()) -> None:
        """Without `limits`, the last quarter of a mill's training coils set them."""
        is_mill = has_roll_forces(line)
        if is_mill and not limits:
            training, limits = last_quarter_apart(training)
        if len(training) < (least := LEAST_COILS if is_mill else 1):
            raise InputError(f"This monitor needs at least {least} healthy coils to train on, beside those for limits.")
        self.line_, self.channels_ = line, line.process_channels
        for coil in (*training, *limits):
            self._check(coil)
        self.model_: MillModel | UnknownProcess
        if is_mill:
            self.line_, (training, limits) = without_dead(line, training, limits)
            self.channels_ = self.line_.process_channels
            self.model_ = MillModel(self.line_, training, limits, self)
        else:
            self.model_ = UnknownProcess(line, training, limits, self.confidence)
        self.dead_channels_ = [name for name in line.channels if name not in self.line_.channels]

    def examine(self, coil: Coil) -> RelationReport:
        """All that the four functions below give, worked out once."""
        self._check(coil)
        rank = by_origin if self.blame == "origin" else by_size
        time_s = coil.signals["time_s"].to_numpy()
        return RelationReport(self.line_, self.model_.watched, time_s, self.model_.judge(coil), rank)

    def detect(self, coil: Coil) -> Detection:
        return self.examine(coil).detection()

    def isolate(self, coil: Coil) -> Isolation:
        return self.examine(coil).isolation()

    def ratios(self, coil: Coil) -> pd.DataFrame:
        return self.examine(coil).ratios()

    def breaks(self, coil: Coil) -> list[Break]:
        return self.examine(coil).breaks()

    def stream(self, facts: Mapping[str, Any], coil_id: str = "in the mill") -> Stream:
        """The first in a process may take a second to open, so that no sample has to wait."""
        if isinstance(self.model_, UnknownProcess):
            return UnknownProcessStream(self.model_)
        return RelationStream(self.model_, self.line_, Coil(coil_id, dict(facts), pd.DataFrame()), self.channels_)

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


class RelationStream:
    """Takes one sample every `line.sample_period_s`. The first sample decides whether the exit gauges are watched."""

    def __init__(self, model: MillModel, line: Line, coil: Coil, needed: Sequence[str]) -> None:
        Watch(model, coil, gauged=False).judge(np.full((1, len(line.channels)), np.nan))  # loads the compiled loops
        self._model, self._line, self._coil, self._names = model, line, coil, list(map(str, model.watched))
        self._absent = dict.fromkeys(set(line.channels) - set(needed), np.nan)
        self._channels = line.channels
        self._watch: Watch | None = None

    def update(self, sample: Mapping[str, float]) -> Scan:
        """Readings by channel, with NaN for one that is missing. A refused sample changes nothing."""
        values = as_row({**self._absent, **sample}, self._channels)
        self._watch = self._watch or Watch(self._model, self._coil, any(name in sample for name in self._line.gauges))
        judged = self._watch.judge(values)
        score, related = float(judged.score[0]), judged.quality_related
        relation = self._names[judged.behind[0]] if score else ""
        return Scan(score, score > 1, None if related is None else bool(related[0]), relation)


def has_roll_forces(line: Line) -> bool:
    """Without them the strip cannot be followed, and no relation of a mill can be checked."""
    return any(f"f{stand + 1}_force_kn" in line.channels for stand in range(line.stand_count))
