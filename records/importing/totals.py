"""The rows of a table that are no coil's: totals, means and remarks. Their ids and their cells give them away."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from millbench.records.errors import InputError
from millbench.records.importing.names import folded
from millbench.records.importing.suspects import listed

_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|min|max|合计|总计|平均值?|#.*", re.I
)
_LAST_ROWS = 10


def wordy(ids: pd.Series) -> pd.Series:
    """Ids that are words or phrases, where most coils' are codes. Totals at the end may be as many as the coils."""
    ids = ids.fillna("")
    traits = (ids.str.fullmatch(r"\D{2,}"), ids.str.contains(r"[\s:(=]"), ids.str.contains(r"[^\W\d]{5}|[^\x00-\x7f]"))
    odd = [trait & (trait.mean() < (0.5 if trait.iloc[0] else 0.75)) for trait in traits if len(ids)]
    return pd.Series(np.any(odd, axis=0) if odd else False, ids.index, bool) & (ids != "")


def totals(rows: pd.DataFrame, skip: Sequence[str] | None, place_of: Callable[[int], str]) -> pd.Series:
    """``skip`` lists them, if the mapping does. An odd id in a row that is otherwise a coil's needs the user's word."""
    first = "coil" if "coil" in rows else rows.columns[0]
    ids = rows[first] if rows[first].dtype == "object" else pd.Series("", rows.index)
    known = ids.str.fullmatch(_SUMMARY, na=False).astype(bool)
    if skip is not None:
        return known | ids.map(folded, na_action="ignore").isin(set(map(folded, skip)))
    odd = wordy(ids) & ~known
    plain = rows[~odd & ~known].drop(columns=first if "coil" in rows or rows[first].dtype == "object" else [])
    words, numbers = plain.select_dtypes("object"), plain.select_dtypes("number")
    always_given = words.columns[words.notna().all()]
    found = odd & rows[always_given].isna().all(axis=1) & (len(always_given) > 0)
    found |= odd & rows[plain.columns].isna().all(axis=1)
    # A row without an id of its own can only be told by its sums.
    for at in np.flatnonzero(odd & ~found) if "coil" in rows else range(len(rows))[-_LAST_ROWS:]:
        above = numbers[numbers.index < at] if "coil" not in rows else numbers
        found.iloc[at] |= _sums_up(
            rows.iloc[at][numbers.columns].astype(float), above[~found[above.index]], odd.iloc[at]
        )
    if "coil" in rows and (unclear := odd & ~found).any():
        raise InputError(
            f"{place_of(int(unclear.argmax()))}: {listed(ids[unclear].unique())} may be no coil's id, but a total or a "
            f'remark. In the mapping, list those that are for this source, such as skip = ["{ids[unclear].iloc[0]}"], '
            "or set skip = [] if all are coils."
        )
    return known | found


def _sums_up(row: pd.Series, others: pd.DataFrame, is_odd: bool) -> bool:
    given = row.dropna()
    if len(given) < 2 - is_odd or len(others) < 3 - is_odd:
        return False
    is_sum, is_mean = (np.isclose(given, each[given.index], rtol=2e-3) for each in (others.sum(), others.mean()))
    return bool((is_sum | is_mean).all() and (is_odd or (is_sum & ~is_mean).sum() >= 2))
