"""The ``quick`` suite against its budgets, and how much a second job and a full cache speed it up."""

import json
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from millbench.benchmarks.runner.cache import CACHE_VARIABLE
from millbench.benchmarks.speed.processes import cost_of_command
from millbench.benchmarks.speed.rows import Budget, Comparison, Cost, Row, Step
from millbench.benchmarks.speed.starting import compile_simulator
from millbench.benchmarks.tracks import FAMILIES

MOST_S, MOST_MB = 120.0, 2_000.0  # with two jobs
TWO_JOBS_RATIO, CACHED_RATIO = 1.7, 10.0  # times as fast as one job with an empty cache
MOST_ROLLING_S = 30.0


def steps(scratch: Path) -> list[Step]:
    """They need two idle cores."""
    compile_simulator(scratch)
    costs: dict[str, Cost] = {}

    def run(name: str, jobs: int, cache: str) -> bytes:
        line = f"run quick --jobs {jobs} --out {name}"
        costs[name] = cost_of_command(line, scratch, **{CACHE_VARIABLE: str(scratch / cache)})
        return (scratch / name / "scorecard.json").read_bytes()

    def one_job() -> list[Row]:
        run("one", 1, "first-cache")
        whole = Budget("run quick, one job", costs["one"].seconds, costs["one"].peak_mb, most_mb=MOST_MB)
        return [whole, *shares(scratch / "one" / "timings.json")]

    def against_one_job(name: str, jobs: int, cache: str, how: str, target_ratio: float) -> list[Row]:
        same = run(name, jobs, cache) == (scratch / "one" / "scorecard.json").read_bytes()
        work, cost = f"run quick, {how}", costs[name]
        accuracy = "the same scorecard" if same else "another scorecard"
        return [
            Budget(work, cost.seconds, cost.peak_mb, MOST_S, MOST_MB),
            Comparison(work, "one job, empty cache", costs["one"].seconds, cost.seconds, target_ratio, accuracy, same),
        ]

    return [
        one_job,
        partial(against_one_job, "two", 2, "second-cache", "two jobs", TWO_JOBS_RATIO),
        partial(against_one_job, "cached", 1, "first-cache", "from the cache", CACHED_RATIO),
    ]


def shares(timings_file: Path) -> list[Budget]:
    """Where the time of a run went. A method's fit counts with the tracks that it was made for."""
    timings = json.loads(timings_file.read_text(encoding="utf-8"))
    rows = [Budget("Of one job: rolling", timings["data_s"], most_s=MOST_ROLLING_S)]
    for members in (list(group) for family in FAMILIES for _, group in groupby(family.members, attrgetter("fit"))):
        tracks, most_s = [track.name for track in members], sum(track.budget_s for track in members)
        tasks = (task["seconds"] for task in timings["tasks"] if task["seconds"].keys() & set(tracks))
        seconds = sum(sum(task.values()) for task in tasks)
        rows.append(Budget(f"Of one job: {' and '.join(tracks)}", seconds, most_s=most_s))
    return rows
