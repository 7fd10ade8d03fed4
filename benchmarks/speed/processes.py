"""Timing a command as its user meets it: a new process, with its imports and its children."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter

import psutil

from millbench.benchmarks.runner.cache import CACHE_VARIABLE
from millbench.benchmarks.runner.processes import ONE_THREAD
from millbench.benchmarks.speed.rows import Cost

_LOOK_EVERY_S, _LOOKS_PER_SEARCH = 0.02, 10  # searching for children costs more than looking at those that are known


class CommandFailedError(Exception):
    """The time of a command that failed says nothing."""


def cost_of_command(line: str, folder: Path, **variables: str) -> Cost:
    """``millbench LINE`` in this folder, which also holds its cache."""
    return cost_of_python(["-m", "millbench.cli", *line.split()], folder, **variables)


def cost_of_python(arguments: list[str], folder: Path, **variables: str) -> Cost:
    """Memory and processor time are sampled, as the system's own peak would count that of this process too."""
    environment = os.environ | ONE_THREAD | {CACHE_VARIABLE: str(folder.absolute() / "cache")} | variables
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        start_s = perf_counter()
        with subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors
        ) as process:
            try:
                processor_s, peak_bytes = _watch(process)
            finally:
                process.terminate()
        seconds = perf_counter() - start_s
        if process.returncode:
            errors.seek(0)
            last_words = errors.read().strip().rpartition("\n")[2]
            raise CommandFailedError(f"python {' '.join(arguments)} exited with {process.returncode}: {last_words}")
    return Cost(seconds, processor_s, peak_bytes / 1e6)


def _watch(process: subprocess.Popen[bytes]) -> tuple[float, int]:
    """Until it ends. Gives the processor time of all its family, and the most memory that one of them held."""
    root = psutil.Process(process.pid)
    family, processor_s, peak_bytes, looks = [root], dict[int, float](), 0, 0
    while process.returncode is None:
        if (looks := looks + 1) % _LOOKS_PER_SEARCH == 0:
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                processor_s[member.pid] = sum(member.cpu_times()[:2])
                peak_bytes = max(peak_bytes, member.memory_info().rss)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_LOOK_EVERY_S)
    return sum(processor_s.values()), peak_bytes
