"""Relations that tell one cause from another. They raise no alarm: most are loose, and one needs the X-ray gauge."""

from collections.abc import Iterator
from functools import partial

from millbench.methods.residual.relations.relation import PROFILE, SLOW, Relation
from millbench.methods.residual.sample import Sample
from millbench.methods.residual.signals import log, only
from millbench.methods.temperature.balances import FORCE_SHARE_PER_K
from millbench.records.channels import ENTRY_CHANNELS
from millbench.records.views.alignment import SEES_STRIP_C

KELVIN = 273.15
_TRIM_LAG_S = 2.0

_of_the_bar = partial(Relation, suspects=ENTRY_CHANNELS, charts=("level",), any_product=True)


def bar_relations(sample: Sample) -> Iterator[Relation]:
    """They go by what the pyrometers see, so a plant that records no forces still has them."""
    rdt, fet, fdt = (only(each > SEES_STRIP_C, each) for each in map(sample.channel, (*ENTRY_CHANNELS, "fdt_c")))
    entering, slab = rdt.known() | fet.known(), [sample.fact("slab_thickness_mm"), sample.fact("charge_c")]
    of_the_slab = partial(_of_the_bar, terms=slab, one_law=True)  # a product's few coils may miss a kind of slab
    yield of_the_slab("furnace time", target=only(entering, log(sample.fact("furnace_time_min"))))
    yield of_the_slab("furnace exit temperature", target=only(entering, sample.fact("furnace_exit_c")))
    yield _of_the_bar("bar temperature", target=rdt, charts=(*SLOW, PROFILE))
    yield _of_the_bar("entry temperature", target=fet, terms=[entering.seconds()], charts=(PROFILE,))

    # By the fourth-power law, this grows as the time on the table, whatever the bar's heat.
    late, early = (1e9 / (each * each * each) for each in (fet + KELVIN, rdt + KELVIN))
    yield _of_the_bar("exposure on the table", target=late - early, terms=[entering.seconds()], charts=SLOW)

    harder, faster = (log(1 + sample.share_off(quantity)[0]) for quantity in ("force_kn", "speed_mps"))
    warmth_k = fet - sample.fact("setup_fet_c") + harder / FORCE_SHARE_PER_K
    name = "first stand's force against the entry pyrometer"
    yield _of_the_bar(name, target=warmth_k, terms=[faster], charts=SLOW, fit_lag_s=1.0)
    yield _of_the_bar("FDT", target=only(entering, fdt - sample.fact("fdt_target_c")), charts=SLOW)


def stand_relations(sample: Sample) -> Iterator[Relation]:
    """A broken law does not tell which of its signals moved. The signals themselves do."""
    for name, channel in (("force", "f{}_force_kn"), ("tension", "f{}_tension_mpa")):
        yield Relation(name, (channel,), only(sample.steady, sample.channel(channel)), (), ("step", "noise"))

    # The monitor AGC integrates the thickness error, the faster the sooner the strip reaches the gauge.
    error_mm = only(sample.at_exit & sample.loaded[0], sample.channel("thickness_mm") - sample.fact("thickness_mm"))
    last = (sample.rolling(name)[-1] for name in ("gap_command_mm", "force_kn", "speed_mps", "speed_command_mps"))
    command, force, speed, master = last
    moving = (command, (error_mm * speed).summed(), force, force.smoothed(0.15), speed, speed.smoothed(2.0), master)
    target, *terms = (only(error_mm.known(), each).lead(_TRIM_LAG_S) for each in moving)
    yield Relation("gap command obeys the X-ray gauge", ("thickness_mm",), target, terms, ("step", "noise"))
