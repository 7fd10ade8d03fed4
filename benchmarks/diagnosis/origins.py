"""Where an alarm came from, as each kind of monitor tells it."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import pandas as pd

from millbench.benchmarks.diagnosis.part import Origin, Overrun
from millbench.benchmarks.output.blocks import Block, Plot, Table
from millbench.methods.answers import Detection
from millbench.methods.line_monitoring import LineMonitor
from millbench.methods.line_monitoring.diagnosis import Diagnosis
from millbench.methods.line_monitoring.sections import nearest_stand
from millbench.methods.residual.monitor import RelationMonitor
from millbench.methods.residual.report import RelationReport
from millbench.records.coil import Coil

FAINT_BELOW = 3.0  # times the limit. References from a few campaigns do not show how far campaigns differ
_NEW_PRODUCT = "too few reference coils are of its product, so only large changes within it can show"


class Origins(Protocol):
    @property
    def channels(self) -> list[str]: ...

    @property
    def dead_channels(self) -> list[str]: ...

    def doubts(self, coil: Coil) -> list[str]:
        """Why no alarm would not mean that the coil is sound."""

    def examine(self, coil: Coil) -> tuple[Detection, Callable[[], Origin]]: ...


def origins_for(monitor: LineMonitor | RelationMonitor) -> "ByContribution | ByRelation":
    """The monitor may be fitted later."""
    return ByContribution(monitor) if isinstance(monitor, LineMonitor) else ByRelation(monitor)


class ByRelation:
    def __init__(self, monitor: RelationMonitor) -> None:
        self.monitor, self.uses_quality = monitor, True

    @property
    def channels(self) -> list[str]:
        return self.monitor.channels_

    @property
    def dead_channels(self) -> list[str]:
        return self.monitor.dead_channels_

    def doubts(self, coil: Coil) -> list[str]:
        return [] if self.monitor.model_.knows(coil) else [_NEW_PRODUCT]

    def examine(self, coil: Coil) -> tuple[Detection, Callable[[], Origin]]:
        """The origin is to be asked for only after an alarm."""
        report = self.monitor.examine(coil)
        return report.detection(), partial(self._origin, report)

    def _origin(self, report: RelationReport) -> Origin:
        line, breaks, ratios = self.monitor.line_, report.breaks(), report.ratios()
        overruns = [Overrun(each.relation, next(iter(each.suspects), None), ratios[each.relation]) for each in breaks]
        is_held = bool((report.detection().alarm & (ratios.max(axis=1) <= 1)).any())
        origin = partial(Origin, overruns=overruns, is_held=is_held, faint_below=FAINT_BELOW)
        if not breaks[0].suspects:  # such as the furnace's record, on a line without entry pyrometers
            return origin(None, [])
        blamed = sorted((each for each in breaks if each.suspects), key=lambda each: each.start_s)
        path = dict.fromkeys(nearest_stand(line, each.suspects[0]) or None for each in blamed)
        return origin(nearest_stand(line, breaks[0].suspects[0]) or None, list(path))


class ByContribution:
    def __init__(self, monitor: LineMonitor) -> None:
        self.monitor, self.uses_quality = monitor, monitor.uses_quality
        self.dead_channels: list[str] = []

    @property
    def channels(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.monitor.sections_ for name in each.section.places))

    def doubts(self, coil: Coil) -> list[str]:
        return [] if self.monitor.sections_[0].profiles.knows(coil.facts) else [_NEW_PRODUCT]

    def examine(self, coil: Coil) -> tuple[Detection, Callable[[], Origin]]:
        return (detection := self.monitor.detect(coil)), partial(self._origin, coil, detection)

    def _origin(self, coil: Coil, detection: Detection) -> Origin:
        from millbench.methods.line_monitoring.plots import plot_contributions  # matplotlib is slow to load

        diagnosis = self.monitor.diagnose(coil)
        origin, path = diagnosis.origin, diagnosis.path
        rows = [[each.place, f"{each.score:,.1f}", each.primary, ", ".join(each.secondary)] for each in path]
        blocks: list[Block] = [
            Table(["Path, the first disturbed first", "Times the limit", "Primary variable", "Secondary"], rows),
            Plot(plot_contributions(Diagnosis(tuple(path) or (origin,))), "Each stand's contributions"),
        ]
        score = Overrun(
            "the monitor's score is low", origin.primary, pd.Series(detection.score, coil.signals["time_s"])
        )
        return Origin(origin.stand, [each.stand for each in path], [score], False, blocks)
