import numpy as np
import pytest

from millbench.methods.residual.advice.response import Versions


@pytest.mark.parametrize("change_kn", [-900.0, -100.0, 0.0, 500.0])
def test_flat_shares_agree_with_trying_every_trim(change_kn):
    rng = np.random.default_rng(0)
    planned_kn, delivery = rng.uniform(600, 900, 5), np.array([1.0, 1.0, 0.6, 0.2, 0.0])
    needed_kn, tolerance_kn, worth = (
        rng.uniform(200, 1400, (40, 5)),
        rng.uniform(50, 150, 40),
        rng.uniform(0.8, 1.2, 40),
    )
    needed_kn[:, 1] = np.nan
    reliefs_kn = np.linspace(-600, 900, 7)
    versions = Versions(planned_kn, needed_kn, delivery, 115.0, tolerance_kn[:, None], worth[:, None], (100.0, 1300.0))

    asked_kn = planned_kn + change_kn + np.linspace(-115, 115, 24)[:, None, None]
    given_kn = delivery * np.clip(asked_kn, 100, 1300)
    expected = [
        (np.abs(needed_kn - relief_kn * worth[:, None] - given_kn).min(axis=0) < tolerance_kn[:, None]).mean()
        for relief_kn in reliefs_kn
    ]
    assert versions.flat_shares(change_kn, reliefs_kn) == pytest.approx(expected) and max(expected) > 0.1
