"""Where an alarm came from, as each kind of monitor tells it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from millbench.benchmarks.output.blocks import Block, Plot, Table
from millbench.methods.answers import Detection
from millbench.methods.line_monitoring import LineMonitor
from millbench.methods.line_monitoring.diagnosis import Diagnosis
from millbench.methods.line_monitoring.plots import plot_contributions, plot_control_charts
from millbench.methods.line_monitoring.sections import nearest_stand
from millbench.methods.residual.monitor import RelationMonitor
from millbench.methods.residual.plots import plot_breaks
from millbench.methods.residual.report import RelationReport
from millbench.records.channels import ENTRY_CHANNELS, stand_of
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import place_of

_MOST_BREAKS = 12


@dataclass(frozen=True)
class Origin:
    stand: int | None
    channel: str
    path: list[int | None]  # the stands, in the order that they were disturbed
    blocks: list[Block]
    reason: str = ""

    def sentence(self, line: Line) -> str:
        return f"It points to {self.channel}{self._place(line)}{self.reason}."

    def _place(self, line: Line) -> str:
        """``stand`` is only the nearest one to an instrument at the entry or the exit."""
        if self.stand is None:
            return ""
        if self.channel in ENTRY_CHANNELS:
            return " before F1"
        if stand_of(self.channel) is None and place_of(line, self.channel) > line.stand_count:
            return f" after F{line.stand_count}"
        return f" at F{self.stand}"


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

    def knows(self, coil: Coil) -> bool:
        return self.monitor.model_.knows(coil)

    def examine(self, coil: Coil) -> tuple[Detection, Callable[[], Origin]]:
        """The origin is to be asked for only after an alarm."""
        report = self.monitor.examine(coil)
        return report.detection(), partial(self._origin, report)

    def _origin(self, report: RelationReport) -> Origin:
        line, breaks = self.monitor.line_, report.breaks()
        blamed = [each for each in breaks if each.suspects]
        rows = [
            [each.relation, f"{each.start_s:.1f}", f"{each.ratio:,.1f}", ", ".join(each.suspects)]
            for each in breaks[:_MOST_BREAKS]
        ]
        blocks: list[Block] = [
            Table(["Broken relation, likeliest origin first", "From (s)", "Times the limit", "Suspects"], rows),
            Plot(plot_breaks(report), "The broken relations over their limits"),
        ]
        if len(breaks) > _MOST_BREAKS:
            blocks.append(f"{len(breaks) - _MOST_BREAKS} more relations broke.")
        reason = f', as "{breaks[0].relation}" broke'
        if not breaks[0].suspects:  # such as the furnace's record, on a line without entry pyrometers
            return Origin(None, "no recorded channel", [], blocks, reason)
        stands = {each: nearest_stand(line, each.suspects[0]) or None for each in blamed}
        path = dict.fromkeys(stands[each] for each in sorted(blamed, key=lambda each: each.start_s))
        return Origin(stands[breaks[0]], breaks[0].suspects[0], list(path), blocks, reason)


class ByContribution:
    def __init__(self, monitor: LineMonitor) -> None:
        self.monitor, self.uses_quality = monitor, monitor.uses_quality
        self.dead_channels: list[str] = []

    @property
    def channels(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.monitor.sections_ for name in each.section.places))

    def knows(self, coil: Coil) -> bool:
        return self.monitor.sections_[0].profiles.knows(coil.facts)

    def examine(self, coil: Coil) -> tuple[Detection, Callable[[], Origin]]:
        return self.monitor.detect(coil), partial(self._origin, coil)

    def _origin(self, coil: Coil) -> Origin:
        diagnosis = self.monitor.diagnose(coil)
        origin, path = diagnosis.origin, diagnosis.path
        rows = [
            [each.place, f"{each.start_s:.1f}", f"{each.score:,.1f}", each.primary, ", ".join(each.secondary)]
            for each in path
        ]
        blocks: list[Block] = [
            Table(["Path", "From (s)", "Times the limit", "Primary variable", "Secondary variables"], rows),
            Plot(plot_contributions(Diagnosis(tuple(path) or (origin,))), "Each stand's contributions"),
            Plot(plot_control_charts(self.monitor, coil), "Each stand's statistics over their limits"),
        ]
        return Origin(origin.stand, origin.primary, [each.stand for each in path], blocks)
