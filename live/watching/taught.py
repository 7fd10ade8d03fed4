"""The reference, with what people have taught since: the cases that they entered, and the good coils that they kept."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from shutil import copyfile

import pandas as pd

from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.data_set import LINE_FILE, TRUTH_FOLDER, DataSet

Taught = Mapping[str, tuple[str, ...]]  # each coil's causes; a good coil has none


class TaughtReference(DataSet):
    """Its small tables are written to ``folder``, and the recordings stay where they are.

    A stored coil brings only its entry, never the simulator's truth. It replaces a reference coil of the same id.
    The reference's test coils are left out, as a replay goes on to diagnose them.
    """

    def __init__(self, folder: Path, reference: DataSet, store: Path, taught: Taught) -> None:
        labels, faults = _truth_of(reference)
        left_out = {*taught, *labels.loc[labels["role"] == "test", "coil"]}
        self._members = [(reference, [coil for coil in reference.coils.index if coil not in left_out])]
        if taught:
            stored = DataSet(store)
            self._members.append((stored, [coil for coil in stored.coils.index if coil in taught]))
        counts = [{"coil": coil, "fault_count": len(causes)} for coil, causes in taught.items()]
        cases = [{"coil": coil, "fault": cause} for coil, causes in taught.items() for cause in causes]
        (folder / TRUTH_FOLDER).mkdir(parents=True)
        for name, rows, added in ((truth.COILS, labels, counts), (truth.FAULTS, faults, cases)):
            joined = pd.concat([rows[~rows["coil"].isin(left_out)], pd.DataFrame(added)], ignore_index=True)
            joined.to_parquet(folder / TRUTH_FOLDER / name)
        copyfile(reference.folder / LINE_FILE, folder / LINE_FILE)
        super().__init__(folder)
        self.coils = pd.concat([data.coils.loc[coils] for data, coils in self._members])

    def read(self, coil_ids: Iterable[str] | None = None) -> Iterator[Coil]:
        wanted = set(self.coils.index if coil_ids is None else coil_ids)
        for data, coils in self._members:
            if own := [coil for coil in coils if coil in wanted]:
                yield from data.read(own)


def _truth_of(data: DataSet) -> tuple[pd.DataFrame, pd.DataFrame]:
    labels, faults = (
        pd.read_parquet(path)
        if (path := data.folder / TRUTH_FOLDER / name).exists()
        else schema.empty_table().to_pandas()
        for name, schema in ((truth.COILS, truth.COILS_SCHEMA), (truth.FAULTS, truth.FAULTS_SCHEMA))
    )
    return labels, faults
