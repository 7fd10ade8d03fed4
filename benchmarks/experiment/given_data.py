"""Two data sets of the user's, in place of a suite's two splits."""

from collections.abc import Sequence
from pathlib import Path

from millbench.benchmarks.runner.exported import Benchmark, suite_and_seed
from millbench.benchmarks.runner.preparation import check_data_options
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios.suite import Suite


def check_given_data(
    suite: Suite, mills: Sequence[str], sizes: Sequence[int], data: str | Path | None, held_out: str | Path | None
) -> None:
    if data is None and held_out is None:
        return
    if data is None or held_out is None:
        raise InputError("--data and --held-out go together: one data set to tune on, and another to report on.")
    if sizes:
        raise InputError("--data scores a finished data set, so --size cannot apply. Leave one out.")
    suite_and_seed(suite, None, "held-out", held_out)  # refuses an export of the other split
    for folder in (data, held_out):
        check_data_options(suite, mills, folder)
    if shared := _coil_ids(Path(data)) & _coil_ids(Path(held_out)):
        raise InputError(
            f"{held_out}: shares {len(shared):,} of its coils with {data}, such as {min(shared)}, "
            "so it is not held out. Keep each coil in one of the two, and give different coils different ids."
        )


def _coil_ids(folder: Path) -> set[str]:
    export = Benchmark.of(folder)
    folders = [folder / each.folder for each in export.data_sets] if export else [folder]
    return {coil for each in folders for coil in DataSet(each).coils.index}
