"""What a predictor learns from, and what it offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats
from millbench.records.line import Line


@dataclass(frozen=True)
class LabelledSegments:
    """An entry per segment. Segments of one coil are near copies, so any further split must keep campaigns whole."""

    features: pd.DataFrame  # the columns of `feature_stages`, all finite
    defective: Flags
    coils: NDArray[np.intp]  # numbers that only say which segments belong together
    campaigns: NDArray[np.intp]
    drawn_from: "LabelledSegments | None" = None  # if these are a balanced sample

    @property
    def unbalanced(self) -> "LabelledSegments":
        """Every segment of the same campaigns, at the natural rate of defects."""
        return self.drawn_from or self


class Predictor(Protocol):
    def fit_segments(self, line: Line, training: LabelledSegments, validation: LabelledSegments) -> None:
        """They come from different campaigns. Each is balanced, and has all its rows as ``unbalanced``."""

    def predict(self, segments: pd.DataFrame) -> Floats:
        """The probability that each segment is defective. Above one half counts as saying so."""
