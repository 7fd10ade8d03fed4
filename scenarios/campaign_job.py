"""Rolling one campaign and writing down its coils. Campaigns share nothing, so each can run in its own process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from millbench.records import truth
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER
from millbench.records.writing import CoilWriter
from millbench.scenarios.rerolling import saved_start
from millbench.scenarios.study import Case, scatter_faults
from millbench.simulator.campaign import Programme, plan_campaign
from millbench.simulator.description import describe_coil
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key
from millbench.simulator.quality import body_in_tolerance
from millbench.simulator.rolled import STRIP_POSITIONS, RolledCoil, scan_times_s
from millbench.simulator.samples import SCAN_S
from millbench.simulator.slab import Slab
from millbench.simulator.spec import MillSpec
from millbench.simulator.twins import CoilFaults, LabelledCoil, roll_campaign

# Every table of a simulated data set, by its path within the folder.
TABLES = (
    SIGNALS_FILE,
    COILS_FILE,
    *(f"{TRUTH_FOLDER}/{name}" for name in (truth.COILS, truth.FAULTS, truth.QUALITY, truth.TWINS, truth.STARTS)),
)
_ROWS_PER_BATCH = 64


@dataclass(frozen=True)
class Recording:
    """What all campaigns of a data set share."""

    mill: MillSpec
    products: tuple[str, ...]
    sample_period_s: float
    keep_twins: bool

    @classmethod
    def of_study(cls, mill: MillSpec, product_count: int | None, sample_period_s: float) -> Self:
        """With this many products from the top of the mill's list, or all."""
        products = rollable(prepared(mill), list(mill.products)[:product_count])
        return cls(mill, products, sample_period_s, keep_twins=False)


@dataclass(frozen=True)
class CampaignJob:
    key: int
    index: int  # among the campaigns of its role, which go through the products in turn
    role: str | None
    faults: Sequence[CoilFaults]  # by coil

    def programme(self, mill: Mill, products: Sequence[str]) -> Programme:
        lot_count = ceil(len(self.faults) / mill.spec.production.lot_coils)
        return plan_campaign(mill, products, len(self.faults), self.key, first_lot=self.index * lot_count)

    def with_scattered_faults(self, recording: Recording, cases: Iterator[Case], rng: np.random.Generator) -> Self:
        """The same campaign, with the next cases on about half of its coils."""
        mill = prepared(recording.mill)
        rolling_s = [slab_rolling_s(mill, slab) for slab in self.programme(mill, recording.products).slabs]
        return replace(self, faults=scatter_faults(cases, rolling_s, mill.stand_count, rng))


def rollable(mill: Mill, products: Sequence[str]) -> tuple[str, ...]:
    """Refuses an impossible product before anything is rolled."""
    return tuple(mill.nominal(name).product.name for name in products)


def slab_rolling_s(mill: Mill, slab: Slab) -> float:
    return mill.nominal(slab.product).rolling_s(slab.volume)


def prepared(mill: MillSpec) -> Mill:
    """One for each process, so that planning and every campaign share each product's nominal schedule."""
    return _prepared(mill.model_dump_json())


@lru_cache(maxsize=4)
def _prepared(mill_json: str) -> Mill:
    return Mill(MillSpec.model_validate_json(mill_json))


def opaque_id(*names: object) -> str:
    return f"{stream_key('id', *names):016x}"


def record_campaign(
    recording: Recording, job: CampaignJob, folder: Path, on_coil: Callable[[], None] | None = None
) -> None:
    """Write this campaign's part of each of ``TABLES`` into ``folder``. A table with no rows gets no file."""
    mill, every_nth_scan = prepared(recording.mill), round(recording.sample_period_s / SCAN_S)
    (folder / TRUTH_FOLDER).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        signals, facts, coils, faults, quality, twins, starts = (
            stack.enter_context(CoilWriter(folder / name)) for name in TABLES
        )
        small_tables = ((facts, None), (coils, truth.COILS_SCHEMA), (faults, truth.FAULTS_SCHEMA), (starts, None))
        waiting: tuple[list[dict[str, Any]], ...] = ([], [], [], [])
        for index, coil in enumerate(roll_campaign(mill, job.programme(mill, recording.products), job.faults)):
            coil_id = opaque_id(mill.spec.name, job.key, index)
            signals.add(coil_id, _signal_rows(coil.rolled, every_nth_scan))
            quality.add(coil_id, _quality_rows(coil))
            if coil.labels and recording.keep_twins:
                twins.add(coil_id, _signal_rows(coil.twin, every_nth_scan))
            new_rows = (
                [{"campaign": opaque_id(mill.spec.name, job.key)} | describe_coil(mill, coil.slab, coil.rolled)],
                [_coil_truth(coil, job.role)],
                _fault_truths(coil, mill.stand_count),
                [{"start": saved_start(coil)}],
            )
            for (writer, schema), rows, new in zip(small_tables, waiting, new_rows, strict=True):
                rows += [{"coil": coil_id} | row for row in new]
                if rows and (len(rows) >= _ROWS_PER_BATCH or index == len(job.faults) - 1):
                    writer.extend(pa.Table.from_pylist(rows, schema))
                    rows.clear()
            if on_coil is not None:
                on_coil()


def _signal_rows(coil: RolledCoil, every_nth_scan: int) -> pa.Table:
    by_channel = np.ascontiguousarray(coil.readings[::every_nth_scan].T)
    # Slices of one array cost far less than an array for each channel.
    flat, length = pa.array(by_channel.ravel()), by_channel.shape[1]
    channels = [flat.slice(index * length, length) for index in range(len(by_channel))]
    times_s = pa.array(scan_times_s(np.arange(length) * every_nth_scan))
    return pa.Table.from_arrays([times_s, *channels], schema=_signal_schema(coil.channels))


@lru_cache(maxsize=4)
def _signal_schema(channels: tuple[str, ...]) -> pa.Schema:
    return pa.schema([("time_s", pa.float64()), *((channel, pa.float32()) for channel in channels)])


def _quality_rows(coil: LabelledCoil) -> pa.Table:
    columns = {"position_m": STRIP_POSITIONS * coil.rolled.volume / coil.rolled.product.thickness_mm}
    columns |= coil.rolled.quality | {f"twin_{name}": values for name, values in coil.twin.quality.items()}
    return pa.table({name: values.astype(np.float32) for name, values in columns.items()})


def _by_quality(suffix: str, values: np.ndarray) -> dict[str, float]:
    return {f"{quality}_{suffix}": value for quality, value in zip(truth.QUALITIES, values.tolist(), strict=True)}


def _coil_truth(coil: LabelledCoil, role: str | None) -> dict[str, Any]:
    return {
        "role": role,
        "fault_count": len(coil.labels),
        "harmed": coil.harmed,
        "harmed_s": coil.harmed_s,
        "cobble": coil.rolled.cobble,
        **_by_quality("in_tolerance", body_in_tolerance(coil.errors)),
        **_by_quality("harm", coil.harm),
    }


def _fault_truths(coil: LabelledCoil, stand_count: int) -> list[dict[str, Any]]:
    return [
        {
            "fault": label.fault.name,
            "stand": label.fault.stand_on(stand_count),
            "severity": label.fault.severity,
            "reverse": label.fault.reverse,
            "shape": label.fault.shape or label.fault.time_shape,
            "onset_s": label.active_s[0][0] if label.active_s else None,
            "active_s": label.active_s,
            "channels": label.fault.entry_channels(stand_count),
            "inherited": label.fault.severity == 0.0,
            **_by_quality("share", label.shares),
        }
        for label in coil.labels
    ]
