"""The data behind the classify track: healthy coils, labelled ones and test coils, from separate campaigns."""

from concurrent.futures import Executor
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from millbench.records.data_set import DataSet
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.recording.assembling import Progress, write_data_set
from millbench.scenarios.recording.campaign_job import CampaignJob, Recording
from millbench.scenarios.scenario import Count, Numbers, SamplePeriod
from millbench.scenarios.study import Severities, check_coil_count, check_fault_names, in_rounds, placed
from millbench.simulator.faults import fault_types
from millbench.simulator.faults.catalogue import BUILT_IN
from millbench.simulator.noise import stream_key
from millbench.simulator.spec import MillSpec, RecordingKind, Section

LABELLED = "labelled"  # the role
_WITHIN_A_COIL = tuple(kind.name for kind in BUILT_IN if not kind.builds_up)
_EVERY_FIFTH = _WITHIN_A_COIL[4::5]
_SPARE_SHARE = 0.1  # of labelled coils, as a fault may change nothing: a valve that sticks shut may be shut anyway


class ClassifyStudy(Section):
    """Every labelled coil and every test coil has one fault. Those in ``unknown_faults`` are never labelled."""

    mills: tuple[str, ...] = ()  # in place of the suite's
    training_campaigns: Count
    test_campaigns: Count
    coils_per_campaign: Count
    shots: Numbers = (1, 5, 20)  # labelled coils of each known fault; a method is fitted for each number
    faults: Annotated[tuple[str, ...], Field(min_length=1)] = _WITHIN_A_COIL
    unknown_faults: tuple[str, ...] = _EVERY_FIFTH
    severities: Severities = (0.3, 0.6, 1.0)
    sample_period_s: SamplePeriod = 0.2
    recording: RecordingKind | None = None  # the suite's, or without a suite the ideal one
    products: Count | None = None  # how many, from the top of the mill's list

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_fault_names(names := (*self.faults, *self.unknown_faults))
        for name in names:
            if fault_types()[name].builds_up:
                raise ValueError(f"{name} needs several coils to show, and a case is one coil. Leave it out")
        if len(self.known_faults) < 2:
            raise ValueError("at least two of the faults must not be among the unknown_faults")
        check_coil_count(
            (self.training_campaigns + self.test_campaigns) * self.coils_per_campaign + self.labelled_coils
        )
        return self

    @property
    def known_faults(self) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(self.faults) if name not in self.unknown_faults)

    @property
    def labelled_coils(self) -> int:
        return len(self.known_faults) * round(max(self.shots) * (1 + _SPARE_SHARE))


def simulate_classify_study(
    study: ClassifyStudy,
    mill: MillSpec,
    out: str | Path,
    seed: int = 0,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> DataSet:
    """Roll the study on one mill. In the truth, a coil's role is train, labelled or test."""
    recording = Recording.of_study(study, mill)
    line, size, jobs = prepared(mill), study.coils_per_campaign, []
    for role, campaign_count, faults in (
        ("train", study.training_campaigns, ()),
        (LABELLED, ceil(study.labelled_coils / size), study.known_faults),
        ("test", study.test_campaigns, tuple(dict.fromkeys((*study.faults, *study.unknown_faults)))),
    ):
        rng = np.random.default_rng(stream_key(seed, mill.name, "classify faults", role))
        cases = in_rounds(faults, study.severities, rng)
        for index in range(campaign_count):
            job = CampaignJob(stream_key(seed, mill.name, "classify", role, index), index, role, [{}] * size)
            if faults:
                rolling_s = map(line.rolling_s, job.programme(recording).slabs)
                drawn = [placed(next(cases), each, line.stand_count, rng) for each in rolling_s]
                job = replace(job, faults=[{label: fault} for label, fault in enumerate(drawn)])
            jobs.append(job)
    return write_data_set(recording, jobs, out, seed, executor, on_progress)
