"""A campaign's programme: which slabs come in which order, and how furnace, delays and roll changes pace them.

It is planned without rolling, so a fault on one coil cannot change another coil's circumstances.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import ceil

import numpy as np
import simpy

from millbench.records.arrays import Floats
from millbench.simulator.compiled import columns, plain
from millbench.simulator.drift import clipped_normals, healthy_drift
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key, uniform_draw
from millbench.simulator.physics.work_rolls import settled_thermal_um, thermal_crown_kept, wear_um_per_s
from millbench.simulator.slab import COLD_CHARGE_C, Slab
from millbench.simulator.spec import RecordingKind
from millbench.simulator.state import MillState

_LEAST_GAP_S = 20  # from one tail to the next head, when the mill is catching up
_WARM_UP_COILS = 5
_FIRST_DISCHARGE_S = 36_000  # late enough for the longest stay to start after 0


@dataclass(frozen=True)
class Programme:
    start: MillState
    slabs: tuple[Slab, ...]


def plan_campaign(
    mill: Mill,
    products: Sequence[str],
    coil_count: int,
    key: int,
    first_lot: int = 0,
    recording: RecordingKind = "ideal",
) -> Programme:
    """Lots take the products in turn, from ``first_lot`` on. The campaign begins anywhere in the life of the rolls."""
    production = mill.spec.production
    life = production.coils_per_roll_change
    coils_on_rolls = (int(life * uniform_draw(key, "roll life")) + np.arange(coil_count)) % life
    names = _sequence(mill, products, coils_on_rolls, first_lot)
    lots = (np.arange(coil_count) // production.lot_coils).tolist()
    sizes_mm = production.slab_thicknesses_mm
    slabs_mm = [sizes_mm[int(len(sizes_mm) * uniform_draw(key, lot, "slab"))] for lot in lots]
    hot = [uniform_draw(key, lot, "hot charge") < production.hot_charge_share for lot in lots]
    charges_c = [production.hot_charge_c if is_hot else COLD_CHARGE_C for is_hot in hot]

    def varied(name: str) -> Floats:
        spread: float = getattr(mill.spec.variation, name)
        return spread * clipped_normals(stream_key(key, name), coil_count)

    lengths_m = production.slab_length_m * (1.0 + varied("slab_length"))
    stays_min = np.array(list(map(mill.needed_stay_min, slabs_mm, charges_c))) + varied("stay_min")
    transfers_s, carbon_errors_pct = mill.spec.upstream.transfer_s + varied("transfer_s"), varied("carbon_pct")
    drift = healthy_drift(mill, coils_on_rolls, key)
    planned = [
        Slab(
            product=name,
            noise_key=stream_key(key, index),
            thickness_mm=slabs_mm[index],
            length_m=float(lengths_m[index]),
            carbon_pct=max(mill.nominal(name).product.steel.carbon_pct + float(carbon_errors_pct[index]), 0.001),
            charge_c=charges_c[index],
            stay_min=float(stays_min[index]),
            transfer_s=float(transfers_s[index]),
            idle_s=0.0,
            coils_on_rolls=int(coils_on_rolls[index]),
            drift=tuple(drift[index].tolist()),
            recording=recording,
        )
        for index, name in enumerate(names)
    ]
    slabs = _paced(mill, planned, key)
    return Programme(_used_rolls(mill, slabs[0]), slabs)


def _sequence(mill: Mill, products: Sequence[str], coils_on_rolls: np.ndarray, first_lot: int) -> list[str]:
    """Each set of rolls warms up on its easiest lots, then goes from wide to narrow, away from the worn edges."""
    lot_coils = mill.spec.production.lot_coils
    lot_count = ceil(len(coils_on_rolls) / lot_coils)
    lots = [mill.nominal(products[(first_lot + lot) % len(products)]).product for lot in range(lot_count)]
    last_coils = np.minimum(lot_coils * np.arange(1, lot_count + 1), len(coils_on_rolls)) - 1
    roll_sets = np.cumsum(coils_on_rolls == 0)[last_coils]
    ordered = []
    for _, members in groupby(range(lot_count), key=lambda lot: roll_sets[lot]):
        places = list(members)
        waiting = sorted((lots[lot] for lot in places), key=lambda lot: (-lot.width_mm, -lot.thickness_mm))
        for place in places:
            warming_up = coils_on_rolls[last_coils[place]] < _WARM_UP_COILS + lot_coils
            chosen = min(waiting, key=lambda lot: lot.width_mm**2 / lot.thickness_mm) if warming_up else waiting[0]
            waiting.remove(chosen)
            ordered.append(chosen)
    return [ordered[index // lot_coils].name for index in range(len(coils_on_rolls))]


def _paced(mill: Mill, planned: Sequence[Slab], key: int) -> tuple[Slab, ...]:
    """With each slab's real time in the furnace, and the mill's idle time before it, in whole seconds.

    Slabs are charged to a plan that allows for roll changes. An unplanned delay holds the mill, so slabs that are
    already in the furnace stay longer until the mill has caught up.
    """
    production, env = mill.spec.production, simpy.Environment()
    rolling_line, rolling_s = simpy.Resource(env), list(map(mill.rolling_s, planned))
    in_furnace_s, bites_s = [0] * len(rolling_s), [0] * len(rolling_s)

    def slab(index: int, due_s: int) -> Generator[simpy.Event, None, None]:
        stay_s = round(60.0 * planned[index].stay_min)
        yield env.timeout(due_s - stay_s)
        charged_s = env.now
        yield env.timeout(stay_s)
        with rolling_line.request() as turn:
            yield turn
            in_furnace_s[index] = int(env.now - charged_s)
            bites_s[index] = round(env.now + mill.spec.upstream.roughing_s + mill.spec.upstream.transfer_s)
            busy_s = rolling_s[index] + _LEAST_GAP_S
            if planned[index].coils_on_rolls == production.coils_per_roll_change - 1:
                busy_s += production.roll_change_s
            if uniform_draw(key, index, "delay") < production.delay_chance:
                busy_s -= production.mean_delay_s * np.log(uniform_draw(key, index, "delay length"))
            yield env.timeout(round(busy_s))

    due_s = float(_FIRST_DISCHARGE_S)
    for index, coil_s in enumerate(rolling_s):
        due_s += production.roll_change_s if planned[index].coils_on_rolls == 0 else 0.0
        env.process(slab(index, round(due_s)))
        due_s += max(production.pace_s, coil_s + _LEAST_GAP_S)
    env.run()
    first_idle_s = max(production.pace_s - rolling_s[0], _LEAST_GAP_S)
    idles_s = (first_idle_s, *(np.diff(bites_s) - rolling_s[:-1]))
    return tuple(
        replace(each, stay_min=stay_s / 60.0, idle_s=float(round(idle_s)))
        for each, stay_s, idle_s in zip(planned, in_furnace_s, idles_s, strict=True)
    )


def _used_rolls(mill: Mill, first: Slab) -> MillState:
    """The rolls as they would be if all coils since the roll change had been like the first."""
    state, schedule = MillState.cold(mill.stand_count), mill.nominal(first.product).schedule
    rolling_s = mill.rolling_s(first)
    cycle_s, count = rolling_s + first.idle_s, first.coils_on_rolls
    warmed = (1.0 - thermal_crown_kept(mill.spec.line, count * cycle_s)) * rolling_s / cycle_s
    rolls = columns(state.stands)
    for index, (spec, step) in enumerate(zip(mill.spec.stands, schedule.passes, strict=True)):
        rolls["thermal_um"][index] = warmed * plain(settled_thermal_um)(spec, step.entry_c, 1.0)
        wear_um = rolling_s * plain(wear_um_per_s)(spec, step.force_kn, step.width_mm, step.speed_mps)
        rolls["wear_um"][index] = count * wear_um
    rolls["modelled_thermal_um"], rolls["modelled_wear_um"] = rolls["thermal_um"], rolls["wear_um"]
    return state
