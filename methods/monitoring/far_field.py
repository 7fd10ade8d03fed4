"""Carrying a kernel model beyond its training data.

A Gaussian kernel fades with distance, so T2 falls back, SPE levels off and gradients vanish: the worst faults
would read as mild and unrelated to quality.
"""

from dataclasses import dataclass

import numpy as np

from millbench.methods.arrays import sample_rows, squared_norms
from millbench.methods.monitoring.kernel_model import KernelModel, share_out
from millbench.methods.monitoring.latent import principal_axes
from millbench.methods.monitoring.limits import matched_limit
from millbench.records.arrays import Floats

SENSITIVITY_ROWS = 128
FLOOR_STARTS_AT = 0.99  # healthy quantile of the drive where T2's floor leaves zero
FLOOR_ALARMS_AT = 0.999  # and where it passes T2's 99 % limit
EDGE_MARGIN = 1.2  # new healthy rows can lie a little beyond the farthest training row


@dataclass(frozen=True)
class FarFieldModel:
    """Equals the kernel model on ordinary rows, and departs from it in two ways.

    A row beyond `reach` is scored where its line to the centre crosses that radius, with SPE growing as the
    squared distance from there on. And T2 has a floor that rises with the drive, |z @ drive_map|^2: the squared
    change in predicted quality that the row's deviation would cause at the slopes seen in training.
    """

    kernel: KernelModel
    reach: float
    drive_map: Floats  # inputs x directions
    floor_start: float
    floor_slope: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.kernel.names

    @property
    def n_components(self) -> int:
        return self.kernel.n_components

    def statistics(self, z: Floats) -> Floats:
        stretch = self._stretch(z)
        t2, spe = self.kernel.statistics(z / stretch[:, None]).T
        return np.column_stack([np.maximum(t2, self.floor(z)), spe * stretch**2])

    def limits(self, training_statistics: Floats, confidence: float) -> Floats:
        return self.kernel.limits(training_statistics, confidence)

    def predict(self, z: Floats) -> Floats:
        return self.kernel.predict(z)

    def contributions(self, z: Floats, limits: Floats) -> Floats:
        statistics = self.statistics(z)
        gradients = self.kernel.gradients(z / self._stretch(z)[:, None])
        on_floor = statistics[:, 0] <= self.floor(z)
        gradients[on_floor, 0] = z[on_floor] @ self.drive_map @ self.drive_map.T
        return share_out(z, gradients, statistics / limits)

    def floor(self, z: Floats) -> Floats:
        return self.floor_slope * (squared_norms(z @ self.drive_map) - self.floor_start)

    def _stretch(self, z: Floats) -> Floats:
        stretch: Floats = np.maximum(np.sqrt(squared_norms(z)) / self.reach, 1)
        return stretch


def extend(kernel: KernelModel, z: Floats, statistics: Floats, seed: int) -> tuple[FarFieldModel, Floats]:
    """The extended model and its training statistics, from the kernel model's."""
    strengths, directions = principal_axes(kernel.sensitivity(z[sample_rows(len(z), SENSITIVITY_ROWS, seed)]))
    drive_map = directions * np.sqrt(strengths)
    drive = squared_norms(z @ drive_map)
    start, alarm = matched_limit(drive, FLOOR_STARTS_AT), matched_limit(drive, FLOOR_ALARMS_AT)
    # A two-valued driver has the same drive on every row, and no tail to measure.
    slope = matched_limit(statistics[:, 0], FLOOR_STARTS_AT) / max(alarm - start, 0.1 * start, np.finfo(float).eps)
    reach = max(EDGE_MARGIN * float(np.sqrt(squared_norms(z).max())), kernel.landmarks.sigma)
    model = FarFieldModel(kernel, reach, drive_map, start, slope)
    return model, np.column_stack([np.maximum(statistics[:, 0], model.floor(z)), statistics[:, 1]])
