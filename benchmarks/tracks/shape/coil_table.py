"""A plain table of coils with a label column, as the predict track meets it: each coil is one segment."""

import numpy as np
import pandas as pd

from millbench.benchmarks.tracks.shape.tables import ShapeTables, dealt_roles, tables_by_role
from millbench.benchmarks.tracks.shown_coils import HIDDEN_FACTS
from millbench.records.channels import EXIT_GAUGES
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.truth import Truth

MOST_LEVELS = 30  # a text column with more is an id or a remark
_ADDED_COLUMNS = ("coil", "campaign", "defective", "role")
# A defect is judged from these. In a table of coils, thickness_mm is the order's.
_MEASURED_QUALITY = [name for name in EXIT_GAUGES if name != "thickness_mm"]


def coil_tables(data: DataSet, seed: int) -> ShapeTables:
    """Features are the columns of numbers, and a 0 or 1 for each value of a text column such as the grade.

    Which values count, and the median that fills an empty cell, come from the training coils alone.
    """
    labels = Truth(data.folder).coils.get("defective", pd.Series()).dropna().astype(bool)
    if labels.nunique() < 2:
        raise InputError(
            f"{data.folder}: is a table of coils without signals, so it needs a label column with both sound and "
            "defective coils. Map that column as label, and import again."
        )
    facts, rng = data.coils.loc[labels.index], np.random.default_rng(seed)
    table = pd.DataFrame(
        {"coil": labels.index, "campaign": facts["campaign"].to_numpy(), "defective": labels.to_numpy()}
    )
    table["role"] = dealt_roles(data, table, rng)
    facts = facts.drop(columns=[*HIDDEN_FACTS, *_ADDED_COLUMNS, *_MEASURED_QUALITY], errors="ignore").reset_index(
        drop=True
    )
    training = table["role"] == "train"

    numbers = facts.select_dtypes(["number", "bool"]).astype(float).replace([np.inf, -np.inf], np.nan)
    numbers = numbers.loc[:, numbers[training].nunique() > 1]
    levels = {
        f"{name} is {level}": (values == level).astype(float)
        for name, values in facts.select_dtypes(["object", "string"]).items()
        if 1 < values[training].nunique() <= MOST_LEVELS
        for level in sorted(values[training].dropna().unique())
    }
    features = pd.concat([numbers.fillna(numbers[training].median()), pd.DataFrame(levels)], axis="columns")
    if features.empty:
        raise InputError(f"{data.folder}: has no column that varies among its training coils. Add some.")
    return tables_by_role(data, pd.concat([table, features], axis="columns"), features.columns.tolist(), rng)
