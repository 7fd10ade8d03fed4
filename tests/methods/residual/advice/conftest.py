"""A toy mill whose constants, stand count and sense of shift all differ from the simulator's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.records.line import Line
from millbench.records.views.shape import feature_stages

SEGMENTS = 12
ORDERS = [(1000.0, 2.0), (1100.0, 3.0), (1400.0, 4.0), (1500.0, 7.0)]


@dataclass(frozen=True)
class ToyMill:
    stands: int = 5
    kn_per_shift_mm: float = -12.0
    reach_kn: float = 200.0
    cycle_mm: float = 15.0
    bending_kn: tuple = (50.0, 2400.0)
    shift_mm: tuple = (-150.0, 150.0)

    @property
    def line(self):
        limits = {"bending_kn": self.bending_kn, "shift_mm": self.shift_mm, "force_kn": (0.0, 30000.0)}
        return Line(
            format=1,
            name="toy",
            origin="imported",
            sample_period_s=1.0,
            units={},
            stages=(),
            quality_channel="",
            gauges=(),
            stand_count=self.stands,
            limits={f"f{n}_{name}": ends for n in range(1, self.stands + 1) for name, ends in limits.items()},
        )

    def kn_per_force(self, width_mm):
        return 60.0 * (1200.0 / width_mm) ** 2

    def tolerance_kn(self, width_mm, thickness_mm):
        return 8e7 * thickness_mm / width_mm**2

    def roll(self, seed, error_kn=0.0, delivery=1.0, weak_stand=-1, changes=None, order=None, gauge=False):
        """The features, and the rejected segments. ``error_kn`` is bending that the last stand needs on top."""
        rng, changes = np.random.default_rng(seed), changes or {}
        width_mm, thickness_mm = order or ORDERS[seed % len(ORDERS)]
        names = [f"f{number}" for number in range(1, self.stands + 1)]
        more_kn, more_mm = ([changes.get(f"{name}_{q}", 0.0) for name in names] for q in ("bending_kn", "shift_mm"))
        harder = rng.normal(0.0, 0.4, (SEGMENTS, self.stands))
        force = np.linspace(16.0, 8.0, self.stands) + harder
        cycle_mm = self.cycle_mm * np.cos(rng.uniform(0.0, 2.0 * np.pi))
        shift_mm = cycle_mm + rng.normal(0.0, 5.0)
        moved_mm = np.clip(shift_mm + np.array(more_mm), *self.shift_mm) - shift_mm
        usual_kn = 1000.0 - self.kn_per_shift_mm * cycle_mm + self.kn_per_force(width_mm) * harder
        needed_kn = usual_kn[:, -1] + rng.normal(0.0, 20.0) + error_kn - self.kn_per_shift_mm * moved_mm[-1]
        delivered = np.ones_like(force)
        delivered[:, weak_stand] = delivery
        asked_kn = np.clip(usual_kn + more_kn, *self.bending_kn)
        trim_kn = needed_kn / np.maximum(delivered[:, -1], 1e-9) - asked_kn[:, -1]
        asked_kn[:, -1] += np.clip(trim_kn, -self.reach_kn, self.reach_kn)
        bending_kn = delivered * np.clip(asked_kn, *self.bending_kn)

        features = pd.DataFrame(1.0, range(SEGMENTS), list(feature_stages(self.line)))
        features[["ordered_width_mm", "ordered_thickness_mm"]] = width_mm, thickness_mm
        features[[f"{name}_force_kn" for name in names]] = force * width_mm
        features[[f"{name}_shift_mm" for name in names]] = shift_mm + moved_mm
        features[[f"{name}_bending_kn" for name in names]] = bending_kn + rng.normal(0.0, 2.0, force.shape)
        waves = (needed_kn - bending_kn[:, -1]) / self.tolerance_kn(width_mm, thickness_mm)
        return features.assign(flatness_iu=10.0 * waves) if gauge else features, np.abs(waves) > 1.0

    def training(self, coils=240):
        """A sixth have a wrong contour, and a sixth weak jacks."""
        rng, rolled = np.random.default_rng(0), []
        for seed in range(coils):
            faults = [{"error_kn": rng.uniform(-900.0, 900.0)}, {"delivery": rng.uniform(0.0, 0.8)}, {}, {}, {}, {}]
            rolled.append(self.roll(seed, **faults[rng.integers(6)]))
        features, rejected = zip(*rolled, strict=True)
        numbers = np.repeat(np.arange(coils), SEGMENTS)
        return LabelledSegments(pd.concat(features, ignore_index=True), np.concatenate(rejected), numbers, numbers // 8)


@pytest.fixture(scope="session")
def toy():
    return ToyMill()


@pytest.fixture(scope="session")
def training(toy):
    return toy.training()
