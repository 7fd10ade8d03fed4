"""Cross-validate a defect predictor, and see how much better it looks when one coil is on both sides of the split.

python examples/shape_prediction.py [SUITE]
"""

import sys

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import accuracy_score, matthews_corrcoef
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from millbench import load_case


def main(suite: str = "quick") -> None:
    training, _ = load_case(suite, "predict").lessons
    features, defective = training.features, training.defective
    splits = {
        "segment": KFold(5).split(features),
        "campaign": GroupKFold(5).split(features, groups=training.campaigns),
    }
    print(f"{len(defective):,} balanced segments")
    for unit, folds in splits.items():
        said = cross_val_predict(HistGradientBoostingClassifier(random_state=0), features, defective, cv=folds)
        accuracy, mcc = accuracy_score(defective, said), matthews_corrcoef(defective, said)
        print(f"split by {unit}: accuracy {accuracy:.3f} mcc {mcc:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
