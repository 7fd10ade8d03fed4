"""A suite's data sets, to take away."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from threadpoolctl import threadpool_limits

from millbench.benchmarks.output.folder import new_folder
from millbench.benchmarks.runner.cache import working_cache
from millbench.benchmarks.runner.preparation import OnProgress, gather_sources, known_tracks, quietly
from millbench.benchmarks.runner.processes import workers
from millbench.records.validation import as_list
from millbench.scenarios.suite import Suite, load_suite


def export(
    suite: str | Path | Suite,
    out: str | Path,
    *,
    seed: int = 0,
    tracks: str | Sequence[str] = (),
    jobs: int = 1,
    on_progress: OnProgress = quietly,
) -> list[Path]:
    """Writes each data set of the suite, with its truth, into the new folder ``out``, and gives their folders.

    Each is named after its table of the suite and its mill. With the same suite and seed, ``run(data=...)`` scores it
    to the figures that a run gives on that mill.
    """
    suite, names = load_suite(suite), []
    tracks = known_tracks(as_list(tracks) or suite.tracks, suite)
    with new_folder(Path(out)) as staged, working_cache() as (cache, _), workers(jobs) as pool, threadpool_limits(1):
        for table, source in gather_sources(suite, tracks, seed, (), None, cache, pool, on_progress):
            names.append(f"{table}-{quote(source.data.line.name, safe='')}")
            shutil.copytree(source.data.folder, staged / names[-1])
    return [Path(out, name) for name in names]
