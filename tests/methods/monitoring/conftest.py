import numpy as np
import pytest

from millbench import methods

QUALITY_MONITORS = ["PLSMonitor", "TPLSMonitor", "KPLSMonitor", "WKPLSMonitor"]


@pytest.fixture(params=["PCAMonitor", *QUALITY_MONITORS])
def any_monitor(request):
    return getattr(methods, request.param)


@pytest.fixture(params=QUALITY_MONITORS)
def quality_monitor(request):
    return getattr(methods, request.param)


@pytest.fixture
def process():
    """Draws Gaussian rows with three common factors and uneven units. Input 0 is the main driver of y."""

    def draw(n_rows, seed=0, n_inputs=8, own_noise=1.0, curvature=0.0):
        mixing = np.random.default_rng(99).normal(size=(3, n_inputs))
        rng = np.random.default_rng(seed)
        z = rng.normal(size=(n_rows, 3)) @ mixing + own_noise * rng.normal(size=(n_rows, n_inputs))
        z /= np.sqrt((mixing**2).sum(axis=0) + own_noise**2)
        y = 2 * z[:, 0] + 0.5 * z[:, 1] + curvature * (np.sin(2 * z[:, 0]) + z[:, 1] * z[:, 2])
        return 100 + z * np.geomspace(0.01, 1000, n_inputs), y + 0.2 * rng.normal(size=n_rows)

    return draw
