"""One coil, as a plant records it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Coil:
    """One coil: the facts of its order and set-up, and its signals, with a row for each sample."""

    id: str
    facts: Mapping[str, Any]  # its row of coils.parquet: product, targets, furnace record, set-up
    signals: pd.DataFrame  # time_s and the channels, a row per sample
