"""The bar and its heat: from the furnace record, over the entry pyrometers, to the exit."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from millbench.methods.residual.relations.relation import PROFILE, SLOW, Link, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import log, only
from millbench.records.channels import ENTRY_CHANNELS

_PROFILE_HARMONICS = 12
_EVERY = ("spike", *SLOW, "noise")

_entering = partial(Relation, link=Link.DIRECT)  # nothing in the mill acts on what enters it
_read = partial(_entering, resolution=0.1)  # an export may round a pyrometer to whole degrees


def heat_relations(sample: Sample) -> Iterator[Relation]:
    in_first, travel_m = sample.loaded[0], only(~sample.headless, sample.travel_m[0])
    rdt, fet = (only(in_first, sample.channel(name)) for name in ENTRY_CHANNELS)
    bar_mm, rolled_s = sample.rolling("entry_thickness_mm")[0], sample.loaded_s[0]
    yield _entering("bar is as ordered", ("f1_entry_thickness_mm",), bar_mm - sample.fact("bar_mm"), any_product=True)

    heated_c, stay_min = sample.fact("furnace_exit_c"), sample.fact("furnace_time_min")
    # Delays make long stays common and harmless, which the reciprocal plays down.
    yield _entering("furnace time is usual", ENTRY_CHANNELS, only(in_first, 1 / stay_min), (), ("spike",))
    yield _entering("furnace heat is usual", ENTRY_CHANNELS, only(in_first, heated_c), [stay_min], ("spike",))

    # Skids lie at fixed places under a slab, so their marks are a fixed profile over the share of its length.
    slab_mm_m = sample.fact("slab_thickness_mm") * sample.fact("slab_length_m")
    share = travel_m * sample.fact("f1_setup_thickness_mm") / slab_mm_m
    angles = 2 * np.pi * share * np.arange(1, _PROFILE_HARMONICS + 1)
    profile = [share, *np.cos(angles), *np.cos(angles - np.pi / 2)]
    yield _read("bar heat is usual", ENTRY_CHANNELS, rdt, profile, ("level",))
    yield _read("bar heat follows the furnace", ENTRY_CHANNELS, rdt, [*profile, heated_c, stay_min], (*_EVERY, PROFILE))
    yield _read("table heat loss", ("fet_c",), fet, [rdt, rolled_s, travel_m, bar_mm], _EVERY, fit_lag_s=1.0)

    # Each spray and each pass takes its share of the heat of the piece that is now under the exit pyrometer.
    entry = [sample.delivered(each) for each in (rdt.smoothed(0.7), fet.smoothed(0.7), rolled_s)]
    water = sample.delivered(sample.channel("isc{}_flow_m3h").smoothed(0.5))
    speed = sample.delivered(log(sample.rolling("speed_mps")).smoothed(0.5))
    fdt = only(sample.at_exit, sample.channel("fdt_c"))
    terms = [*entry, *water, speed[0], speed[-1], sample.channel("fdt_second_c") - fdt]
    yield Relation("heat balance", ("fdt_c",), fdt, terms, fit_lag_s=1.0)
