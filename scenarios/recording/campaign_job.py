"""What to roll in one campaign. Campaigns share nothing, so each can run in its own process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from math import ceil
from typing import Protocol, Self

import numpy as np

from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.study import Case, scatter_faults, toss_faults
from millbench.simulator.campaign import Programme, plan_campaign
from millbench.simulator.labelling.twins import CoilFaults
from millbench.simulator.mill import Mill
from millbench.simulator.slab import SetPoints
from millbench.simulator.spec import MillSpec, RecordingKind


class _Recorded(Protocol):
    """What every kind of study says of its recording."""

    products: int | None  # how many, from the top of the mill's list
    sample_period_s: float
    recording: RecordingKind | None


@dataclass(frozen=True)
class Recording:
    """What all campaigns of a data set share."""

    mill: MillSpec
    products: tuple[str, ...]
    sample_period_s: float
    keep_twins: bool
    kind: RecordingKind
    profile_gauge: bool = False

    @classmethod
    def of_study(cls, study: _Recorded, mill: MillSpec) -> Self:
        products = rollable(prepared(mill), list(mill.products)[: study.products])
        return cls(mill, products, study.sample_period_s, keep_twins=False, kind=study.recording or "ideal")


@dataclass(frozen=True)
class CampaignJob:
    key: int
    index: int  # among the campaigns of its role, which go through the products in turn
    role: str | None
    faults: Sequence[CoilFaults]  # by coil
    set_points: Sequence[SetPoints] = ()  # by coil, if the campaign is a trial

    def programme(self, recording: Recording) -> Programme:
        mill = prepared(recording.mill)
        lot_count = ceil(len(self.faults) / mill.spec.production.lot_coils)
        planned = plan_campaign(
            mill, recording.products, len(self.faults), self.key, self.index * lot_count, recording.kind
        )
        trials = zip(planned.slabs, self.set_points or repeat(SetPoints()), strict=False)
        return replace(planned, slabs=tuple(replace(slab, set_points=changes) for slab, changes in trials))

    def with_scattered_faults(
        self, recording: Recording, cases: Iterator[Case], rng: np.random.Generator, independent_labels: bool = False
    ) -> Self:
        """The same campaign, with the next cases on about half of its coils."""
        mill = prepared(recording.mill)
        rolling_s = list(map(mill.rolling_s, self.programme(recording).slabs))
        draw = toss_faults if independent_labels else scatter_faults
        return replace(self, faults=draw(cases, rolling_s, mill.stand_count, rng))


def rollable(mill: Mill, products: Sequence[str]) -> tuple[str, ...]:
    """Refuses an impossible product before anything is rolled."""
    return tuple(mill.nominal(name).product.name for name in products)
