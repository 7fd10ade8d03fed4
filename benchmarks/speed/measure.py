"""Measuring the chosen parts, and keeping their figures with the versions and the hardware."""

import json
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
import psutil

from millbench.benchmarks.code_version import installation
from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.speed import commands, comparisons, functions, on_coils, scaling, starting
from millbench.benchmarks.speed.rows import Row, Step, Unmeasured
from millbench.records.errors import InputError, did_you_mean
from millbench.records.scratch import scratch_folder
from millbench.records.validation import as_list

Part = Callable[[Path], list[Step]]  # from a scratch folder
PARTS: dict[str, Part] = {
    "peers": lambda _: comparisons.steps(),
    "functions": lambda _: [*functions.steps(), on_coils.on_coils],
    "start": starting.steps,
    "commands": commands.steps,
    "quick": scaling.steps,
}
DEFAULT_PARTS = ("peers", "functions", "start")
_PEERS = ("gcastle", "simpy", "tslearn")  # beside those that millbench itself uses


def measure(
    parts: str | Sequence[str] = (),
    out: str | Path | None = None,
    on_progress: Callable[[str, int, int], None] | None = None,
    more_parts: Mapping[str, Part] | None = None,
) -> dict[str, list[Row]]:
    """The rows of each part; ``all`` stands for every part. ``out`` is a JSON file to write them to."""
    parts, known = as_list(parts), PARTS | dict(more_parts or {})
    for part in parts:
        if part not in (*known, "all"):
            raise InputError(f"There is no part {part!r}. {did_you_mean(part, [*known, 'all'])}")
    if out is not None:
        check_out_folder(Path(out).parent, [Path(out).name])  # before the minutes of measuring
    chosen = [part for part in known if part in (parts or DEFAULT_PARTS) or "all" in parts]
    found = {part: _rows_of(part, known[part], on_progress or (lambda *_: None)) for part in chosen}
    if out is not None:
        record = {
            "format": 1,
            "command": f"millbench speed {' '.join(chosen)}",
            "versions": _versions(),
            "hardware": _hardware(),
            "parts": {part: [asdict(row) | {"met": row.met} for row in rows] for part, rows in found.items()},
        }
        with staged_out_folder(Path(out).parent, [name := Path(out).name]) as staged:
            (staged / name).write_text(json.dumps(record, indent=1, default=np.generic.item) + "\n", encoding="utf-8")
    return found


def _rows_of(part: str, steps_in: Part, on_progress: Callable[[str, int, int], None]) -> list[Row]:
    rows: list[Row] = []
    with scratch_folder() as scratch:
        steps = steps_in(scratch)
        for done, step in enumerate(steps):
            on_progress(part, done, len(steps))
            try:
                rows += step()
            except Exception as error:  # other parts keep their figures, but later steps may need what it was to write
                return [*rows, Unmeasured(f"The rest of {part}", f"{type(error).__name__}: {error}", met=False)]
        on_progress(part, len(steps), len(steps))
    return rows


def _versions() -> dict[str, str]:
    versions = dict(installation())
    for peer in _PEERS:
        with suppress(PackageNotFoundError):
            versions[peer] = version(peer)
    return versions


def _hardware() -> dict[str, object]:
    from llvmlite.binding import get_host_cpu_name  # type: ignore[import-untyped]  # comes with numba

    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
    }
