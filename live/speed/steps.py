"""What is timed. The libraries of the protocols load only when it is."""

from functools import partial
from pathlib import Path

from millbench.benchmarks.speed.rows import Step


def live_steps(scratch: Path) -> list[Step]:
    from millbench.live.speed import coil_table, lock_step, running, stepping

    parts = (
        stepping.compare,
        running.throughput,
        running.latency,
        running.memory,
        lock_step.compare,
        coil_table.compare,
    )
    return [partial(part, scratch / str(number)) for number, part in enumerate(parts)]
