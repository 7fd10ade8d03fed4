"""Where a run's data sets come from: the simulator, through the cache, or the user's own folder."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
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
from millbench.records.digests import content_digest, derived_seed, digest, file_digest
from millbench.scenarios.learning import Learning, coils_to_replace, is_test, join_data_sets, study_of_faulty_coils
from millbench.scenarios.suite_tables import KEYS_OF_TRAINING, KEYS_THAT_CHANGE_NO_COIL, simulate_table
from millbench.simulator.faults.registry import ENTRY_POINT_GROUP
from millbench.simulator.spec import MillSpec

SCORED_FILES = (LINE_FILE, COILS_FILE, SIGNALS_FILE, f"{TRUTH_FOLDER}/{truth.COILS}", f"{TRUTH_FOLDER}/{truth.FAULTS}")
_REROLLED_FILES = (f"{TRUTH_FOLDER}/{truth.STARTS}", f"{TRUTH_FOLDER}/{truth.SCENARIO}")


@dataclass(frozen=True)
class DataSource:
    data: DataSet
    key: str
    definition: str  # a digest of what was asked for, the same on every machine
    test_definition: str | None = None  # the same for its test coils alone, if they were simulated
    fit: int = 0  # a method is fitted once for each; all have the same test coils

    def test_digest(self) -> str | None:
        """Alike for data sets with the same test coils. None if it leaves the choice of those to the runner."""
        if self.test_definition or not self.data.has_signals:
            return self.test_definition
        roles, found = truth.Truth(self.data.folder).coils["role"], []
        for coil in self.data.read(roles.index[roles.map(is_test).astype(bool)]):
            readings = coil.signals[["time_s", *self.data.line.channels]].to_numpy(float)
            found.append((coil.id, coil.facts, sha256(readings.tobytes()).hexdigest()))
        return digest(sorted(found, key=lambda each: each[0])) if found else None


@dataclass(frozen=True)
class PreparedData:
    family: Family
    source: DataSource
    track_data: TrackData


def given_source(folder: str | Path) -> DataSource:
    data = DataSet(folder)
    paths = [data.folder / name for name in (*SCORED_FILES, *_REROLLED_FILES)]
    key = digest([content_digest(path) for path in paths if path.exists()])
    return DataSource(data, key, key)


def simulated_source(
    study: BaseModel,
    mill: MillSpec,
    seed: int,
    cache: Cache,
    executor: Executor | None,
    on_progress: Callable[[int, int], None],
) -> DataSource:
    def digest_without(keys: set[str]) -> str:
        # The table's list of mills may hold paths, which differ from machine to machine.
        return digest(study.model_dump_json(exclude={"mills", *keys}), mill.model_dump_json(), seed)

    key = digest(type(study).__name__, digest_without(KEYS_THAT_CHANGE_NO_COIL), rolling_digest(), _plugged_in_faults())
    folder = cache.get(key, lambda staged: simulate_table(study, mill, staged, seed, executor, on_progress))
    return DataSource(DataSet(folder), key, digest_without(set()), digest_without(KEYS_OF_TRAINING))


def simulated_fits(
    study: BaseModel,
    mill: MillSpec,
    seed: int,
    learning: Learning,
    fits: int,
    cache: Cache,
    executor: Executor | None,
    on_progress: Callable[[str, int, int], None],
) -> Iterator[DataSource]:
    """A data set for each fit: the study's test coils, with coils to learn from that are drawn anew each time."""
    teaching = learning.mill_for(mill, dict(study)["products"])
    tested = simulated_source(study, mill, seed, cache, executor, partial(on_progress, ""))
    for fit in range(fits):
        if (
            not fit
            and teaching == mill
            and not learning.faulty_share
            and learning.study(study) == Learning().study(study)
        ):
            yield tested
            continue
        draw, rolling = derived_seed(seed, f"fit {fit}") if fit else seed, partial(on_progress, f", fit {fit + 1}")
        learnt, faulty = simulated_source(learning.study(study), teaching, draw, cache, executor, rolling), None
        if replaced := coils_to_replace(learnt.data, learning.faulty_share):
            spare = study_of_faulty_coils(study, len(replaced))
            faulty = simulated_source(spare, teaching, derived_seed(draw, "faulty"), cache, executor, rolling)
        share = learning.faulty_share if faulty else 0.0
        key = digest(tested.key, learnt.key, share)
        folder = cache.get(
            key, partial(join_data_sets, tested.data, learnt.data, faulty.data if faulty else None, share)
        )
        definition = digest(tested.definition, learnt.definition, share)
        yield replace(tested, data=DataSet(folder), key=key, definition=definition, fit=fit)


def _plugged_in_faults() -> list[str]:
    """A package that is installed for editing keeps its version while its faults change."""
    found = (find_spec(entry.module) for entry in entry_points(group=ENTRY_POINT_GROUP))
    return sorted(file_digest(Path(spec.origin)) for spec in found if spec and spec.origin)
