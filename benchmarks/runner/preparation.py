"""From a suite to data sets that are ready for its tracks."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from pathlib import Path

from pydantic import BaseModel

from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.result import Skip
from millbench.benchmarks.runner.sources import DataSource, PreparedData, given_source, simulated_source
from millbench.benchmarks.tracks import FAMILIES, TRACKS
from millbench.benchmarks.tracks.track import Family
from millbench.records.errors import InputError, did_you_mean
from millbench.scenarios.mills import load_mill
from millbench.scenarios.suite import Suite
from millbench.simulator.spec import MillSpec

OnProgress = Callable[[str, int, int], None]  # stage, done, total


def quietly(stage: str, done: int, total: int) -> None:
    pass


def known_tracks(names: Sequence[str], suite: Suite) -> list[str]:
    """With no names, every track that the suite has a table for."""
    tables = {track: family.table for family in FAMILIES for track in family.tracks}
    for name in names:
        if name not in TRACKS:
            raise InputError(f"{name}: is not a track. {did_you_mean(name, TRACKS)}")
        if getattr(suite, tables[name]) is None:
            raise InputError(f"{suite.name}: has no table [{tables[name]}], which the track {name} needs. Add one.")
    return [name for name in TRACKS if name in (names or TRACKS) and getattr(suite, tables[name]) is not None]


def check_data_options(suite: Suite, mills: Sequence[str], data: str | Path | None) -> None:
    if data is not None and mills:
        raise InputError("--data scores a finished data set, so --mill has no meaning with it. Leave one out.")
    if data is not None and suite.split == "held-out":
        raise InputError("--data scores a finished data set, which has no held-out split. Keep a second data set.")


def families_of(tracks: Sequence[str]) -> list[Family]:
    return [family for family in FAMILIES if set(family.tracks) & set(tracks)]


def tables_of(tracks: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(family.table for family in families_of(tracks)))


def studies_of(suite: Suite, tracks: Sequence[str], mills: Sequence[str]) -> list[tuple[str, BaseModel, MillSpec]]:
    """What to roll: a data set for each table of the suite and each of its mills."""
    return [
        (table, study, mill)
        for table in tables_of(tracks)
        for study in [suite.to_roll(table)]
        for mill in _distinct_mills(mills or getattr(study, "mills", ()) or suite.mills)
    ]


def gather_sources(
    suite: Suite,
    tracks: Sequence[str],
    seed: int,
    mills: Sequence[str],
    data: str | Path | None,
    cache: Cache,
    executor: Executor | None = None,
    on_progress: OnProgress = quietly,
) -> list[tuple[str, DataSource]]:
    """Each with the table of the suite that it stands for."""
    if data is not None:
        return list(product(tables_of(tracks), [given_source(data)]))
    sources, seed = [], suite.rolling_seed(seed)
    for table, study, mill in studies_of(suite, tracks, mills):
        served = ", ".join(track for track in tracks if tables_of([track]) == [table])
        rolling = partial(on_progress, f"Rolling coils on {mill.name} for {served}")
        sources.append((table, simulated_source(study, mill, seed, cache, executor, rolling)))
    return sources


def prepare(
    sources: Sequence[tuple[str, DataSource]], suite: Suite, seed: int, tracks: Sequence[str]
) -> tuple[list[PreparedData], list[Skip]]:
    """A data set that does not serve one family may serve another. If none serves any, the first error stands."""
    prepared, skips, errors = [], [], []
    for family in families_of(tracks):
        for source in (source for table, source in sources if table == family.table):
            try:
                prepared.append(PreparedData(family, source, family.prepare(source.data, suite, seed)))
            except InputError as error:
                errors.append(error)
                reason = str(error).removeprefix(str(source.data.folder)).lstrip(":/\\ ")  # a scorecard holds no paths
                mill = source.data.line.name
                skips += [Skip(track=track, mill=mill, reason=reason) for track in family.tracks if track in tracks]
    if not prepared:
        raise errors[0]
    return prepared, skips


def _distinct_mills(names_or_paths: Sequence[str]) -> list[MillSpec]:
    mills: dict[str, MillSpec] = {}
    for given in names_or_paths:
        mill = load_mill(given)
        if mills.setdefault(mill.name, mill) != mill:
            raise InputError(f"{given}: another mill of this run is also named {mill.name!r}. Rename one of them.")
    return [mills[name] for name in sorted(mills)]
