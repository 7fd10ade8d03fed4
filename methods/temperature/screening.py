"""Which head features tell good coils from off-spec ones: drop the redundant, then keep the important."""

from dataclasses import dataclass

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from millbench.records.arrays import Flags

REDUNDANT_CORRELATION = 0.95
CUMULATIVE_IMPORTANCE = 0.9
TREE_COUNTS, DEPTHS = (50, 100), (2, 4, 8)  # the paper's best was 50 trees of depth 2


@dataclass(frozen=True)
class Screening:
    correlation: pd.DataFrame  # of the features that vary
    redundant: dict[str, str]  # each dropped feature, and the earlier one that it follows
    importance: pd.Series  # of the rest, largest first
    trees: int
    depth: int
    roc_auc: float  # out of bag
    kept: list[str]


def screen(z_scores: pd.DataFrame, off_spec: Flags, random_state: int) -> Screening:
    """A row per coil. A missing score counts as usual. The feature that reaches the cumulative share is kept."""
    table = z_scores.fillna(0.0)
    table = table.loc[:, table.std() > 0]
    correlation = table.corr()
    distinct: list[str] = []
    redundant = {}
    for name in table:
        closeness = correlation.loc[distinct, name].abs()
        if closeness.max() > REDUNDANT_CORRELATION:
            redundant[name] = closeness.idxmax()
        else:
            distinct.append(name)

    def fitted(trees: int, depth: int) -> tuple[float, RandomForestClassifier]:
        forest = RandomForestClassifier(trees, max_depth=depth, oob_score=True, random_state=random_state)
        forest.fit(table[distinct].to_numpy(), off_spec)
        return float(roc_auc_score(off_spec, forest.oob_decision_function_[:, 1])), forest

    roc_auc, best = max((fitted(trees, depth) for trees in TREE_COUNTS for depth in DEPTHS), key=lambda pair: pair[0])
    importance = pd.Series(best.feature_importances_, distinct).sort_values(ascending=False, kind="stable")
    kept = importance.index[importance.cumsum() - importance < CUMULATIVE_IMPORTANCE].tolist()
    return Screening(correlation, redundant, importance, best.n_estimators, best.max_depth, roc_auc, kept)
