from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line, Stage
from millbench.records.views.alignment import Tracking, align

SPACING_M, GAUGE_M, PERIOD_S, LENGTH_M = 5.5, 8.0, 0.05, 60.0
ELONGATION = np.array([1.0, 1.8, 3.0, 4.2])  # of each stand's strip over the first one's
SLIP = np.array([1.10, 1.04, 1.08, 1.02])
HEAD_M = np.cumsum([0, *(SPACING_M / ELONGATION[:-1]), GAUGE_M / ELONGATION[-1]])  # rolled at F1 when it arrives
MARKS = ["fet_c", "f2_gap_mm", "isc2_flow_m3h", "f3_tension_mpa", "f4_gap_mm", "thickness_mm"]
ONE_SAMPLE_M = 1.7 * PERIOD_S  # at the top speed
SAMPLING_M = 3 * ONE_SAMPLE_M  # each end of a delay is timed to a sample, and read to half of one
SLIP_M = 0.1 * SPACING_M  # what the line's distances miss when a bite cannot be seen


@pytest.fixture
def mill():
    """An accelerating mill whose marked channels read which piece of strip is passing them, in closed form."""
    time_s = np.arange(0, 56, PERIOD_S)
    rolled_m, speed_mps = time_s + 0.006 * time_s**2, 1 + 0.012 * time_s
    signals = {"time_s": time_s}

    def piece(head_m):
        return np.where((rolled_m >= head_m) & (rolled_m - head_m <= LENGTH_M), rolled_m - head_m, -99.0)

    for place in range(4):
        loaded = piece(HEAD_M[place]) >= 0
        emptied = ~loaded & (rolled_m > LENGTH_M)
        signals[f"f{place + 1}_force_kn"] = np.where(loaded, 9000.0, 40.0)
        signals[f"f{place + 1}_speed_mps"] = np.where(emptied, 0.3, speed_mps * ELONGATION[place] / SLIP[place])
    heads_m = [HEAD_M[0], HEAD_M[1], HEAD_M[1:3].mean(), *HEAD_M[2:]]
    signals |= {mark: piece(head_m) for mark, head_m in zip(MARKS, heads_m, strict=True)}
    line = Line(
        format=1,
        name="four stands",
        origin="imported",
        sample_period_s=PERIOD_S,
        units={},
        stages=(Stage(name="all", channels=tuple(signals)[1:]),),
        quality_channel="thickness_mm",
        gauges=("thickness_mm",),
        stand_count=4,
        stand_spacing_m=SPACING_M,
        exit_gauge_m=GAUGE_M,
    )
    return line, Coil("a", {}, pd.DataFrame(signals))


def misalignment_m(rows):
    return np.ptp(rows[MARKS].to_numpy(), axis=1).max()


def test_a_row_holds_one_piece_despite_slip_and_acceleration(mill):
    rows = align(*mill)
    assert misalignment_m(rows) < SAMPLING_M
    assert rows.fet_c.min() < SAMPLING_M
    assert rows.fet_c.max() > LENGTH_M - SAMPLING_M
    np.testing.assert_allclose(rows.position_m * SLIP[0], rows.fet_c, atol=SAMPLING_M)


def test_a_row_arrives_with_its_last_channel(mill):
    line, coil = mill
    rows = align(line, coil, ["fet_c", "f2_gap_mm", "absent_mm"])
    recorded = coil.signals.query("f2_gap_mm >= 0")
    assert list(rows) == ["arrival_s", "position_m", "fet_c", "f2_gap_mm"]
    np.testing.assert_array_equal(rows[["arrival_s", "f2_gap_mm"]], recorded[["time_s", "f2_gap_mm"]])


@pytest.mark.parametrize("channels", [MARKS, MARKS[:2], MARKS[:3]])
def test_later_samples_change_no_row(mill, channels):
    line, coil = mill
    whole = align(line, coil, channels)
    for count in range(1, len(coil.signals), 23):
        cut = replace(coil, signals=coil.signals[:count])
        expected = whole[whole.arrival_s <= cut.signals.time_s.iloc[-1]]
        pd.testing.assert_frame_equal(align(line, cut, channels), expected)


@pytest.mark.parametrize(
    ("absent", "worst_m"),
    [(["f2_force_kn"], SLIP_M + SAMPLING_M), ([f"f{stand}_speed_mps" for stand in range(1, 4)], 5)],
)
def test_absent_forces_and_speeds_cost_only_accuracy(mill, absent, worst_m):
    line, coil = mill
    rows = align(line, replace(coil, signals=coil.signals.drop(columns=absent)))
    assert len(rows) > 850
    assert misalignment_m(rows[rows.fet_c.between(1, 50)]) < worst_m


def test_a_load_cell_dropout_loses_no_row(mill):
    line, coil = mill
    signals = coil.signals.copy()
    signals.loc[400:450, ["f4_force_kn", "f3_speed_mps"]] = np.nan
    rows = align(line, replace(coil, signals=signals))
    assert len(rows) == len(align(line, coil))
    assert misalignment_m(rows) < SAMPLING_M


def test_an_idle_stand_is_passed_over(mill):
    line, coil = mill
    idle = replace(coil, signals=coil.signals.assign(f3_force_kn=0.0))
    rows = align(line, idle, ["fet_c", "thickness_mm"])
    assert (rows.fet_c - rows.thickness_mm).abs().max() < 0.3
    assert align(line, idle, ["f3_tension_mpa"]).empty


def test_the_tail_is_what_a_stand_rolls_without_back_tension(mill):
    rows = Tracking(*mill).rows({"f2_gap_mm": 2})
    assert rows.values[rows.in_tail].min() == pytest.approx(LENGTH_M - SPACING_M, abs=ONE_SAMPLE_M)
    assert rows.values[~rows.in_tail].max() == pytest.approx(LENGTH_M - SPACING_M, abs=ONE_SAMPLE_M)


def test_rows_of_a_process_without_stands_stay_as_recorded(mill):
    line, coil = mill
    rows = align(line.model_copy(update={"stand_count": 0}), coil)
    np.testing.assert_array_equal(rows[MARKS], coil.signals[MARKS])


def test_unusable_coils_are_named(mill):
    line, coil = mill
    with pytest.raises(InputError, match="'a': time_s must"):
        align(line, replace(coil, signals=coil.signals[::-1]))
    with pytest.raises(InputError, match="none of the channels crown_um"):
        align(line, coil, ["crown_um"])
