"""``residual`` a sample at a time, against its own answer for a whole coil."""

import numpy as np

from millbench.benchmarks.speed.functions import SEED
from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.methods import RelationMonitor
from millbench.records.scratch import scratch_folder
from millbench.scenarios import Scenario, simulate

_MOST_TIMES = 10


def compare() -> list[Comparison]:
    with scratch_folder() as scratch:
        scenario = Scenario(mill="hsm1580", campaigns=4, coils=8, sample_period_s=0.1, recording="plant")
        data = simulate(scenario, scratch, SEED)
        *good, coil = data.read()
    monitor, samples = RelationMonitor(), coil.signals.to_dict("records")
    monitor.fit(data.line, good)

    def streamed() -> list[float]:
        return [answer.score for answer in map(monitor.stream(coil.facts).update, samples)]

    whole_s, streamed_s, opening_s = best_times(
        lambda: monitor.detect(coil), streamed, lambda: monitor.stream(coil.facts), repeats=5
    )
    is_same = bool(np.allclose(streamed(), monitor.detect(coil).score, rtol=1e-6))
    accuracy = "the same scores" if is_same else "other scores"
    times_s = {f"residual, {len(samples)} samples one at a time": streamed_s, "residual, opening a stream": opening_s}
    return [
        Comparison(work, "its detect on that coil", whole_s, seconds, 1 / _MOST_TIMES, accuracy, is_same)
        for work, seconds in times_s.items()
    ]
