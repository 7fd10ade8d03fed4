import numpy as np
import pytest
from scipy import stats


@pytest.fixture(scope="module")
def noise(reference):
    """The shift stands still within a coil, so all that moves in its reading is noise."""
    shifts = reference.roll().signals().filter(like="shift_mm").to_numpy(np.float64)
    return (shifts - shifts.mean(axis=0)) / reference.mill.spec.sensors.shift_mm


def test_noise_is_standard_normal(noise):
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert stats.kurtosis(noise.ravel()) == pytest.approx(0, abs=0.1)


def test_noise_is_independent_between_channels_and_scans(noise):
    correlations = np.corrcoef(np.hstack([noise[2:], noise[1:-1], noise[:-2]]).T)
    assert np.abs(correlations - np.eye(21)).max() < 4 / np.sqrt(len(noise))
