import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from millbench.benchmarks.run import run
from millbench.benchmarks.tracks.shape.coil_table import coil_tables
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.importing.exports import import_exports


def imported(table, folder):
    table.to_csv(folder / "coils.csv", index=False)
    import_exports([folder / "coils.csv"], folder / "data")
    return DataSet(folder / "data")


@pytest.fixture
def table():
    """Defects follow X1 and one grade. X2 has gaps, and X3 never changes."""
    rng, count = np.random.default_rng(0), 700
    table = pd.DataFrame({"coil": [f"c{n}" for n in range(count)], "X1": rng.normal(size=count), "X3": 1.0})
    table["X2"] = np.where(rng.random(count) < 0.1, np.nan, rng.normal(size=count))
    table["grade"] = rng.choice(["soft", "hard"], count)
    return table.assign(label=(risk(table) + 0.5 * rng.normal(size=count) > 2.3).astype(int))


def risk(table):
    return table["X1"] + 1.5 * (table["grade"] == "hard")


def test_a_labelled_table_is_scored_on_predict_and_the_other_tracks_say_why_not(table, tmp_path):
    data = imported(table, tmp_path)
    scorecard = run(out=tmp_path / "out", data=data.folder, methods=["logistic", "pca"]).scorecard
    tested = table[table["coil"].isin(coil_tables(data, 0).test["coil"])]
    row = scorecard.row("predict", "logistic", "all", "roc_auc")
    assert row.n == len(tested)
    assert row.value == pytest.approx(roc_auc_score(tested["label"], risk(tested)), abs=0.02)
    assert row.low < row.value < row.high
    assert {skip.track for skip in scorecard.skips if "without signals" in skip.reason} == {"detect", "isolate"}


def test_features_hold_no_label_or_id_and_gaps_are_filled_from_training_coils(table, tmp_path):
    tables = coil_tables(imported(table.assign(flatness_iu=10 * risk(table)), tmp_path), 0)
    assert sorted(tables.features) == ["X1", "X2", "grade is hard", "grade is soft"]
    segments, given = tables.segments.set_index("coil"), table.set_index("coil")["X2"]
    assert segments["X2"][given.isna()].to_numpy() == pytest.approx(given[segments["role"] == "train"].median())
    assert (segments.groupby("campaign")["role"].nunique() == 1).all()


def test_a_table_without_labels_is_refused(table, tmp_path):
    with pytest.raises(InputError, match="needs a label column"):
        run(out=tmp_path / "out", data=imported(table.drop(columns="label"), tmp_path).folder, tracks=["predict"])
