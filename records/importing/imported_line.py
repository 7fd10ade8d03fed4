"""The line that an import describes, from its mapping and its channels."""

from millbench.records.channels import CHANNELS, ENTRY_CHANNELS, EXIT_CHANNELS, EXIT_GAUGES, generic, stand_of, unit_of
from millbench.records.errors import InputError, did_you_mean
from millbench.records.importing.mapping import LineFacts
from millbench.records.line import Line, Stage


def imported_line(
    facts: LineFacts, channels: list[str], units: dict[str, str], columns: list[str], period_s: float
) -> Line:
    """``units`` are those of the unmapped channels, as their files state them."""
    stands = {name: stand_of(name) or 0 for name in (*channels, *columns) if name not in units}
    stand_count = max(stands.values()) if facts.stand_count is None else facts.stand_count
    if beyond := [name for name, stand in stands.items() if stand > stand_count]:
        raise InputError(f"The mapping's stand_count is {stand_count}, but there is a column {beyond[0]}. Correct one.")
    if facts.quality_channel not in (*channels, LineFacts().quality_channel):
        raise InputError(
            f"The mapping's quality_channel is no channel. {did_you_mean(facts.quality_channel, channels)}"
        )

    def stage(name: str) -> str:
        if stands.get(name):
            return f"f{stands[name]}"
        return "entry" if name in ENTRY_CHANNELS else "exit" if name in EXIT_CHANNELS else "other"

    usual = {name: place for place, name in enumerate(CHANNELS)}
    ordered = sorted(channels, key=lambda name: usual.get(generic(name), len(usual)))
    names = ("entry", *(f"f{stand}" for stand in range(1, stand_count + 1)), "exit", "other")
    stages = (Stage(name=name, channels=tuple(each for each in ordered if stage(each) == name)) for name in names)
    return Line(
        format=1,
        origin="imported",
        sample_period_s=period_s,
        units={name: units.get(name, unit_of(name)) for name in channels},
        stages=tuple(each for each in stages if each.channels),
        gauges=tuple(name for name in dict.fromkeys((*EXIT_GAUGES, facts.quality_channel)) if name in channels),
        stand_count=stand_count,
        **facts.model_dump(exclude={"stand_count", "campaign_coils", "sample_period_s"}),
    )
