"""What each feature usually is, on sound strip of the same order."""

import pandas as pd

from millbench.methods.prediction.labelled import LabelledSegments

_ORDER = ["ordered_width_mm", "ordered_thickness_mm"]


class SoundMedians:
    """An order that training has no sound strip of is compared with all sound strip."""

    def __init__(self, training: LabelledSegments) -> None:
        self._sound = training.features[~training.defective]
        self._medians = self._sound.groupby([self._sound[name].to_numpy() for name in _ORDER]).median()

    def departures(self, segments: pd.DataFrame) -> pd.DataFrame:
        """Each value less its usual one."""
        usual = self._medians.reindex(pd.MultiIndex.from_frame(segments[_ORDER])).fillna(self._sound.median())
        return segments[usual.columns] - usual.to_numpy()
