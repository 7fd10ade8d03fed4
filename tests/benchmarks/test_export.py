import pytest

import millbench
from millbench.benchmarks.conformance.kit import SUITE


def test_exported_data_sets_score_as_the_suite_does(tmp_path):
    folders = millbench.export(SUITE, tmp_path / "data", seed=3, tracks=["detect", "predict"])
    assert [folder.name for folder in folders] == ["data-hsm2150", "shape-hsm2150"]
    for folder, track, method in zip(folders, ("detect", "predict"), ("pca", "logistic"), strict=True):
        rolled, given = (
            millbench.run(SUITE, tmp_path / "out", seed=3, tracks=track, methods=method, data=data).scorecard.rows
            for data in (None, folder)
        )
        assert rolled and rolled == given
    with pytest.raises(millbench.InputError, match="is not empty"):
        millbench.export(SUITE, tmp_path / "data")
