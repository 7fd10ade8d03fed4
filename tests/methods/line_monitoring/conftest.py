import numpy as np
import pandas as pd
import pytest

from millbench.records.coil import Coil
from millbench.records.line import Line, Stage, StandInfluence

PERIOD_S, SPACING_M, GAUGE_M = 0.1, 5.5, 8.0
PRODUCTS = {"thin": 3.0, "thick": 8.0, "new": 3.3}
DRIVERS = {"gap_mm": 0.5, "entry_thickness_mm": 0.3}  # of the stand's exit thickness


class ToyMill:
    """Linear stands at steady speeds, with known causes: small enough to reason about, and quick to roll."""

    def __init__(self, stand_count=7):
        self.stands = range(1, stand_count + 1)
        channels = list(self.coil(0).signals)[1:]
        influence = tuple(
            StandInfluence(
                modulus_kn_per_mm=6000,
                equivalent_modulus_kn_per_mm=6000,
                plasticity_kn_per_mm=6000,
                phi_mm_per_kn=1 / 12000,
                coefficients={f"f{stand}_{name}": size for name, size in {**DRIVERS, "bending_kn": -1e-4}.items()},
            )
            for stand in self.stands
        )
        self.line = Line(
            format=1,
            name="toy",
            origin="simulated",
            sample_period_s=PERIOD_S,
            units={},
            stages=(Stage(name="all", channels=tuple(channels)),),
            quality_channel="thickness_mm",
            gauges=("thickness_mm",),
            stand_count=stand_count,
            stand_spacing_m=SPACING_M,
            exit_gauge_m=GAUGE_M,
            influence=dict.fromkeys(PRODUCTS, influence),
        )

    def coils(self, seeds):
        return [self.coil(seed, ("thin", "thick")[seed % 2]) for seed in seeds]

    def coil(self, seed, product="thin", channel=None, size=0.0, start_s=30.0):
        """`channel` steps by `size` times its noise at `start_s`. A gap also moves the thickness downstream."""
        rng = np.random.default_rng(seed)
        gauge_mm, count = PRODUCTS[product], 450 + 10 * (seed % 5)
        speeds_mps = 1.5 * 1.35 ** np.arange(len(self.stands))
        distances_m = [*[SPACING_M] * (len(self.stands) - 1), GAUGE_M]
        heads = np.cumsum([0, *np.rint(distances_m / speeds_mps / PERIOD_S).astype(int)])
        time_s = np.arange(count + heads[-1]) * PERIOD_S
        signals = {"time_s": time_s}

        def record(name, place, level, noise, follows=0.0):
            passing = slice(heads[place - 1], heads[place - 1] + count)
            own = noise * (rng.normal(size=count) + size * (name == channel) * (time_s[passing] >= start_s))
            signals[name] = np.zeros(len(time_s))
            signals[name][passing] = level + own + follows
            return own

        cold = -record("fet_c", 1, 980, 3)
        deviation_mm = 0.02 * rng.normal(size=count)
        for stand in self.stands:
            record(f"f{stand}_entry_thickness_mm", stand, gauge_mm * 8 / stand, 0.002, deviation_mm)
            gap_mm = record(f"f{stand}_gap_mm", stand, gauge_mm * 7 / stand, 0.02)
            deviation_mm = DRIVERS["gap_mm"] * gap_mm + DRIVERS["entry_thickness_mm"] * deviation_mm
            record(f"f{stand}_force_kn", stand, 5e4 / gauge_mm, 100, 10 * cold)
            record(f"f{stand}_speed_mps", stand, speeds_mps[stand - 1], 0.002)
            record(f"f{stand}_bending_kn", stand, 800, 5)
            record(f"f{stand}_torque_knm", stand, 900, 10)
            if stand < len(self.stands):
                record(f"f{stand}_tension_mpa", stand, 12, 0.3)
                signals[f"f{stand}_tension_mpa"][: heads[stand]] = 0
        record("fdt_c", len(heads), 880, 2)
        record("thickness_mm", len(heads), gauge_mm, 0.002, deviation_mm)
        return Coil(f"coil {seed}", {"product": product, "thickness_mm": gauge_mm}, pd.DataFrame(signals))


@pytest.fixture(scope="session")
def toy_mill():
    return ToyMill
