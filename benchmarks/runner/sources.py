"""Where a run's data sets come from: the simulator, through the cache, or the user's own folder."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

from millbench.benchmarks.code_version import rolling_digest
from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.tracks.evaluation_set import TrackData
from millbench.benchmarks.tracks.track import Family
from millbench.records import truth
from millbench.records.data_set import COILS_FILE, LINE_FILE, SIGNALS_FILE, TRUTH_FOLDER, DataSet
from millbench.records.digests import digest, file_digest
from millbench.scenarios.suite_tables import KEYS_THAT_CHANGE_NO_COIL, simulate_table
from millbench.simulator.faults.registry import ENTRY_POINT_GROUP
from millbench.simulator.spec import MillSpec

_SCORED_FILES = (LINE_FILE, COILS_FILE, SIGNALS_FILE, f"{TRUTH_FOLDER}/{truth.COILS}", f"{TRUTH_FOLDER}/{truth.FAULTS}")
_REROLLED_FILES = (f"{TRUTH_FOLDER}/{truth.STARTS}", f"{TRUTH_FOLDER}/{truth.SCENARIO}")


@dataclass(frozen=True)
class DataSource:
    data: DataSet
    key: str
    definition: str  # a digest of what was asked for, the same on every machine


@dataclass(frozen=True)
class PreparedData:
    family: Family
    source: DataSource
    track_data: TrackData


def given_source(folder: str | Path) -> DataSource:
    data = DataSet(folder)
    paths = [data.folder / name for name in (*_SCORED_FILES, *_REROLLED_FILES)]
    key = digest([file_digest(path) for path in paths if path.is_file()])
    return DataSource(data, key, key)


def simulated_source(
    study: BaseModel,
    mill: MillSpec,
    seed: int,
    cache: Cache,
    executor: Executor | None,
    on_progress: Callable[[int, int], None],
) -> DataSource:
    # The table's list of mills may hold paths, which differ from machine to machine.
    definition = digest(study.model_dump_json(exclude={"mills"}), mill.model_dump_json(), seed)
    rolled = digest(study.model_dump_json(exclude=KEYS_THAT_CHANGE_NO_COIL), mill.model_dump_json(), seed)
    key = digest(type(study).__name__, rolled, rolling_digest(), _plugged_in_faults())
    folder = cache.get(key, lambda staged: simulate_table(study, mill, staged, seed, executor, on_progress))
    return DataSource(DataSet(folder), key, definition)


def _plugged_in_faults() -> list[str]:
    """A package that is installed for editing keeps its version while its faults change."""
    found = (find_spec(entry.module) for entry in entry_points(group=ENTRY_POINT_GROUP))
    return sorted(file_digest(Path(spec.origin)) for spec in found if spec and spec.origin)
