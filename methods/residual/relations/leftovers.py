"""The exit gauges, and any channel that no other relation answers for, are held to their usual values."""

from collections.abc import Iterator, Sequence

from millbench.methods.residual.readings import Readings, only
from millbench.methods.residual.relations.relation import SLOW, Link, Relation
from millbench.records.views.alignment import place_of


def leftover_relations(readings: Readings, channels: Sequence[str]) -> Iterator[Relation]:
    force, speed = readings.rolling("force_kn"), readings.rolling("speed_mps")
    for channel in channels:
        stand = [min(int(place_of(readings.line, channel)), readings.line.stand_count) - 1]
        target = only(readings.steady[:, stand], readings.channel(channel))
        terms = [force[:, stand], speed[:, stand]]
        yield Relation(f"{channel} is usual", (channel,), target, terms, (*SLOW, "noise"), Link.LEFTOVER, 1.0)
