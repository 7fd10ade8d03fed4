"""When a vetting was made, and on which of the plant's data."""

from datetime import datetime

import pandas as pd

from millbench.records import truth
from millbench.records.data_set import COILS_FILE, LINE_FILE, SIGNALS_FILE, TRUTH_FOLDER, DataSet
from millbench.records.digests import file_digest

_FILES = (LINE_FILE, COILS_FILE, SIGNALS_FILE, f"{TRUTH_FOLDER}/{truth.COILS}", f"{TRUTH_FOLDER}/{truth.FAULTS}")


def date_and_data(plant: DataSet | None) -> dict[str, str]:
    """Each file has a checksum of its own, which ``sha256sum`` can confirm."""
    date = {"date": f"{datetime.now().astimezone():%Y-%m-%d at %H:%M (UTC%z)}"}
    if plant is None:
        return date | {"data": "none; every coil is simulated"}
    coils = plant.coils
    words = f"{plant.folder.resolve().name}, {len(coils):,} {plant.line.origin} coils of {plant.line.name}"
    words += f", {coils.index[0]} to {coils.index[-1]}"
    if pd.api.types.is_datetime64_any_dtype(starts := coils.get("start")) and starts.notna().any():
        words += f", rolled from {starts.min():%Y-%m-%d} to {starts.max():%Y-%m-%d}"
    files = [name for name in _FILES if (plant.folder / name).exists()]
    return date | {"data": words} | {name: f"SHA-256 {file_digest(plant.folder / name)}" for name in files}
