"""The Tennessee Eastman files of the Braatz group, as a data set: each file is one coil and its own campaign."""

import hashlib
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from millbench.records import truth
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER, DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line, Stage
from millbench.records.writing import CoilWriter, staged_data_set

SAMPLE_PERIOD_S = 180.0
TRAINING_FILE, TRAINING_ROWS = "d00.dat", 500
TEST_ROWS, FIRST_FAULTY_ROW = 960, 161
LARGEST_FILE_BYTES = 5_000_000  # the originals have 0.8 MB
_NAME = re.compile(r"d(\d\d)(_te)?\.dat")
_MEASURED = [f"xmeas_{number}" for number in range(1, 42)]
_MANIPULATED = [f"xmv_{number}" for number in range(1, 12)]
COLUMNS = _MEASURED + _MANIPULATED
# XMEAS 23 to 41 are the composition analysers. Like a mill's gauges, they measure the product and read late.
_ANALYSERS = tuple(_MEASURED[22:])

LINE = Line(
    format=1,
    name="tennessee-eastman",
    origin="imported",
    sample_period_s=SAMPLE_PERIOD_S,
    units=dict.fromkeys(COLUMNS, ""),
    stages=(Stage(name="process", channels=(*_MEASURED[:22], *_MANIPULATED)), Stage(name="exit", channels=_ANALYSERS)),
    quality_channel="xmeas_35",
    gauges=_ANALYSERS,
)


def holds_tennessee_eastman(paths: Sequence[str | Path]) -> bool:
    """Whether any of these files, or of those in these folders, has one of the Braatz group's names."""
    files = (path for given in map(Path, paths) for path in (given.iterdir() if given.is_dir() else [given]))
    return any(_NAME.fullmatch(path.name.lower()) for path in files)


def import_tennessee_eastman(paths: Sequence[str | Path], out: str | Path) -> DataSet:
    """Reads ``d00.dat`` and any of ``d00_te.dat``, ``d01_te.dat`` and so on, or the folder that holds them.

    The faulty training files, ``d01.dat`` and so on, are passed over: methods learn from healthy data.
    """
    files = _files(paths)
    coils, labels, faults = [], [], []
    with staged_data_set(out, LINE) as folder, CoilWriter(folder / SIGNALS_FILE) as writer:
        runs = {_coil_id(name): (name, path) for name, path in files.items()}
        for coil, (name, path) in sorted(runs.items()):
            values = _read(path, TRAINING_ROWS if name == TRAINING_FILE else TEST_ROWS)
            time_s = np.arange(len(values)) * SAMPLE_PERIOD_S
            writer.add(coil, pa.table([time_s, *values.T], ["time_s", *COLUMNS]))
            fault = int(name[1:3])
            coils.append({"coil": coil, "campaign": coil})
            labels.append(
                {"coil": coil, "role": "train" if name == TRAINING_FILE else "test", "fault_count": min(fault, 1)}
            )
            if fault:
                active_s = [time_s[FIRST_FAULTY_ROW - 1], time_s[-1]]
                faults.append(
                    {
                        "coil": coil,
                        "fault": f"idv_{fault:02}",
                        "onset_s": active_s[0],
                        "active_s": [active_s],
                        "inherited": False,
                    }
                )
        pq.write_table(pa.Table.from_pylist(coils), folder / COILS_FILE)
        pq.write_table(pa.Table.from_pylist(labels, truth.COILS_SCHEMA), folder / TRUTH_FOLDER / truth.COILS)
        pq.write_table(pa.Table.from_pylist(faults, truth.FAULTS_SCHEMA), folder / TRUTH_FOLDER / truth.FAULTS)
    return DataSet(out)


def _coil_id(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:10]


def _files(paths: Sequence[str | Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for given in map(Path, paths):
        if not given.exists():
            raise InputError(f"{given}: there is no such file or folder.")
        known = [
            path for path in (given.iterdir() if given.is_dir() else [given]) if _NAME.fullmatch(path.name.lower())
        ]
        if not known:
            raise InputError(
                f"{given}: {'holds no' if given.is_dir() else 'is not a'} Tennessee Eastman file, so it cannot be "
                "imported with them. Give d00.dat, d00_te.dat, d01_te.dat and so on, or their folder."
            )
        for path in known:
            name = path.name.lower()
            if (name == TRAINING_FILE or "_te" in name) and not files.setdefault(name, path).samefile(path):
                raise InputError(f"{path}: has the same name as {files[name]}. Give only one of them.")
    if TRAINING_FILE not in files:
        raise InputError(f"{TRAINING_FILE}: is not among the files. Add it: methods train on it.")
    return files


def _read(path: Path, rows: int) -> NDArray[np.float64]:
    remedy = f"It should hold {rows} samples of {len(COLUMNS)} numbers, parted by spaces. Copy the original again."
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise ValueError(f"is larger than {LARGEST_FILE_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about an empty file, which the shape refuses
            values = np.loadtxt(path, encoding="utf-8-sig", ndmin=2)
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not plain text in UTF-8. {remedy}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {str(error).partition(';')[0].rstrip('.')}. {remedy}") from None
    if not np.isfinite(values).all():
        raise InputError(f"{path}: row {np.argwhere(~np.isfinite(values))[0, 0] + 1} has a missing value. {remedy}")
    if values.shape not in ((rows, len(COLUMNS)), (len(COLUMNS), rows)):
        raise InputError(f"{path}: has {len(values)} rows of {values.shape[1]} numbers. {remedy}")
    return values if len(values) == rows else values.T  # d00.dat comes with a row for each variable
