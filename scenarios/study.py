"""The data behind a suite: healthy campaigns to learn from, and test campaigns that go through the faults."""

from collections.abc import Iterator, Sequence
from itertools import count
from operator import not_
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from millbench.records.errors import did_you_mean
from millbench.scenarios.scenario import MOST_COILS, Count, SamplePeriod
from millbench.simulator.faults import Fault, FaultType, fault_types
from millbench.simulator.faults.catalogue import BUILT_IN
from millbench.simulator.faults.fault import MOST_SEVERITY
from millbench.simulator.spec import RecordingKind, Section

BUILD_UP_COILS = 4  # in a row, for a fault that needs them to show
_ONSET_SHARES = (0.3, 0.7)  # of the time that the bar is in the first stand

Case = tuple[FaultType, float]
Severities = Annotated[tuple[Annotated[float, Field(gt=0, le=MOST_SEVERITY)], ...], Field(min_length=1)]


class Study(Section):
    """Half of the test coils have one fault each, at a random place, time and direction."""

    training_campaigns: Count
    limit_campaigns: Count
    test_campaigns: Count
    coils_per_campaign: Annotated[Count, Field(ge=2)]
    # Installing a package with faults of its own must not change what a suite means.
    faults: Annotated[tuple[str, ...], Field(min_length=1)] = tuple(kind.name for kind in BUILT_IN)
    severities: Severities = (0.1, 0.3, 1.0)
    sample_period_s: SamplePeriod = 0.1
    recording: RecordingKind | None = None  # the suite's, or without a suite the ideal one
    products: Count | None = None  # how many, from the top of the mill's list
    # Written only when set, so that it does not change the digest of a study that leaves it out.
    independent_labels: bool = Field(default=False, exclude_if=not_)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_fault_names(self.faults)
        check_coil_count(sum(self.campaigns_by_role.values()) * self.coils_per_campaign)
        return self

    @property
    def campaigns_by_role(self) -> dict[str, int]:
        return {"train": self.training_campaigns, "limits": self.limit_campaigns, "test": self.test_campaigns}

    def cases(self, rng: np.random.Generator) -> Iterator[Case]:
        return in_rounds(self.faults, self.severities, rng)


def check_fault_names(names: Sequence[str]) -> None:
    for name in names:
        if name not in fault_types():
            raise ValueError(f"there is no fault {name!r}. {did_you_mean(name, fault_types())}")


def check_coil_count(coils: int) -> None:
    if coils > MOST_COILS:
        raise ValueError(f"all campaigns together may have at most {MOST_COILS:,} coils")


def in_rounds(faults: Sequence[str], severities: Sequence[float], rng: np.random.Generator) -> Iterator[Case]:
    """Without end. Each round has every fault once, and the next round has it at the next severity."""
    first_severities = rng.permutation(len(faults)) + rng.integers(len(severities))
    for round_number in count():
        for index in rng.permutation(len(faults)):
            yield fault_types()[faults[index]], severities[(first_severities[index] + round_number) % len(severities)]


def scatter_faults(
    cases: Iterator[Case], rolling_s: Sequence[float], stand_count: int, rng: np.random.Generator
) -> list[dict[int, Fault]]:
    """The faults of one test campaign, whose coils take these times. Faulty and healthy coils are shuffled."""
    runs: list[tuple[Case | None, int]] = []
    free = len(rolling_s)
    while 2 * free > len(rolling_s):
        case = next(cases)
        runs.append((case, min(BUILD_UP_COILS if case[0].builds_up else 1, free - 1)))
        free -= runs[-1][1]
    runs += [(None, 1)] * free

    faults: list[dict[int, Fault]] = []
    for label in rng.permutation(len(runs)).tolist():
        drawn, length = runs[label]
        faults += [{label: placed(drawn, rolling_s[len(faults)], stand_count, rng)} if drawn else {}] * length
    return faults


def toss_faults(
    cases: Iterator[Case], rolling_s: Sequence[float], stand_count: int, rng: np.random.Generator
) -> list[dict[int, Fault]]:
    """As ``scatter_faults``, but a coin decides for each coil, so the coils before it tell nothing of its label.

    A fault that builds up therefore goes on only for as long as the coins allow.
    """
    faults: list[dict[int, Fault]] = []
    coils_left = 0  # at most, of the latest fault
    for label, coil_s in enumerate(rolling_s):
        if rng.integers(2):
            present, coils_left = dict[int, Fault](), 0
        elif coils_left:
            coils_left -= 1
        else:
            case = next(cases)
            present = {label: placed(case, coil_s, stand_count, rng)}
            coils_left = BUILD_UP_COILS - 1 if case[0].builds_up else 0
        faults.append(present)
    return faults


def draw_place(kind: FaultType, stand_count: int, rng: np.random.Generator) -> dict[str, Any]:
    """A fault's ``stand`` and ``reverse``, by lot."""
    return {
        "stand": None if kind.site == "line" else int(rng.integers(kind.last_stand(stand_count))) + 1,
        "reverse": kind.two_sided and bool(rng.integers(2)),
    }


def placed(case: Case, rolling_s: float, stand_count: int, rng: np.random.Generator) -> Fault:
    kind, severity = case
    starts_within_bar = kind.in_bar and not kind.builds_up and kind.start_s != 0.0
    return Fault(
        name=kind.name,
        severity=severity,
        **draw_place(kind, stand_count, rng),
        start_s=round(rolling_s * rng.uniform(*_ONSET_SHARES), 1) if starts_within_bar else None,
    )
