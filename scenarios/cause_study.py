"""The data behind the cause track: good coils, a ledger of past cases, and test coils, from separate campaigns.

The set-up model and the FDT control hide most temperature faults. So a fault is tried on its slab at several
severities, and is kept only where the measured FDT leaves its tolerance while the twin's stays inside.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import NonNegativeInt, model_validator

from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.line import Line
from millbench.records.views.fdt_symptoms import fdt_errors, is_off_spec
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.recording.assembling import Progress, write_data_set
from millbench.scenarios.recording.campaign_job import CampaignJob, Recording
from millbench.scenarios.scenario import Count, SamplePeriod
from millbench.scenarios.study import Study, check_coil_count, draw_place
from millbench.simulator.description import describe_coil, describe_line
from millbench.simulator.faults import Fault, fault_types
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key
from millbench.simulator.rolled import RolledCoil
from millbench.simulator.rolling import roll_coil
from millbench.simulator.samples import scans
from millbench.simulator.slab import Slab
from millbench.simulator.spec import MillSpec, RecordingKind, Section, Share
from millbench.simulator.state import MillState

OFF_SPEC_ROLES, CATALOGUE_ROLES = ("ledger", "test"), ("catalogue ledger", "catalogue test")
LEAST_SEVERITY = 0.5
# By fault, the greatest severity tried: where the part has failed outright, or where most bars would be lost.
TEMPERATURE_CAUSES = {
    "short_furnace_time": 1.5,
    "furnace_temperature_error": 6.0,
    "deep_skid_marks": 4.0,
    "cold_head": 5.0,
    "temperature_dip": 3.0,
    "bar_delayed": 5.0,
    "weak_descaler": 1.0,
    "spray_stuck_shut": 1.0,
    "spray_stuck_open": 1.0,
    "clogged_nozzles": 3.3,
    "low_water_pressure": 3.3,
    "wrong_thread_speed": 2.5,
    "zoom_lost": 1.0,
    "fdt_pyrometer_steamed": 1.5,
    "fet_pyrometer_scale": 2.0,
}
_SEVERITIES_TRIED = 4
_ONSET_SHARES = (0.2, 0.7)  # of the time that the bar is in the first stand
_CATALOGUE_COILS = 12  # a campaign, half of them faulty


class CauseStudy(Section):
    """``catalogue_ledger_campaigns`` and ``catalogue_test_campaigns`` make the second group, over every fault."""

    mills: tuple[str, ...] = ()  # in place of the suite's
    training_campaigns: Count
    ledger_coils: Count = 70
    test_campaigns: Count
    coils_per_campaign: Count = 4
    double_share: Share = 0.2
    sample_period_s: SamplePeriod = 0.2
    recording: RecordingKind | None = None  # the suite's, or without a suite the ideal one
    products: Count | None = None  # how many, from the top of the mill's list
    catalogue_ledger_campaigns: NonNegativeInt = 0
    catalogue_test_campaigns: NonNegativeInt = 0
    # These two change what methods are told, and no coil.
    ledger_shown: Count | None = None  # how many of a ledger's cases, from the first
    wrong_share: Share = 0.0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        catalogue = self.catalogue_ledger_campaigns, self.catalogue_test_campaigns
        if any(catalogue) and not all(catalogue):
            raise ValueError("give both catalogue_ledger_campaigns and catalogue_test_campaigns, or neither")
        coils = (self.training_campaigns + self.test_campaigns) * self.coils_per_campaign + self.ledger_coils
        check_coil_count(coils + _CATALOGUE_COILS * sum(catalogue))
        return self


def simulate_causes(
    study: CauseStudy,
    mill: MillSpec,
    out: str | Path,
    seed: int = 0,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> DataSet:
    """Roll the study on one mill. In the truth, a coil's role is train or one of the two groups' roles."""
    recording = Recording.of_study(study, mill)
    size = study.coils_per_campaign

    def campaigns(role: str, coils: int, size: int) -> list[CampaignJob]:
        return [
            CampaignJob(
                stream_key(seed, mill.name, "causes", role, index), index, role, [{}] * min(size, coils - first)
            )
            for index, first in enumerate(range(0, coils, size))
        ]

    (ledger, test), (any_ledger, any_test) = OFF_SPEC_ROLES, CATALOGUE_ROLES
    jobs = campaigns(ledger, study.ledger_coils, size) + campaigns(test, study.test_campaigns * size, size)
    plan = partial(_with_off_spec_coils, recording, study.double_share)
    jobs = list(map(plan, jobs) if executor is None else executor.map(plan, jobs))
    catalogue = campaigns(any_ledger, study.catalogue_ledger_campaigns * _CATALOGUE_COILS, _CATALOGUE_COILS)
    catalogue += campaigns(any_test, study.catalogue_test_campaigns * _CATALOGUE_COILS, _CATALOGUE_COILS)
    jobs += _with_any_faults(recording, catalogue, np.random.default_rng(stream_key(seed, mill.name, "any")))
    jobs += campaigns("train", study.training_campaigns * size, size)
    return write_data_set(recording, jobs, out, seed, executor, on_progress)


def _with_any_faults(recording: Recording, jobs: Sequence[CampaignJob], rng: np.random.Generator) -> list[CampaignJob]:
    """Whether or not a fault harms the coil."""
    every_fault = Study(
        training_campaigns=1, limit_campaigns=1, test_campaigns=1, coils_per_campaign=2, severities=(0.3, 1.0)
    )
    cases = every_fault.cases(rng)
    return [job.with_scattered_faults(recording, cases, rng) for job in jobs]


def _with_off_spec_coils(recording: Recording, double_share: float, job: CampaignJob) -> CampaignJob:
    """No fault outlasts its coil, so each coil starts from the state that the healthy one before it left."""
    mill, rng = prepared(recording.mill), np.random.default_rng(stream_key(job.key, "causes"))
    line, programme = describe_line(mill, (), recording.sample_period_s), job.programme(recording)
    state, faults = programme.start, []
    for index, slab in enumerate(programme.slabs):
        trial, twin = _Attempt(mill, line, state, slab, rng), roll_coil(mill, state, slab)
        chosen = [] if twin.cobble or trial.is_off_spec(twin) else trial.faults(1 + (rng.random() < double_share))
        faults.append(dict(enumerate(chosen, start=2 * index)))
        state = twin.next_state
    return replace(job, faults=faults)


@dataclass(frozen=True)
class _Attempt:
    """One slab, on which faults are tried."""

    mill: Mill
    line: Line
    state: MillState
    slab: Slab
    rng: np.random.Generator

    def faults(self, count: int) -> list[Fault]:
        """Each puts the coil off specification alone. A pair that does not do so together gives up its second."""
        found = map(self._off_spec_fault, self.rng.permutation(list(TEMPERATURE_CAUSES)).tolist())
        faults = list(islice(filter(None, found), count))
        if len(faults) > 1:
            both = roll_coil(self.mill, self.state, self.slab, faults)
            return faults if not both.cobble and self.is_off_spec(both) else faults[:1]
        return faults

    def is_off_spec(self, rolled: RolledCoil) -> bool:
        signals = rolled.signals(scans(self.line.sample_period_s))
        return is_off_spec(fdt_errors(self.line, Coil("", describe_coil(self.mill, self.slab, rolled), signals)))

    def _off_spec_fault(self, name: str) -> Fault | None:
        """Severities are drawn from a range that narrows: upwards past a hidden one, downwards past a cobble."""
        kind, rng = fault_types()[name], self.rng
        # Of the faults that can start within a bar but need not, half do.
        within_bar = kind.in_bar and kind.start_s != 0.0 and (kind.start_s is not None or rng.random() < 0.5)
        placed = partial(
            Fault,
            name=name,
            **draw_place(kind, self.mill.stand_count, rng),
            start_s=round(self.mill.rolling_s(self.slab) * rng.uniform(*_ONSET_SHARES), 1) if within_bar else None,
        )
        low, high = LEAST_SEVERITY, TEMPERATURE_CAUSES[name]
        for left in reversed(range(_SEVERITIES_TRIED)):
            # The last try is at the top, unless that is known to wreck the strip.
            at_top = not left and high == TEMPERATURE_CAUSES[name]
            fault = placed(severity=high if at_top else round(rng.uniform(low, high), 2))
            rolled = roll_coil(self.mill, self.state, self.slab, [fault])
            if rolled.cobble:
                high = fault.severity
            elif self.is_off_spec(rolled):
                return fault
            else:
                low = fault.severity
        return None
