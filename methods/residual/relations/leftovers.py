"""The exit gauges, and any channel that no other relation answers for, are held to their usual values."""

from collections.abc import Iterator, Sequence

from millbench.methods.residual.relations.relation import SLOW, Link, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import only
from millbench.records.views.alignment import place_of


def leftover_relations(sample: Sample, channels: Sequence[str]) -> Iterator[Relation]:
    force, speed = sample.rolling("force_kn"), sample.rolling("speed_mps")
    for channel in channels:
        if "_trim_" not in channel:  # an operator may move it at any time
            place = int(place_of(sample.line, channel)) - 1
            target = only(sample.steady.joined(sample.at_exit)[place], sample.channel(channel))
            terms = [each[min(place, len(each) - 1)] for each in (force, speed)]
            yield Relation(f"{channel} is usual", (channel,), target, terms, (*SLOW, "noise"), Link.LEFTOVER, 1.0)
