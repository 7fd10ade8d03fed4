"""The shape paper's six figures for a classifier, at the natural rate of defects and with the classes balanced."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats


def confusion(defective: Flags, probabilities: Floats) -> NDArray[np.intp]:
    """Counts of sound and defective segments (rows) that were passed and flagged (columns)."""
    return np.bincount(2 * defective + (probabilities > 0.5), minlength=4).reshape(2, 2)


def classification_scores(defective: Flags, probabilities: Floats) -> dict[str, float]:
    """Both classes must be present. A figure that would be 0 / 0, as when nothing is flagged, is 0.

    The jackknife asks for these hundreds of times, which scikit-learn's checks would make slow.
    """
    counts = confusion(defective, probabilities)
    balanced = _from_counts(counts / counts.sum(axis=1, keepdims=True))
    of_sound, of_defective = np.sort(probabilities[~defective]), probabilities[defective]
    # Each defective segment outranks the sound ones below it, and half of those that it ties with.
    outranked = sum(np.searchsorted(of_sound, of_defective, side).sum() for side in ("left", "right")) / 2
    return (
        _from_counts(counts.astype(np.float64))
        | {"roc_auc": float(outranked / (len(of_sound) * len(of_defective)))}
        | {f"balanced_{name}": value for name, value in balanced.items() if name != "recall"}
    )


def _from_counts(counts: Floats) -> dict[str, float]:
    (rightly_passed, wrongly_flagged), (missed, caught) = counts.tolist()
    margins = float(counts.sum(axis=0).prod() * counts.sum(axis=1).prod())
    return {
        "mcc": (caught * rightly_passed - missed * wrongly_flagged) / sqrt(margins) if margins else 0.0,
        "accuracy": (caught + rightly_passed) / float(counts.sum()),
        "f1": 2 * caught / (2 * caught + missed + wrongly_flagged),
        "precision": caught / (caught + wrongly_flagged) if caught else 0.0,
        "recall": caught / (caught + missed),
    }
