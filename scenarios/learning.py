"""Other coils to learn from, for the same test coils: new ones, fewer, another mill's, or some with hidden faults."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import ceil
from pathlib import Path
from typing import Annotated, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from millbench.records import truth
from millbench.records.data_set import SIGNALS_FILE, TRUTH_FOLDER, DataSet, open_parquet
from millbench.records.digests import digest
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.validation import validated
from millbench.records.writing import CoilWriter, staged_data_set
from millbench.scenarios.mills import load_mill
from millbench.scenarios.recording.tables import TABLES
from millbench.scenarios.scenario import Count
from millbench.simulator.spec import MillSpec, Section

UNLABELLED = "unlabelled"  # a column of the truth's coils: methods are given this faulty coil as a healthy one
_SPARE_FACTOR = 3  # coils rolled for each faulty one that is wanted, as half of a test campaign is healthy
_TRUTH_COILS = f"{TRUTH_FOLDER}/{truth.COILS}"
_Table = TypeVar("_Table", bound=BaseModel)


class Learning(Section):
    """What methods learn from, where that is not what they are tested on. The test coils stay as they are."""

    training_campaigns: Count | None = None  # in place of each table's
    faulty_share: Annotated[float, Field(ge=0, le=0.5)] = 0.0  # of the coils that are given as healthy
    other_products: bool = False  # those of the mill's list that come after the tested ones
    mill: str | None = None  # a built-in name or a path

    def study(self, table: _Table) -> _Table:
        """With as few test campaigns as a table can have, since they are not used."""
        counts = {key: min(count, 1) for key, count in table if key.endswith("test_campaigns")}
        size = {"training_campaigns": self.training_campaigns} if self.training_campaigns else {}
        return validated(type(table), dict(table) | size, "learning.training_campaigns").model_copy(update=counts)

    def mill_for(self, tested: MillSpec, tested_products: int | None) -> MillSpec:
        mill = tested if self.mill is None else load_mill(self.mill)
        if not self.other_products:
            return mill
        used = list(tested.products)[:tested_products]
        if not (others := {name: each for name, each in mill.products.items() if name not in used}):
            raise InputError(
                f"learning.other_products: every product of {mill.name} is tested. Give the table fewer `products`."
            )
        return mill.model_copy(update={"products": others})


def is_test(role: object) -> bool:
    return str(role).endswith("test")


def coils_to_replace(learnt: DataSet, share: float) -> list[str]:
    """This share of the training and limit coils, by lot. None where methods are told of faults in those anyway."""
    coils = truth.Truth(learnt.folder).coils.query("role in ('train', 'limits')")
    return [] if coils["fault_count"].any() else sorted(coils.index, key=digest)[: round(share * len(coils))]


def study_of_faulty_coils(table: _Table, count: int) -> _Table:
    """Its test campaigns have at least this many."""
    counts = {key: min(value, 1) for key, value in table if key.endswith("_campaigns") and isinstance(value, int)}
    return table.model_copy(
        update=counts | {"test_campaigns": 2 + ceil(_SPARE_FACTOR * count / dict(table)["coils_per_campaign"])}
    )


def join_data_sets(tested: DataSet, learnt: DataSet, faulty: DataSet | None, share: float, out: Path) -> None:
    """The test coils of one data set and all other coils of another. Faulty coils of a third replace some."""
    line = _shared_line(tested.line, learnt.line)
    roles = [truth.Truth(each.folder).coils["role"] for each in (learnt, tested)]
    learning, testing = roles[0][~roles[0].map(is_test)], roles[1][roles[1].map(is_test)]
    stand_ins = {} if faulty is None else _stand_ins(learning[coils_to_replace(learnt, share)], faulty)
    # A faulty coil takes a healthy one's place in the order, which would otherwise give it away.
    order = pa.array([stand_ins.get(coil, coil) for coil in (*learning.index, *testing.index)])
    new_roles = {stand_in: learning[coil] for coil, stand_in in stand_ins.items()}
    with staged_data_set(out, line) as staged:
        for name in TABLES:
            read = partial(_rows, name, ["coil", "time_s", *line.channels] if name == SIGNALS_FILE else None)
            waiting = [] if faulty is None else list(read(faulty, list(new_roles)))
            with CoilWriter(staged / name) as writer:
                for source, coils in ((learnt, learning.index.difference(stand_ins)), (tested, testing.index)):
                    for rows in read(source, list(coils)):
                        rows, waiting = _merged(rows, waiting, order)
                        writer.extend(_relabelled(rows, new_roles) if name == _TRUTH_COILS else rows)
        scenario = Path(TRUTH_FOLDER, truth.SCENARIO)
        (staged / scenario).write_bytes((tested.folder / scenario).read_bytes())


def _shared_line(tested: Line, learnt: Line) -> Line:
    """With the channels that both mills record."""
    if learnt.stand_count != tested.stand_count:
        raise InputError(
            f"learning.mill: {learnt.name} has {learnt.stand_count} stands and {tested.name} has "
            f"{tested.stand_count}, so nothing that is learnt on one fits the other. Choose another mill."
        )
    gauges = tuple(name for name in tested.gauges if name in learnt.channels)
    return tested.with_only(learnt.channels, gauges=gauges, influence=learnt.influence | tested.influence)


def _stand_ins(replaced: pd.Series, faulty: DataSet) -> dict[str, str]:
    """For each of these coils with its role. No campaign gives coils to two roles."""
    known = truth.Truth(faulty.folder)
    active = known.faults.query("onset_s.notna() and not inherited")["coil"]
    left = faulty.coils.loc[(known.coils["role"] == "test") & known.coils.index.isin(active), "campaign"]
    stand_ins: dict[str, str] = {}
    for _, coils in replaced.groupby(replaced):
        if len(taken := left[: len(coils)]) < len(coils):
            raise InputError("learning.faulty_share: too few of the table's faults change a coil. Choose other faults.")
        stand_ins |= zip(coils.index, taken.index, strict=True)
        left = left[~left.isin(taken)]
    return stand_ins


def _rows(name: str, columns: list[str] | None, data: DataSet, ids: list[str]) -> Iterator[pa.Table]:
    """Of these coils, a row group at a time."""
    coils = pa.array(ids, pa.string())
    if (data.folder / name).exists():
        with open_parquet(data.folder / name) as file:
            for group in range(file.num_row_groups):
                if pc.any(wanted := pc.is_in(file.read_row_group(group, ["coil"])["coil"], coils)).as_py():
                    yield file.read_row_group(group, columns, use_threads=False).filter(wanted)


def _merged(rows: pa.Table, waiting: list[pa.Table], order: pa.Array) -> tuple[pa.Table, list[pa.Table]]:
    """The rows with those waiting ones whose turn has come, in order, and those that still wait."""
    if not any(map(len, waiting)):
        return rows, []
    last = pc.max(pc.index_in(rows["coil"], order))
    every = pa.concat_tables([rows, *waiting])
    places = pc.index_in(every["coil"], order)
    every, due = every.take(pc.sort_indices(places)), pc.sum(pc.less_equal(places, last)).as_py()
    return every[:due], [every[due:]]


def _relabelled(rows: pa.Table, roles: Mapping[str, str]) -> pa.Table:
    new = pd.Series(rows["coil"].to_pylist()).map(roles.get)
    role = pc.coalesce(pa.array(new, pa.string()), rows["role"])
    rows = rows.set_column(rows.schema.get_field_index("role"), "role", role)
    return rows.append_column(UNLABELLED, pa.array(new.notna()))
