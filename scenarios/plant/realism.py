"""How easily a classifier tells a calibrated mill's coils from the plant's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

_FOLDS = 5
_LEAST_PAIRS = 2 * _FOLDS
_TELLING_FEATURES = 5


@dataclass(frozen=True)
class Giveaway:
    feature: str
    real: float  # medians
    simulated: float
    roc_auc: float  # of this feature alone


@dataclass(frozen=True)
class Realism:
    roc_auc: float  # 0.5 if the two cannot be told apart, and 1 if they always can
    low: float
    high: float
    pairs: int
    giveaways: list[Giveaway]


def realism(real: pd.DataFrame, simulated: pd.DataFrame, seed: int) -> Realism | None:
    """A random forest on coil summaries, tested on runs of consecutive coils that it did not learn from.

    Each real coil and its look-alike lie in one fold. The interval is a t interval over the folds. None for few coils.
    """
    if len(simulated) < _LEAST_PAIRS:
        return None
    shared = [name for name in real.select_dtypes("number") if name in simulated]
    # Orders are copied, and the measured levels are what the model must get right.
    features = [name for name in shared if name.startswith(("f", "isc", "rdt", "thickness", "crown_um", "wedge"))]
    both = pd.concat([real.loc[simulated.index, features], simulated[features]]).dropna(axis="columns")
    values, is_real = both.to_numpy(), np.repeat([True, False], len(simulated))
    folds = np.tile(np.arange(len(simulated)) * _FOLDS // len(simulated), 2)
    areas = []
    for held in (folds == fold for fold in range(_FOLDS)):
        forest = RandomForestClassifier(60, min_samples_leaf=2, random_state=seed % 2**32)
        forest.fit(values[~held], is_real[~held])
        areas.append(roc_auc_score(is_real[held], forest.predict_proba(values[held])[:, 1]))
    area, reach = float(np.mean(areas)), float(student.ppf(0.975, _FOLDS - 1) * np.std(areas, ddof=1) / np.sqrt(_FOLDS))

    ranks = both.rank()[is_real].mean()
    alone = 0.5 + ((ranks - (len(simulated) + 1) / 2) / len(simulated) - 0.5).abs()
    giveaways = [
        Giveaway(str(name), float(both[name][is_real].median()), float(both[name][~is_real].median()), float(each))
        for name, each in alone.nlargest(_TELLING_FEATURES).items()
    ]
    return Realism(area, max(area - reach, 0.0), min(area + reach, 1.0), len(simulated), giveaways)
