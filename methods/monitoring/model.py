"""What a monitor needs from its fitted model."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from millbench.records.arrays import Floats


class Model(Protocol):
    """Works on z-scored rows. The first statistic is the quality-related T2."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def n_components(self) -> int: ...

    def statistics(self, z: Floats) -> Floats:
        """Rows x statistics."""

    def limits(self, training_statistics: Floats, confidence: float) -> Floats:
        """One per statistic."""

    def contributions(self, z: Floats, limits: Floats) -> Floats:
        """Rows x inputs, none negative."""

    def predict(self, z: Floats) -> Floats:
        """Rows x z-scored outputs."""


# Fits z and y with settings already chosen; gives the model and the statistics of its training rows.
Fitter: TypeAlias = Callable[[Floats, Floats], tuple[Model, Floats]]
