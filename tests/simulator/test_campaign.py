import numpy as np
import pandas as pd
import pytest

from millbench.scenarios.mills import load_mill
from millbench.simulator.campaign import plan_campaign
from millbench.simulator.condition import Condition
from millbench.simulator.labelling.twins import roll_campaign
from millbench.simulator.mill import Mill


def changed(section, **settings):
    spec = load_mill("hsm1580")
    return Mill(spec.model_copy(update={section: getattr(spec, section).model_copy(update=settings)}))


def slabs_of(mill, coils):
    return pd.DataFrame(map(vars, plan_campaign(mill, list(mill.spec.products), coils, key=3).slabs))


def test_a_delay_keeps_the_slabs_behind_it_in_the_furnace_until_the_mill_catches_up():
    prompt, delayed = (slabs_of(changed("production", delay_chance=chance), 150) for chance in (0, 0.03))
    longer_min, idler_s = delayed["stay_min"] - prompt["stay_min"], delayed["idle_s"] - prompt["idle_s"]
    first = (idler_s > 5).idxmax()
    assert first > 0 and not longer_min[:first].any()
    assert longer_min[first] == pytest.approx(idler_s[first] / 60, abs=0.05)
    assert longer_min.min() == 0 and (longer_min[first:] == 0).any()
    assert longer_min[first + 1] < longer_min[first]


def test_after_warming_up_each_set_of_rolls_goes_from_wide_to_narrow():
    slabs = slabs_of(Mill(load_mill("hsm1580")), 160)
    slabs["width_mm"] = slabs["product"].str.partition("x")[2].astype(int)
    for _, on_rolls in slabs.groupby((slabs["coils_on_rolls"] == 0).cumsum()):
        assert on_rolls.query("12 <= coils_on_rolls < 46")["width_mm"].is_monotonic_decreasing
    assert slabs.query("coils_on_rolls == 0")["idle_s"].min() > 500
    assert slabs["product"].nunique() == 10


def test_rolls_warm_up_and_wear_until_they_are_changed(reference):
    programme = plan_campaign(reference.mill, [reference.product], 100, key=3)
    coils = list(roll_campaign(reference.mill, programme, [{}] * 100))
    first = next(index for index, slab in enumerate(programme.slabs) if slab.coils_on_rolls == 0)
    thermal_um, wear_um = (
        np.array([coil.rolled.next_state.stands[name][4] for coil in coils[first : first + 51]])
        for name in ("thermal_um", "wear_um")
    )
    assert thermal_um[0] < 40 < thermal_um[5] < 160 < thermal_um[35] < 350
    assert (np.diff(wear_um[:50]) > 0).all() and 20 < wear_um[35] < 75
    assert wear_um[50] < 3 and thermal_um[50] < 40


def test_adaptation_learns_away_a_wrong_hardness(reference):
    def head_errors_um(gain):
        spec = changed("control", adaptation_gain=gain).spec
        mill = Mill(spec.model_copy(update={"model_error": spec.model_error.model_copy(update={"hardness": -0.08})}))
        coils = roll_campaign(mill, plan_campaign(mill, [reference.product], 16, key=3), [{}] * 16)
        return np.array([1000 * (coil.rolled.quality["thickness_mm"][20:40].mean() - 3) for coil in coils])

    adapted, fixed = head_errors_um(0.3), head_errors_um(0)
    assert adapted[0] == fixed[0] and fixed[10:].mean() > 30
    assert abs(adapted[10:].mean()) < 0.3 * fixed[10:].mean()


def test_gauges_drift_slowly_and_steel_varies_freshly(reference):
    drift = np.array(list(slabs_of(reference.mill, 3000)["drift"]))
    for point, spread, correlation in (("xray_gain", 0.001, 0.98), ("hardness", 0.01, 0)):
        values = pd.Series(drift[:, Condition(7).places(point, None)[0]])
        assert values.std() == pytest.approx(spread, rel=0.25)
        assert values.autocorr() == pytest.approx(correlation, abs=0.05)
