import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from millbench.methods import KPLSMonitor, PCAMonitor, PLSMonitor

INPUTS = [*range(22), *range(41, 52)]
QUALITY = 34


@pytest.fixture(scope="module")
def plant(reference_data):
    folder = reference_data / "tennessee-eastman"
    training = np.loadtxt(folder / "d00.dat").T
    published = pd.read_csv(folder / "yin2012.csv", index_col="fault")
    runs = {fault: np.loadtxt(folder / f"d{fault:02}_te.dat")[:, INPUTS] for fault in published.index}
    return training[:, INPUTS], training[:, QUALITY], runs, published


@pytest.mark.parametrize(
    ("column", "monitor"),
    [("pca_9", PCAMonitor(9)), ("pca_17", PCAMonitor(17)), ("pls_6", PLSMonitor(6)), ("pls_29", PLSMonitor(29))],
)
def test_published_rates_are_matched_to_one_sample(plant, column, monitor):
    X, y, runs, published = plant
    monitor.fit(X, y)
    for fault, run in runs.items():
        assert abs(monitor.alarms(run)[160:].sum() - round(published.loc[fault, column] * 8)) <= 1, fault


@pytest.mark.parametrize("n_components", [6, 29])
def test_linear_kernel_gives_pls(plant, n_components):
    X, y, runs, _ = plant
    pls, kpls = PLSMonitor(n_components).fit(X, y), KPLSMonitor(n_components, kernel="linear").fit(X, y)
    np.testing.assert_allclose(kpls.statistics(runs[1]), pls.statistics(runs[1]), rtol=1e-5)
    np.testing.assert_allclose(kpls.predict(runs[1]), pls.predict(runs[1]), rtol=1e-6)
    assert kpls.limits_ == pytest.approx(pls.limits_)


@pytest.mark.parametrize("n_columns", [33, 52])
def test_residual_monitor_halves_the_misses_of_the_best_pca(reference_data, n_columns):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "tennessee_eastman.py"))
    X, y, runs = example["load"](reference_data / "tennessee-eastman", example["COLUMNS"][n_columns])
    ours = dict(example["residual_monitors"](X, y, runs))
    rivals = (PCAMonitor(n_components).fit(X) for n_components in range(1, n_columns - 1))
    best = min(example["missed"](rival.anomaly_score, runs)["all"] for rival in rivals)
    for label in ("Residual", "Residual, with y"):
        assert ours[label]["all"] < best / 2
        assert ours[label]["own false alarms"] < 2.5
