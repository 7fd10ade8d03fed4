from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line, Stage
from millbench.records.views.fdt_symptoms import fdt_errors, fdt_symptoms, is_off_spec
from millbench.records.views.temperature import CURVE_POINTS, curve_channels, cut_share, temperature_view

FACTS = {"thickness_mm": 4.0, "bar_mm": 40.0, "fdt_target_c": 880.0, "furnace_time_min": 175, "descaler_headers": 1}


def plant(period_s=0.1):
    """Only the paper's channels. The bar passes the rougher well before the strip leaves the mill, for 60 s."""
    time_s = np.arange(0, 100, period_s)
    rolling_s, roughing_s = time_s - 35, time_s - 2
    signals = {
        "time_s": time_s,
        "rdt_c": np.where((roughing_s >= 0) & (roughing_s <= 20), 1060 - 2 * roughing_s, 25.0),
        "fet_c": np.where((time_s >= 28) & (time_s <= 88), 1000.0, 25.0),
        "f7_speed_mps": 8 + 0.05 * np.clip(rolling_s, 0, 30) + 0.01 * np.clip(rolling_s - 30, 0, None),
        "fdt_c": np.where((rolling_s >= 0) & (rolling_s <= 60), 885.0, 25.0),
    }
    for span in range(1, 7):
        signals |= {f"isc{span}_flow_m3h": 100.0 - span, f"isc{span}_command_m3h": 100.0}
    line = Line(
        format=1,
        name="plant",
        origin="imported",
        sample_period_s=period_s,
        units={},
        stages=(Stage(name="all", channels=tuple(signals)[1:]),),
        quality_channel="fdt_c",
        gauges=(),
        stand_count=7,
        limits={f"isc{span}_flow_m3h": (0, 200) for span in range(1, 7)},
    )
    return line, Coil("a", FACTS, pd.DataFrame(signals))


@pytest.mark.parametrize("period_s", [0.02, 0.25])
def test_features_have_their_closed_forms_at_any_sample_period(period_s):
    view = temperature_view(*plant(period_s))
    cut = 10 / (8.75 * 30 + 9.65 * 30)
    head_k = 40 * 0.15 * (1 - 2 * cut)
    assert len(view.head) == 31
    assert [view.curves[channel].shape for channel in curve_channels(7)] == [(CURVE_POINTS,)] * 9
    assert view.head["rdt_head_max_c"] == pytest.approx(1060 - 40 * cut, abs=0.3)
    assert view.head["rdt_head_range_k"] == pytest.approx(head_k, abs=0.4)
    assert view.head["rdt_head_std_k"] == pytest.approx(head_k / 12**0.5, abs=0.1)
    assert view.head["fet_head_mean_c"] == pytest.approx(1000)
    assert (view.head["isc4_deviation_m3h"], view.head["isc4_flow_pct"]) == pytest.approx((-4, 48))
    assert (view.head["entry_descaler_on"], view.head["exit_descaler_on"]) == (1, 0)
    assert view.head["thread_speed_mps"] == pytest.approx(8.08, abs=0.02)
    assert (view.head["acceleration1_mps2"], view.head["acceleration2_mps2"]) == pytest.approx((0.05, 0.01), abs=1e-3)
    assert view.head["acceleration1_time_s"] == pytest.approx(30 - 60 * cut, abs=0.5)


def test_the_cut_grows_with_elongation():
    assert (cut_share(40, 4, 500), cut_share(40, 2, 500)) == (0.02, 0.04)


def test_what_is_not_recorded_is_left_out_and_gaps_are_bridged():
    line, coil = plant()
    signals = coil.signals.drop(columns=["rdt_c", "isc2_command_m3h"]).assign(isc3_flow_m3h=np.nan)
    signals.loc[500:520, "fet_c"], signals.loc[600:610, "fdt_c"] = np.nan, 0.0
    view = temperature_view(line, replace(coil, signals=signals))
    unknown = {name for name, value in view.head.items() if np.isnan(value) and not name.startswith("rdt")}
    assert unknown == {"furnace_exit_c", "isc2_deviation_m3h", "isc3_deviation_m3h", "isc3_flow_pct"}
    assert not {"rdt_c", "isc3_flow_m3h"} & set(view.curves)
    assert view.curves["fet_c"] == pytest.approx(1000)
    assert view.curves["fdt_c"] == pytest.approx(885)


def test_bad_coils_are_refused_by_name():
    line, coil = plant()
    with pytest.raises(InputError, match="'a': fdt_c shows no strip"):
        temperature_view(line, replace(coil, signals=coil.signals.assign(fdt_c=25.0)))
    with pytest.raises(InputError, match="furnace_time_min is '3 h'"):
        temperature_view(line, replace(coil, facts=FACTS | {"furnace_time_min": "3 h"}))
    with pytest.raises(InputError, match="no fdt_target_c"):
        fdt_errors(line, replace(coil, facts={}))


def test_errors_are_in_tolerances():
    assert fdt_errors(*plant()) == pytest.approx(5 / 15)


SHARES = np.linspace(0, 1, CURVE_POINTS)


@pytest.mark.parametrize(
    ("errors", "symptoms"),
    [
        (0.9 * np.sin(30 * SHARES), []),
        (np.where(SHARES < 0.01, -3, 0), []),
        (np.where(SHARES < 0.1, -3, 0), ["fdt_head_low"]),
        (np.where(SHARES > 0.9, 2, 0), ["fdt_tail_high"]),
        (
            -1 + 0.8 * np.sin(30 * SHARES + 4),
            ["fdt_low", "fdt_head_low", "fdt_middle_low", "fdt_tail_low", "fdt_fluctuating"],
        ),
    ],
)
def test_symptoms(errors, symptoms):
    assert fdt_symptoms(errors) == symptoms


@given(st.integers(0, 10_000), st.floats(0.35, 0.5))
def test_a_coil_has_a_symptom_exactly_when_it_is_off_spec(seed, spread):
    errors = np.random.default_rng(seed).normal(0, spread, CURVE_POINTS)
    assert bool(fdt_symptoms(errors)) == is_off_spec(errors)
