import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

from millbench.benchmarks.scoring.classification import classification_scores


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0])), max_size=30))
def test_the_figures_are_scikit_learns(pairs):
    defective, probabilities = map(np.array, zip((True, 0.2), (False, 0.2), *pairs, strict=True))
    flagged, expected = probabilities > 0.5, {"roc_auc": metrics.roc_auc_score(defective, probabilities)}
    for prefix, weights in (("", None), ("balanced_", compute_sample_weight("balanced", defective))):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            defective, flagged, average="binary", sample_weight=weights, zero_division=0
        )
        expected |= {
            f"{prefix}mcc": metrics.matthews_corrcoef(defective, flagged, sample_weight=weights),
            f"{prefix}accuracy": metrics.accuracy_score(defective, flagged, sample_weight=weights),
            f"{prefix}f1": f1,
            f"{prefix}precision": precision,
            "recall": recall,
        }
    assert classification_scores(defective, probabilities) == pytest.approx(expected, abs=1e-7)
