"""Where a predictor starts to flag, chosen on validation rows at their natural rate of defects."""

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from millbench.records.arrays import Flags, Floats

# With little skill MCC is nearly flat, and highest where half of all strip is flagged, which no plant can inspect.
MOST_FLAGS_PER_DEFECT = 2
_SUREST = 1e-6  # forests answer exactly 0 and 1


def best_threshold(probabilities: Floats, defective: Flags) -> float:
    """The one with the highest expected MCC, half-way between two of the probabilities.

    A few defects make the observed MCC jump by chance, so each row counts by its Platt-scaled probability instead.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked, count = probabilities[order], len(order)
    flagged = 1 + np.flatnonzero(ranked[:-1] > ranked[1:])
    if not len(flagged):
        return 0.5
    flagged = flagged[flagged <= max(MOST_FLAGS_PER_DEFECT * defective.sum(), flagged[0])]
    log_odds = logit(ranked.clip(_SUREST, 1 - _SUREST))[:, None]
    z_scores = (log_odds - log_odds.mean()) / (log_odds.std() or 1.0)
    expected = LogisticRegression(C=100).fit(z_scores, defective[order]).predict_proba(z_scores)[:, 1]
    # MCC, but for a factor that all thresholds share.
    gains = np.cumsum(expected - expected.mean())[flagged - 1] / np.sqrt(flagged * (count - flagged))
    best = flagged[gains.argmax()]
    return float(ranked[best - 1] + ranked[best]) / 2


def centred(probabilities: Floats, threshold: float) -> Floats:
    """The odds are scaled so that the threshold becomes one half, where the track flags. The ranking is kept."""
    towards, against = probabilities * (1 - threshold), (1 - probabilities) * threshold
    return np.divide(towards, towards + against, out=probabilities.copy(), where=towards + against > 0)
