"""When a vetting was made, and on which of the plant's data."""

from datetime import datetime
from pathlib import Path

import pandas as pd

from millbench.benchmarks.runner.sources import SCORED_FILES
from millbench.records.data_set import DataSet
from millbench.records.digests import content_digest


def date_and_data(plant: DataSet | None) -> dict[str, str]:
    """Each file has a checksum of its own, which ``sha256sum`` can confirm."""
    date = {"date": f"{datetime.now().astimezone():%Y-%m-%d at %H:%M (UTC%z)}"}
    if plant is None:
        return date | {"data": "none; every coil is simulated"}
    coils = plant.coils
    words = f"{plant.folder.resolve().name}, {len(coils):,} {plant.line.origin} coils of {plant.line.name}"
    words += f", {coils.index[0]} to {coils.index[-1]}"
    if pd.api.types.is_datetime64_any_dtype(starts := coils.get("start")) and starts.notna().any():
        words += f", rolled from {starts.min():%Y-%m-%d %H:%M} to {starts.max():%Y-%m-%d %H:%M}"
    paths = {name: path for name in SCORED_FILES if (path := plant.folder / name).exists()}
    return date | {"data": words} | {name: _checksum(path) for name, path in paths.items()}


def _checksum(path: Path) -> str:
    """A live line's store keeps its signals in a folder, with a file for each coil."""
    return f"{'Digest of its files' if path.is_dir() else 'SHA-256'} {content_digest(path)}"
