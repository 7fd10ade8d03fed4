"""The bar and its heat: from the furnace record, over the entry pyrometers, to the exit."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from millbench.methods.residual.readings import Readings, log, only
from millbench.methods.residual.relations.relation import SLOW, Link, Relation
from millbench.records.channels import ENTRY_CHANNELS

_PROFILE_HARMONICS = 12
_EVERY = ("spike", *SLOW, "noise")

_entering = partial(Relation, link=Link.DIRECT)  # nothing in the mill acts on what enters it


def heat_relations(readings: Readings) -> Iterator[Relation]:
    in_first, travel_m = readings.loaded[:, :1], only(~readings.strip.headless[:, None], readings.strip.travel_m[:, :1])
    rdt, fet = (only(in_first, readings.channel(name)) for name in ENTRY_CHANNELS)
    bar_mm, rolled_s = readings.rolling("entry_thickness_mm")[:, :1], readings.strip.loaded_s[:, :1]
    yield _entering("bar is as ordered", ("f1_entry_thickness_mm",), bar_mm - readings.fact("bar_mm"), any_product=True)

    heated_c, stay_min = readings.fact("furnace_exit_c"), readings.fact("furnace_time_min")
    # Delays make long stays common and harmless, which the reciprocal plays down.
    yield _entering("furnace time is usual", ENTRY_CHANNELS, only(in_first, 1 / stay_min), (), ("spike",))
    yield _entering("furnace heat is usual", ENTRY_CHANNELS, only(in_first, heated_c), [stay_min], ("spike",))

    # Skids lie at fixed places under a slab, so their marks are a fixed profile over the share of its length.
    slab_mm_m = readings.fact("slab_thickness_mm") * readings.fact("slab_length_m")
    share = travel_m * readings.fact("f1_setup_thickness_mm") / slab_mm_m
    angles = 2 * np.pi * share * np.arange(1, _PROFILE_HARMONICS + 1)
    profile = [share, *np.cos(angles).T[..., None], *np.sin(angles).T[..., None]]
    yield _entering("bar heat is usual", ENTRY_CHANNELS, rdt, profile, ("level",))
    yield _entering("bar heat follows the furnace", ENTRY_CHANNELS, rdt, [*profile, heated_c, stay_min], _EVERY)
    yield _entering("table heat loss", ("fet_c",), fet, [rdt, rolled_s, travel_m, bar_mm], _EVERY, fit_lag_s=1.0)

    # Each spray and each pass takes its share of the heat of the piece that is now under the exit pyrometer.
    delivered = readings.strip.delivered
    entry = delivered(np.column_stack([rdt, fet, rolled_s]), stand=0)
    water = delivered(readings.memory.smoothed(readings.channel("isc{}_flow_m3h"), 0.3))
    speed = delivered(log(readings.rolling("speed_mps")))
    terms = [*entry.T[..., None], *water.T[..., None], speed[:, :1], speed[:, -1:]]
    fdt = only(readings.steady[:, -1:], readings.channel("fdt_c"))
    yield Relation("heat balance", ("fdt_c",), fdt, terms, fit_lag_s=1.0)
