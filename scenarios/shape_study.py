"""The data behind the strip shape tracks: faults in campaigns of every role, as these methods learn from defects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.roles import ROLES
from millbench.records.views.shape import SEGMENTS
from millbench.scenarios.cause_study import TEMPERATURE_CAUSES
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.recording.assembling import Progress, write_data_set
from millbench.scenarios.recording.campaign_job import CampaignJob, Recording
from millbench.scenarios.scenario import SamplePeriod
from millbench.scenarios.study import Case, Severities, Study
from millbench.simulator.faults import fault_types
from millbench.simulator.labelling.twins import CoilFaults
from millbench.simulator.noise import stream_key
from millbench.simulator.setup.coil_setup import exits_at_load
from millbench.simulator.slab import SetPoints
from millbench.simulator.spec import MillSpec

# They change the profile of the loaded roll gap: through the rolls and their jacks, or the force that bends them.
SHAPE_FAULTS = (
    "bending_error",
    "wrong_roll_crown",
    "weak_roll_cooling",
    "load_cell_drift",
    "lubricant_lost",
    "wrong_grade",
)
# Each is a set of campaigns to train, to validate and to test on.
RANDOMISED_ROLES = ("randomised train", "randomised limits", "randomised test")
FDT_ROLES = ("fdt train", "fdt limits", "fdt test")
FOLLOW_UP_ROLE = "follow-up test"  # production coils, to test what was learnt on randomised ones
SHAPE_ROLES = (*ROLES, *RANDOMISED_ROLES, FOLLOW_UP_ROLE, *FDT_ROLES)
# Each shows first in a feature. They come this often in a round, so that no one feature is the cause of most cases:
# a spray enters at the stand after it, but every fault of the bar enters through the first stand's temperature.
FDT_FAULTS = {
    "spray_stuck_open": 7,
    "wrong_thread_speed": 2,
    "furnace_temperature_error": 1,
    "temperature_dip": 1,
    "bar_delayed": 1,
}
# The most that a trial moves a set-point, either way.
_SHAPE_TRIAL_SHARE = 0.2  # of the range of bending or shift
_LOAD_TRIAL_SHARE = 0.1  # of a stand's load, and of the speed

_Campaigns = Annotated[int, Field(ge=0)]


class ShapeStudy(Study):
    """Half of the coils of every campaign have one fault. The campaigns for limits serve to validate predictors."""

    faults: Annotated[tuple[str, ...], Field(min_length=1)] = SHAPE_FAULTS
    severities: Severities = (0.5, 1.0, 2.0, 3.0)
    sample_period_s: SamplePeriod = 0.2
    segments: Annotated[int, Field(ge=1, le=200)] = SEGMENTS  # per coil
    # Exit flatness answers mostly to the last stand. With faults spread evenly, too few segments would be defective.
    last_stand_share: Annotated[float, Field(ge=0, le=1)] = 0.5  # of faults moved there; the rest fall anywhere
    mills: tuple[str, ...] = ()  # in place of the suite's
    graph_tables: Annotated[int, Field(ge=1, le=50)] = 5  # from different campaigns; each is searched once
    graph_rows: Annotated[int, Field(ge=100)] = 3843  # at most, in each
    graph_groups: tuple[Literal["randomised", "ideal", "placebo"], ...] = ()  # as many tables again, of each kind
    explained_segments: Annotated[int, Field(ge=1, le=200)] = 6  # at most, of each coil that a fault made defective
    oracle_rolls: Annotated[int, Field(ge=1, le=10_000)] = 240  # at most, in the search for each coil's best advice
    explained_models: tuple[str, ...] = ()  # of AutoGluon, whose ensemble is then explained in place of one LightGBM
    # More campaigns to train on, each kind with a quarter as many to validate on.
    randomised_campaigns: _Campaigns = 0  # with every set-point moved by lot
    randomised_test_campaigns: _Campaigns = 0  # the same, without faults
    follow_up_test_campaigns: _Campaigns = 0
    fdt_campaigns: _Campaigns = 0  # with FDT_FAULTS
    fdt_test_campaigns: _Campaigns = 0

    @model_validator(mode="after")
    def _learns_before_it_tests(self) -> Self:
        for learnt, tested in (
            ("randomised_campaigns", "randomised_test_campaigns"),
            ("randomised_campaigns", "follow_up_test_campaigns"),
            ("fdt_campaigns", "fdt_test_campaigns"),
        ):
            if getattr(self, tested) and not getattr(self, learnt):
                raise ValueError(f"{tested} needs {learnt} to learn from. Add some")
        return self

    @property
    def campaigns_by_role(self) -> dict[str, int]:
        def counts(roles: Sequence[str], training: int, test: int) -> dict[str, int]:
            return dict(zip(roles, (training, ceil(training / 4), test), strict=True))

        return {
            **super().campaigns_by_role,
            **counts(RANDOMISED_ROLES, self.randomised_campaigns, self.randomised_test_campaigns),
            FOLLOW_UP_ROLE: self.follow_up_test_campaigns,
            **counts(FDT_ROLES, self.fdt_campaigns, self.fdt_test_campaigns),
        }


def simulate_shape_study(
    study: ShapeStudy,
    mill: MillSpec,
    out: str | Path,
    seed: int = 0,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> DataSet:
    """Roll a shape study on one mill into the folder ``out``. Each coil's role is in the truth."""
    recording = Recording.of_study(study, mill)
    jobs = []
    for role, campaign_count in study.campaigns_by_role.items():
        rng = np.random.default_rng(stream_key(seed, mill.name, "shape faults", role))
        cases = _fdt_cases(rng) if role in FDT_ROLES else study.cases(rng)
        for index in range(campaign_count):
            key = stream_key(seed, mill.name, "shape", role, index)
            job = CampaignJob(key, index, role, [{}] * study.coils_per_campaign)
            if role != RANDOMISED_ROLES[-1]:
                faults = job.with_scattered_faults(recording, cases, rng, study.independent_labels).faults
                moved_share = 0.0 if role in FDT_ROLES else study.last_stand_share
                job = replace(job, faults=_toward_last_stand(faults, moved_share, rng))
            if role in RANDOMISED_ROLES:
                slabs = job.programme(recording).slabs
                job = replace(job, set_points=[_random_set_points(mill, slab.product, rng) for slab in slabs])
            jobs.append(job)
    return write_data_set(recording, jobs, out, seed, executor, on_progress)


def _fdt_cases(rng: np.random.Generator) -> Iterator[Case]:
    """At the greatest severity that the cause track tries. The controllers absorb most milder ones."""
    while True:
        for name in rng.permutation(list(Counter(FDT_FAULTS).elements())).tolist():
            yield fault_types()[name], TEMPERATURE_CAUSES[name]


def _random_set_points(mill: MillSpec, product: str, rng: np.random.Generator) -> SetPoints:
    """Independent of each other, of the slab and of the fault, so nothing confounds what they do to the strip."""
    bending, shift, load = (dict(enumerate(row, 1)) for row in rng.uniform(-1.0, 1.0, (3, len(mill.stands))).tolist())
    stands = dict(enumerate(mill.stands, 1))
    drawn = SetPoints(
        {n: _SHAPE_TRIAL_SHARE * bending[n] * (at.bending_max_kn - at.bending_min_kn) for n, at in stands.items()},
        {n: _SHAPE_TRIAL_SHARE * shift[n] * 2.0 * at.shift_limit_mm for n, at in stands.items()},
        {n: 1.0 + _LOAD_TRIAL_SHARE * load[n] for n in stands},
        1.0 + _LOAD_TRIAL_SHARE * rng.uniform(-1.0, 1.0),
    )
    try:
        exits_at_load(prepared(mill).nominal(product), drawn.load)
    except InputError:  # the product is at the limit of a stand's draft
        return replace(drawn, load={})
    return drawn


def _toward_last_stand(faults: Sequence[CoilFaults], share: float, rng: np.random.Generator) -> list[CoilFaults]:
    """A fault with no stand is at the last. Coils that share a label share the fault, and so the draw."""
    moved = rng.random(len(faults)) < share
    return [
        {label: fault.model_copy(update={"stand": None}) if moved[label] else fault for label, fault in present.items()}
        for present in faults
    ]
