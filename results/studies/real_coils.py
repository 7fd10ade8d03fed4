"""`diagnose` on a real coil, fitted on the line's other coil and on a mill that is calibrated to that one.

python results/studies/real_coils.py FOLDER

FOLDER has the subfolders 1580 and 2250, laid out as examples/real-coils expects. Each fault is simulated at severity 1,
and its response is added to the coil's recording.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import pandas as pd

import millbench
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.calibration import calibrate
from millbench.scenarios.plant.mill_file import mill_file_text
from millbench.scenarios.plant.responses import add_fault, quiet_mill
from millbench.scenarios.plant.summaries import summarised
from millbench.simulator.faults import Fault, fault_types

MAPPINGS = Path(__file__).parents[2] / "examples" / "real-coils"
ONSET_S, STAND = 30.0, 4


def calibrated(source: Path, coil: str, scratch: Path) -> tuple[DataSet, Path]:
    """A data set of this coil alone, and the mill that is calibrated to it."""
    (files := scratch / f"{coil}-files").mkdir()
    for path in source.glob(f"{coil}_*.csv"):
        shutil.copyfile(path, files / path.name)
    pd.read_csv(source / "coils.csv").query("coil == @coil").to_csv(files / "coils.csv", index=False)
    millbench.import_exports([files], scratch / coil, mapping=MAPPINGS / f"{source.name}.toml")
    (mill := scratch / f"{coil}.toml").write_text(mill_file_text(calibrate(scratch / coil).mill))
    return DataSet(scratch / coil), mill


def with_faults(data: DataSet, mill: Path, names: list[str]) -> Iterator[tuple[str, Coil]]:
    """Those that show in the recorded channels."""
    (coil,), quiet = data.read(), quiet_mill(load_mill(mill))
    for name in names:
        kind = fault_types()[name]
        start_s = ONSET_S if kind.in_bar and kind.start_s is None else None
        fault = Fault(name=name, stand=None if kind.site == "line" else STAND, start_s=start_s)
        if (added := add_fault(quiet, data.line, coil, summarised(data.line, [coil]), fault, 1)) and added.active_s:
            yield name, added.coil


def main(folder: Path, scratch: Path) -> None:
    found, names = {}, [name for name, kind in fault_types().items() if not kind.builds_up]
    for source in (folder / "1580", folder / "2250"):
        coils = {coil: calibrated(source, coil, scratch) for coil in pd.read_csv(source / "coils.csv")["coil"]}
        for fitted, tested in permutations(coils, 2):
            (reference, mill), (data, own_mill) = coils[fitted], coils[tested]
            diagnose = millbench.Diagnoser(reference, mill=mill).diagnose
            cases = [("none", data.coil(tested)), *with_faults(data, own_mill, names)]
            found[f"{tested} from {fitted}"] = {name: diagnose(coil).summary.channel or "-" for name, coil in cases}
    table = pd.DataFrame(found)
    print("The channel of the alarm", table.fillna("").to_string(), sep="\n")
    print("\nAlarms, of the faults added", (table.drop("none").fillna("-") != "-").sum(), table.count() - 1, sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
