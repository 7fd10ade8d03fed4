"""How much a second job and a full cache speed up a whole run. It needs two idle cores.

python -m millbench.benchmarks.speed.scaling [SUITE]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from millbench.benchmarks.runner.cache import CACHE_VARIABLE
from millbench.scenarios import Scenario, simulate

TARGETS = {"two jobs": 1.7, "cached": 10.0}  # times as fast as one job with an empty cache


def timed_run(suite: str, jobs: int, cache: Path, out: Path) -> tuple[float, bytes]:
    """Seconds for the whole command, imports included, and its scorecard."""
    command = [sys.executable, "-m", "millbench.cli", "run", suite, "--jobs", str(jobs), "--out", str(out)]
    start_s = perf_counter()
    subprocess.run(command, env=os.environ | {CACHE_VARIABLE: str(cache)}, stdout=subprocess.DEVNULL, check=True)
    return perf_counter() - start_s, (out / "scorecard.json").read_bytes()


def main(suite: str = "quick") -> bool:
    """Whether every target was met, with the same scorecard."""
    with tempfile.TemporaryDirectory(prefix="millbench-") as scratch:
        folder = Path(scratch)
        simulate(Scenario(mill="hsm1580", coils=1), folder / "data")  # the first run must not pay for compiling
        cold_s, scorecard = timed_run(suite, 1, folder / "one", folder / "out")
        runs = {
            "two jobs": timed_run(suite, 2, folder / "two", folder / "out"),
            "cached": timed_run(suite, 1, folder / "one", folder / "out"),
        }
    print(f"one job   {cold_s:6.1f} s")
    all_met = True
    for name, (seconds, own) in runs.items():
        met = cold_s / seconds >= TARGETS[name] and own == scorecard
        all_met &= met
        print(
            f"{name:9} {seconds:6.1f} s  {cold_s / seconds:.2f}x for a target of {TARGETS[name]:g}x, "
            f"{'the same' if own == scorecard else 'ANOTHER'} scorecard, {'met' if met else 'MISSED'}"
        )
    return all_met


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:2]) else 1)
