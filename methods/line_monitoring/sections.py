"""Dividing a line's channels into sections, each watched by one monitor."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from millbench.methods.catalogue import DoesNotApplyError
from millbench.records.channels import stand_of
from millbench.records.coil import Coil
from millbench.records.gaps import never_read
from millbench.records.line import Line
from millbench.records.views.alignment import place_of
from millbench.records.views.thickness import stand_variables, thickness_variables


@dataclass(frozen=True)
class Section:
    stand: int | None  # None for the whole line
    places: dict[str, float]  # by channel: where a row's piece of strip is when the channel is read
    setups: dict[str, str]  # by channel: the fact that holds its set-up value, where all training coils have one

    @property
    def name(self) -> str:
        return section_name(self.stand)


def section_name(stand: int | None) -> str:
    return "Line" if stand is None else f"F{stand}"


def nearest_stand(line: Line, channel: str) -> int:
    """Entry channels go with the first stand and exit channels with the last. Without stands it is 0."""
    return min(int(place_of(line, channel)), line.stand_count)


def divide(line: Line, per_stand: bool, every_channel: bool, training: Sequence[Coil]) -> list[Section]:
    """Gauges and the quality channel are never inputs, nor is an empty channel.

    A process without stands is one section of all the rest.
    """
    visible = line.process_channels
    inputs = visible if every_channel or not line.stand_count else thickness_variables(line)
    inputs = [channel for channel in inputs if channel in visible and not never_read(channel, training)]
    if not inputs:
        raise DoesNotApplyError(f"line {line.name!r} records none of the process variables that this method watches")
    facts = {each: each.replace("_command", "").replace("_", "_setup_", 1) for each in inputs if stand_of(each)}
    setups = {each: fact for each, fact in facts.items() if all(pd.notna(coil.facts.get(fact)) for coil in training)}
    if not (per_stand and line.stand_count):
        return [Section(None, {channel: place_of(line, channel) for channel in inputs}, setups)]

    sections = []
    for stand in range(1, line.stand_count + 1):
        near = [
            *stand_variables(line, stand).values(),
            *(each for each in inputs if nearest_stand(line, each) == stand),
        ]
        # Both tensions act in this stand's bite; only the exit pyrometer is worth waiting for.
        places: dict[str, float] = {each: max(stand, int(place_of(line, each))) for each in near if each in inputs}
        if places:
            sections.append(Section(stand, places, {each: setups[each] for each in places if each in setups}))
    return sections
