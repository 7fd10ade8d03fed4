"""The order in which a reader wants to see a method's faulty coils."""

import pandas as pd

from millbench.benchmarks.scoring.metric import Metric

MISSED_FROM = 0.5  # of a fraction; a figure with a unit misses no coil


def worst_first(cases: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """With a column ``missed``. Any method misses a fault that is hidden in noise, so among the missed coils those
    that were harmed come first, then the worst figures, then the most severe.
    """
    loss = 1 - cases[metric.name] if metric.higher_is_better else cases[metric.name]
    harmed = cases["harmful"].astype("boolean").fillna(False)
    keyed = cases.assign(missed=(loss >= MISSED_FROM) & metric.is_fraction, harmed=harmed, loss=loss)
    return keyed.sort_values(["missed", "harmed", "loss", "severity", "coil"], ascending=False, kind="stable")
