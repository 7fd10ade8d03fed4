"""Rolling a coil, against a SimPy loop that does nothing but fire one event per stand per scan."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np
import simpy

from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.scenarios.mills import load_mill
from millbench.simulator.campaign import plan_campaign
from millbench.simulator.mill import Mill
from millbench.simulator.rolling import roll_coil
from millbench.simulator.samples import SCAN_S

_FINE_SUBSTEPS = 8
_MOST_STEP_ERROR_UM = 3.0  # the noise of one X-ray reading


def empty_events(stand_count: int, scan_count: int) -> None:
    env = simpy.Environment()

    def stand() -> Generator[simpy.Event, None, None]:
        for _ in range(scan_count):
            yield env.timeout(SCAN_S)

    for _ in range(stand_count):
        env.process(stand())
    env.run()


def compare() -> Comparison:
    """Ours is all of one coil: furnace, set-up, physics, sensors, controllers, operators, adaptation and recorder."""
    mill = Mill(load_mill("hsm1580"))
    programme = plan_campaign(mill, ["q345b-3.00x866"], coil_count=1, key=0, recording="plant")
    slab = replace(programme.slabs[0], thickness_mm=230.0, length_m=7.5)
    coil = roll_coil(mill, programme.start, slab)
    scan_count, channel_count = coil.recorded().shape
    peer_s, ours_s = best_times(
        lambda: empty_events(mill.stand_count, scan_count),
        lambda: roll_coil(mill, programme.start, slab).recorded(),
        repeats=100,
    )
    fine = roll_coil(mill, programme.start, slab, substeps=_FINE_SUBSTEPS)
    error_um = 1000.0 * float(np.sqrt(np.mean((coil.quality["thickness_mm"] - fine.quality["thickness_mm"]) ** 2)))
    return Comparison(
        work=f"Roll a {scan_count * SCAN_S:.0f} s coil, {channel_count} channels",
        peer="SimPy firing one empty event per stand per 20 ms",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=2.0,
        accuracy=f"thickness is {error_um:.2f} um rms from that with steps {_FINE_SUBSTEPS} times as fine",
        accurate=error_um < _MOST_STEP_ERROR_UM,
    )
