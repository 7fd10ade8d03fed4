from dataclasses import dataclass, replace
from functools import cache

import pytest
from hypothesis import assume
from hypothesis import strategies as st

from millbench.records.errors import InputError
from millbench.scenarios.mills import built_in_mills, load_mill
from millbench.simulator.campaign import Programme, plan_campaign
from millbench.simulator.labelling.twins import roll_campaign
from millbench.simulator.mill import Mill
from millbench.simulator.rolling import roll_coil

REFERENCE = "q345b-3.00x866"


def zeroed(section, *kept):
    return section.model_copy(update={name: 0.0 for name in type(section).model_fields if not name.endswith(kept)})


@cache
def prepared(name, quiet):
    """A quiet mill has no noise, drift, model error, skid marks, rundown, change of speed or eccentricity."""
    spec = load_mill(name)
    if quiet:
        spec = spec.model_copy(
            update={
                "sensors": zeroed(spec.sensors, "lag_s"),
                "variation": zeroed(spec.variation),
                "model_error": zeroed(spec.model_error),
                "upstream": spec.upstream.model_copy(
                    update={"skid_depth_k": 0.0, "covered_exposure": 1e-9, "standard_stay_min": 360.0}
                ),
                "control": spec.control.model_copy(update={"speed_up": 0.0}),
                "line": spec.line.model_copy(update={"eccentricity_um": 0.0, "force_hysteresis": 0.0}),
            }
        )
    return Mill(spec)


@dataclass
class Bench:
    """One product on one mill, on rolls in the middle of their life."""

    mill: Mill
    product: str
    key: int = 0

    def programme(self, coils=1):
        production = self.mill.spec.production
        plans = (plan_campaign(self.mill, [self.product], coils, 1000 * self.key + key) for key in range(1000))
        plan = next(p for p in plans if 15 <= p.slabs[0].coils_on_rolls < production.coils_per_roll_change - coils)
        standard = {"thickness_mm": 230.0, "charge_c": 30.0, "stay_min": self.mill.spec.upstream.standard_stay_min}
        return Programme(plan.start, tuple(replace(slab, **standard) for slab in plan.slabs))

    def roll(self, *faults, **options):
        programme = self.programme()
        return roll_coil(self.mill, programme.start, programme.slabs[0], faults, **options)

    def label(self, *faults_by_coil):
        return list(roll_campaign(self.mill, self.programme(len(faults_by_coil)), faults_by_coil))


@st.composite
def benches(draw, quiet=False):
    """Any product that one of the built-in mills accepts."""
    mill = prepared(draw(st.sampled_from(built_in_mills())), quiet)
    grade, thickness = draw(st.sampled_from(sorted(mill.spec.grades))), 1.5 * 1.03 ** draw(st.integers(0, 80))
    product = f"{grade}-{thickness:.2f}x{draw(st.integers(700, int(mill.spec.line.width_limit_mm)))}"
    try:
        mill.nominal(product)
    except InputError:
        assume(False)
    return Bench(mill, product, draw(st.integers(0, 10_000)))


@pytest.fixture(scope="session")
def any_bench():
    return benches


@pytest.fixture(scope="session")
def reference():
    return Bench(prepared("hsm1580", quiet=False), REFERENCE)


@pytest.fixture(scope="session")
def quiet_reference():
    return Bench(prepared("hsm1580", quiet=True), REFERENCE)
