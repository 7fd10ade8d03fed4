"""How much a defect predictor is flattered when segments of one coil fall on both sides of the split.

python examples/shape_prediction.py [SUITE]
"""

import sys
from tempfile import TemporaryDirectory

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from millbench.benchmarks.scoring.classification import classification_scores
from millbench.benchmarks.tracks.shape.tables import shape_tables
from millbench.scenarios.mills import load_mill
from millbench.scenarios.shape_study import simulate_shape_study
from millbench.scenarios.suite import load_suite


def main(suite: str = "quick") -> None:
    study = load_suite(suite).shape
    assert study is not None, "the suite needs a table [shape]"
    with TemporaryDirectory() as folder:
        data = simulate_shape_study(study, load_mill("hsm2150"), f"{folder}/data")
        tables = shape_tables(data, segments=study.segments)
    balanced, pool = tables.training, tables.segments.query("role == 'train'")
    print(f"{len(pool):,} segments, {pool['defective'].mean():.1%} defective, balanced to {len(balanced.defective):,}")

    splits = {
        "segment": KFold(5).split(balanced.features),
        "campaign": GroupKFold(5).split(balanced.features, groups=balanced.campaigns),
    }
    for unit, folds in splits.items():
        model = HistGradientBoostingClassifier(random_state=0)
        said = cross_val_predict(model, balanced.features, balanced.defective, cv=folds, method="predict_proba")[:, 1]
        scores = classification_scores(balanced.defective, said)
        print(f"split by {unit}:", *(f"{name} {scores[name]:.3f}" for name in ("accuracy", "mcc", "roc_auc")))


if __name__ == "__main__":
    main(*sys.argv[1:2])
