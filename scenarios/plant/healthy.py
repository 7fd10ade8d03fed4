"""The coils of a data set that are taken for healthy, in rolling order."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.roles import ROLES, roles_in_order

_Coil = TypeVar("_Coil", str, Coil)


def healthy_coils(data: DataSet) -> list[str]:
    """All but those that a label calls faulty. A plant without labels vouches for them all."""
    coils: list[str] = data.coils.index.tolist()
    if not data.has_truth:
        return coils
    faulty = truth.Truth(data.folder).coils["fault_count"].fillna(0) > 0
    return [coil for coil in coils if not faulty.get(coil, False)]


def roles_in_time(data: DataSet) -> dict[str, str]:
    """Of each healthy coil, with the campaigns in rolling order, as when a method goes live."""
    if not data.has_signals:
        raise InputError(f"{data.folder}: is a coil table without signals. Import the coils' time series too.")
    campaigns = data.coils.loc[healthy_coils(data), "campaign"]
    names = campaigns.unique().tolist()
    if len(names) < len(ROLES):
        raise InputError(
            f"{data.folder}: has healthy coils in {len(names)} campaigns, and training, limits and testing need "
            f"{len(ROLES)}. Add coils."
        )
    return dict(campaigns.map(roles_in_order(names)))


def evenly_spaced(coils: Sequence[_Coil], most: int) -> list[_Coil]:
    return [coils[index] for index in np.unique(np.linspace(0, len(coils) - 1, min(most, len(coils))).astype(int))]


def read_coils(data: DataSet, coils: Sequence[str]) -> Iterator[Coil]:
    """Those of a coil table come with empty signals."""
    if data.has_signals:
        yield from data.read(coils)
    else:
        yield from (Coil(coil, data.coils.loc[coil].to_dict(), pd.DataFrame()) for coil in coils)
