from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line, Stage
from millbench.records.truth import Truth
from millbench.records.views.alignment import Tracking
from millbench.records.views.shape import DEFECTS, coil_segments, feature_stages, segment_table, shape_defects
from millbench.records.views.stale_forces import mended_loads
from millbench.scenarios import Scenario, simulate

PERIOD_S, ROLLING_S, BITE_S, SPAN_M, BAR_MM = 0.02, 40.0, 1.0, 5.5, 40.0
FACTS = {"campaign": "c", "carbon_equivalent_pct": 0.2, "width_mm": 1500, "thickness_mm": 4.0, "crown_target_um": 40.0}
MIDDLES = 0.05 + 0.9 * (np.arange(20) + 0.5) / 20


def plant(stands=7):
    """A steady mill whose bending and shape channels read, in closed form, the share of the strip that has passed."""
    time_s = np.arange(0, 60, PERIOD_S)
    thickness_mm = np.geomspace(BAR_MM, 4.0, stands + 1)
    speeds_mps = 32.0 / thickness_mm[1:]
    heads_s = BITE_S + np.append(0, np.cumsum(SPAN_M / speeds_mps))
    shares = (time_s - heads_s[:, None]) / ROLLING_S
    present = (shares >= 0) & (shares < 1)
    signals = {}
    for index in range(stands):
        readings = {"force_kn": 9000.0, "entry_thickness_mm": thickness_mm[index], "bending_kn": shares[index]}
        readings |= {"shift_mm": index, "gap_mm": 3.0, "temperature_c": 900.0}
        signals |= {f"f{index + 1}_{name}": present[index] * value for name, value in readings.items()}
        signals[f"f{index + 1}_speed_mps"] = np.full_like(time_s, speeds_mps[index])
    gauges = {"thickness_mm": 4.0, "crown_um": 40.0, "flatness_iu": 40 * (shares[-1] - 0.5), "quarter_wave_iu": 0.0}
    signals |= {name: present[-1] * value for name, value in gauges.items()}
    line = Line(
        format=1,
        name="plant",
        origin="imported",
        sample_period_s=PERIOD_S,
        units={},
        stages=(Stage(name="all", channels=tuple(signals)),),
        quality_channel="thickness_mm",
        gauges=tuple(gauges),
        stand_count=stands,
        stand_spacing_m=SPAN_M,
        exit_gauge_m=SPAN_M,
    )
    return line, Coil("a", FACTS, pd.DataFrame({"time_s": time_s} | signals))


@pytest.mark.parametrize(("stands", "features"), [(5, 40), (6, 47), (7, 54)])
def test_a_row_holds_the_same_steel_at_every_stand(stands, features):
    line, coil = plant(stands)
    table = coil_segments(line, coil)
    assert len(feature_stages(line)) == features
    assert list(table.columns[5 : 5 + features]) == list(feature_stages(line))
    for stand, draft_mm in enumerate(-np.diff(np.geomspace(BAR_MM, 4.0, stands + 1)), start=1):
        assert table[f"f{stand}_bending_kn"].to_numpy() == pytest.approx(MIDDLES, abs=0.002)
        assert table[f"f{stand}_reduction_mm"].to_numpy() == pytest.approx(draft_mm)
    assert table["position_m"].to_numpy() == pytest.approx(MIDDLES * ROLLING_S * 8.0, abs=0.5)
    assert table["rolling_time_s"].to_numpy() == pytest.approx(ROLLING_S, abs=1.5 * PERIOD_S)
    first = table.loc[0, ["coil", "campaign", "complete", "bar_thickness_mm", "ordered_width_mm"]]
    assert first.tolist() == ["a", "c", True, BAR_MM, 1500]
    assert table["centre_wave"].tolist() == list(MIDDLES < 0.25)
    assert table["edge_wave"].tolist() == list(MIDDLES > 0.75)


def test_stages_follow_the_line():
    stages = feature_stages(plant()[0])
    assert pd.Series(stages).value_counts().to_dict() == {"entry": 4} | {f"f{stand}": 7 for stand in range(1, 8)}
    assert (stages["rolling_time_s"], stages["f3_reduction_mm"]) == (None, "f3")


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((20, 10, -10), set()),
        ((21, 0, 0), {"crown_deviation"}),
        ((-21, 0, 0), {"crown_deviation"}),
        ((0, -11, 0), {"centre_wave"}),
        ((0, 11, 0), {"edge_wave"}),
        ((0, 0, 11), {"quarter_wave"}),
        ((0, 11, -11), {"edge_wave", "coupled_wave"}),
    ],
)
def test_the_five_defects(shape, expected):
    defects = shape_defects(plant()[0], *shape)
    assert {name for name in DEFECTS if defects[name]} == expected
    assert defects["defective"] == bool(expected)


def test_a_lines_own_tolerances_hold():
    line, coil = plant()
    assert not coil_segments(line.model_copy(update={"tolerances": {"flatness_iu": 25.0}}), coil)["defective"].any()


def test_gaps_in_the_readings_are_skipped_and_an_unread_segment_gets_no_label():
    line, coil = plant()
    whole, signals = coil_segments(line, coil), coil.signals.copy()
    signals.loc[::2, "f2_gap_mm"] = np.nan
    signals.loc[signals["flatness_iu"] > 10, "crown_um"] = np.nan
    table = coil_segments(line, replace(coil, signals=signals))
    pd.testing.assert_frame_equal(table, whole.iloc[:16])


def test_a_recording_that_stops_early_keeps_what_reached_the_gauges():
    line, coil = plant()
    table = coil_segments(line, replace(coil, signals=coil.signals.query("time_s < 31")))
    assert 0 < len(table) < 20
    assert not table["complete"].any()
    assert table["f7_bending_kn"].to_numpy() == pytest.approx(table["f1_bending_kn"].to_numpy(), abs=0.002)
    for end_s in (0.01, 5):
        none = coil_segments(line, replace(coil, signals=coil.signals[coil.signals["time_s"] < end_s]))
        assert none.empty
        assert none.dtypes.iloc[2:].equals(table.dtypes.iloc[2:])


def test_what_is_missing_is_named():
    line, coil = plant()
    with pytest.raises(InputError, match=r"Coil 'a'.* f3_shift_mm, quarter_wave_iu\. Add"):
        coil_segments(line, replace(coil, signals=coil.signals.drop(columns=["f3_shift_mm", "quarter_wave_iu"])))
    for target in (None, np.nan, "40"):
        with pytest.raises(InputError, match=r"crown_target_um\. Add it to coils\.parquet"):
            coil_segments(line, replace(coil, facts=FACTS | {"crown_target_um": target}))
    with pytest.raises(InputError, match="has no stands"):
        coil_segments(line.model_copy(update={"stand_count": 0}), coil)
    with pytest.raises(InputError, match="1 or more"):
        coil_segments(line, coil, segments=0)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    faults = [
        {"name": "bending_error", "stand": 7, "start_s": 25.0, "coils": [3]},
        {"name": "gap_zero_error", "stand": 7, "severity": 10.0, "start_s": 30.0, "coils": [4]},
        {"name": "gap_zero_error", "stand": 7, "severity": 10.0, "coils": [5]},
    ]
    scenario = Scenario(mill="hsm2150", product="q195-4.00x1500", coils=5, keep_twins=False, faults=faults)
    data = simulate(scenario, tmp_path_factory.mktemp("shape"))
    return data, Truth(data.folder), segment_table(data)


def test_simulated_segments_follow_the_true_strip(simulated):
    data, truth, table = simulated
    for coil_id in data.coils.index[:3]:
        rows = table[table["coil"] == coil_id].reset_index()
        true = truth.quality(coil_id).iloc[50:950].groupby(np.arange(900) // 45).mean()
        true["crown_error_um"] = true["crown_um"] - data.coils.loc[coil_id, "crown_target_um"]
        # The crown gauge errs by about 3 um rms, and all three lag, so that a step is late by a part of one segment.
        for name, most in (("crown_error_um", 9.0), ("flatness_iu", 1.5), ("quarter_wave_iu", 1.5)):
            assert np.sort(np.abs(rows[name] - true[name]))[-2] < most
        assert rows["position_m"].to_numpy() == pytest.approx(true["position_m"].to_numpy(), rel=0.05, abs=1.5)
        assert (rows["edge_wave"] != (true["flatness_iu"] > 10)).sum() <= 1
    assert 5 < rows["edge_wave"].sum() < 18


def test_the_first_healthy_segment_is_near_the_set_up(simulated):
    data, _, table = simulated
    facts = data.coils.iloc[1]
    row, entry_mm = table[table["coil"] == facts.name].iloc[0], facts["bar_mm"]
    for stand in (f"f{number}" for number in range(1, 8)):
        for name, share in (("force_kn", 0.15), ("speed_mps", 0.05), ("temperature_c", 0.02)):
            assert row[f"{stand}_{name}"] == pytest.approx(facts[f"{stand}_setup_{name}"], rel=share)
        assert row[f"{stand}_shift_mm"] == pytest.approx(facts[f"{stand}_setup_shift_mm"], abs=0.1)
        exit_mm = facts[f"{stand}_setup_thickness_mm"]
        assert row[f"{stand}_reduction_mm"] == pytest.approx(entry_mm - exit_mm, rel=0.1, abs=0.1)
        entry_mm = exit_mm


def test_cobbles_are_marked_or_leave_no_rows(simulated):
    data, truth, table = simulated
    assert truth.coils["cobble"].notna().tolist() == [False, False, False, True, True]
    assert table.groupby("coil", sort=False)["complete"].all().tolist() == [True, True, True, False]
    assert table.notna().all(axis=None)
    with pytest.raises(InputError, match="no strip of these coils reached the shape gauges"):
        segment_table(data, data.coils.index[4:])


def test_the_table_of_a_data_set_is_that_of_its_coils(simulated):
    data, _, table = simulated
    each = [coil_segments(data.line, coil) for coil in data.read(data.coils.index[:4])]
    pd.testing.assert_frame_equal(table, pd.concat(each, ignore_index=True))
    assert len(segment_table(data, data.coils.index[:2], segments=7)) == 14


@pytest.mark.parametrize("stands", [5, 7])
@pytest.mark.parametrize("stand", [1, 2, 4, -1])
@pytest.mark.parametrize(("reading_kn", "until_s"), [(0.0, 29.0), (9000.0, np.inf)])
def test_a_force_that_is_frozen_from_the_start_moves_no_segment(stands, stand, reading_kn, until_s):
    line, coil = plant(stands)
    force = f"f{stand % (stands + 1)}_force_kn"
    frozen = coil.signals.assign(**{force: coil.signals[force].mask(coil.signals["time_s"] < until_s, reading_kn)})
    table, whole = coil_segments(line, replace(coil, signals=frozen)), coil_segments(line, coil)
    pd.testing.assert_frame_equal(table.drop(columns=force), whole.drop(columns=force), atol=0.05, rtol=0.002)


@pytest.mark.parametrize("stand", [1, 2, 7])
def test_a_simulated_coil_with_a_frozen_force_has_the_segments_of_its_twin(tmp_path, stand):
    faults = [{"name": "channel_frozen", "stand": stand}]
    data = simulate(Scenario(mill="hsm2150", product="q195-4.00x1500", coils=1, faults=faults), tmp_path)
    (coil,) = data.read()
    table, twin = (
        coil_segments(data.line, replace(coil, signals=s)) for s in (coil.signals, Truth(tmp_path).twin(coil.id))
    )
    assert table["complete"].tolist() == [True] * 20
    assert table["position_m"].to_numpy() == pytest.approx(twin["position_m"].to_numpy(), rel=0.015, abs=1.0)


def test_sound_forces_are_not_mended_wherever_the_recording_ends(simulated):
    data = simulated[0]
    for coil in data.read():
        for end in range(1, len(coil.signals), 37):
            assert not mended_loads(data.line, Tracking(data.line, replace(coil, signals=coil.signals[:end:5])))
