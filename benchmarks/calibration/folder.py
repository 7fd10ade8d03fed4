"""Calibrating a mill, and writing its file and its report into a folder."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from threadpoolctl import threadpool_limits

from millbench.benchmarks.calibration.findings import Calibrated, error_sizes
from millbench.benchmarks.calibration.report import report_blocks
from millbench.benchmarks.output.blocks import page
from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.records.errors import InputError
from millbench.scenarios.plant.calibration import calibrate
from millbench.scenarios.plant.mill_file import mill_file_text
from millbench.scenarios.plant.verdict import FDT_LIMIT_K, FORCE_LIMIT_PCT

FILES = ("mill.toml", "calibration.html", "calibration.json")


def calibrate_to_folder(
    data: str | Path,
    out: str | Path,
    start: str | Path | None = None,
    name: str = "plant",
    check: str | Path | None = None,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Calibrated:
    """Writes ``FILES`` into the folder ``out``. ``check`` is a second data set, which is only predicted."""
    if (out := Path(out)).suffix == ".toml":
        raise InputError(f"{out}: --out names a folder, which will hold {FILES[0]} and its report. Leave out .toml.")
    check_out_folder(out, FILES)
    with threadpool_limits(1):
        found = calibrate(data, start, name, seed, on_progress, check)
    done = Calibrated(found)
    errors = {"start": found.start_errors, "held_out": found.held_out_errors, "check": done.check_errors}
    content = {
        "format": 1,
        "verdict": found.verdict.model_dump() | {"force_limit_pct": FORCE_LIMIT_PCT, "fdt_limit_k": FDT_LIMIT_K},
        "seed": seed,
        "start": found.start,
        "errors": {
            key: json.loads(error_sizes(each).to_json(orient="index"))
            for key, each in errors.items()
            if each is not None
        },
        "constants": list(map(asdict, found.constants)),
        "noise": list(map(asdict, found.noise)),
        "realism": found.realism and asdict(found.realism),
        "planned": found.planned,
        "assumed": found.assumed,
        "left_out": found.left_out,
        "refused_products": found.refused_products,
    }
    with staged_out_folder(out, FILES) as staged:
        (staged / FILES[0]).write_text(mill_file_text(found.mill), encoding="utf-8")
        (staged / FILES[1]).write_bytes(page(f"Calibration of {found.mill.name}", report_blocks(done)))
        (staged / FILES[2]).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
    return done
