"""What one method achieved on one data set, and how that is kept in the cache."""

import json
from dataclasses import dataclass, field

import pandas as pd
from pydantic import TypeAdapter

from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.child import Trouble
from millbench.benchmarks.runner.footprint import Footprint
from millbench.records.data_set import read_table

_FOOTPRINT = TypeAdapter(Footprint)


@dataclass
class Failure:
    """One kind of trouble on one track, and the coils that it cost."""

    track: str
    during: str  # fit, or the track's function
    trouble: Trouble
    first_coil: str
    coils: int = 0


@dataclass
class Result:
    method: str
    mill: str
    cases: dict[str, pd.DataFrame] = field(default_factory=dict)  # by track
    seconds: dict[str, float] = field(default_factory=dict)  # for fit and for each track
    skipped: str | None = None  # the reason
    footprint: Footprint | None = field(default_factory=Footprint)  # None if it cannot be known
    failures: list[Failure] = field(default_factory=list)
    cached: bool = False


def store(cache: Cache, key: str, result: Result) -> None:
    """A failure is never kept, as it may come from the machine and not from the method."""
    if result.failures or result.footprint is None:
        return
    notes = {name: getattr(result, name) for name in ("method", "mill", "seconds", "skipped")}
    with cache.adding(key) as folder:
        for track, cases in result.cases.items():
            cases.to_parquet(folder / f"{track}.parquet")
        content = notes | {
            "tracks": list(result.cases),
            "footprint": _FOOTPRINT.dump_python(result.footprint, mode="json"),
        }
        (folder / "result.json").write_text(json.dumps(content), encoding="utf-8")


def recall(cache: Cache, key: str) -> Result | None:
    if (folder := cache.find(key)) is None:
        return None
    try:
        notes = json.loads((folder / "result.json").read_bytes())
        footprint = _FOOTPRINT.validate_python(notes.pop("footprint"))
        if footprint.holds():
            cases = {track: read_table(folder / f"{track}.parquet") for track in notes.pop("tracks")}
            return Result(**notes, cases=cases, footprint=footprint, cached=True)
    except (OSError, ValueError):
        pass  # a damaged entry is worked out again, like a stale one
    cache.discard(key)
    return None
