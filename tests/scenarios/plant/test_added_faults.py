import numpy as np
import pytest

from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.truth import Truth
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.added_faults import add_faults
from millbench.scenarios.plant.responses import add_fault, quiet_mill
from millbench.scenarios.plant.summaries import summarised
from millbench.scenarios.study import Study
from millbench.simulator.faults import Fault

ONE_COIL = {"seed": 7, "campaigns": 1, "coils": 1, "bare": False, "product": "q345b-3.00x866"}
STUDY = Study(training_campaigns=1, limit_campaigns=1, test_campaigns=1, coils_per_campaign=2, severities=(1.0,))


@pytest.fixture(scope="module")
def healthy(record):
    data = DataSet(record(**ONE_COIL))
    return data.line, next(data.read())


def with_fault(calibration, line, coil, **fault):
    return add_fault(quiet_mill(calibration.mill), line, coil, summarised(line, [coil]), Fault(**fault), key=1)


@pytest.mark.parametrize(
    ("fault", "channel"),
    [
        ({"name": "gap_zero_error", "stand": 3, "start_s": 25.0}, "f4_force_kn"),
        ({"name": "bending_error", "start_s": 25.0}, "flatness_iu"),
        ({"name": "spray_stuck_open", "stand": 2, "start_s": 25.0}, "isc5_flow_m3h"),
        ({"name": "wrong_grade"}, "f2_force_kn"),
    ],
)
def test_an_added_fault_looks_like_the_hidden_mill_s_own(calibration, record, healthy, fault, channel):
    line, coil = healthy
    real = DataSet(record(**ONE_COIL, faults=[fault]))
    added = with_fault(calibration, line, coil, **fault)
    body = slice(175, 225)  # 35 to 45 s
    true_change, added_change = (
        (each.signals - coil.signals)[channel][body].mean() for each in (next(real.read()), added.coil)
    )
    assert added_change == pytest.approx(true_change, rel=0.25)
    assert np.ravel(added.active_s) == pytest.approx(np.concatenate(Truth(real.folder).faults["active_s"][0]), abs=1.5)


def test_nothing_changes_before_the_onset_and_the_noise_stays_the_plant_s(calibration, healthy):
    line, coil = healthy
    added = with_fault(calibration, line, coil, name="drive_droop", start_s=30.0)
    before = coil.signals["time_s"] < added.active_s[0][0] - 1e-6
    assert before.sum() > 100 and added.coil.signals[before].equals(coil.signals[before])
    steps = [each.signals["f3_tension_mpa"][200:280].diff().dropna() for each in (coil, added.coil)]
    assert np.corrcoef(steps)[0, 1] > 0.99


def test_a_coarse_recording_stays_as_coarse(calibration, healthy):
    line, coil = healthy
    coarse = Coil(coil.id, coil.facts, coil.signals.assign(f2_force_kn=(coil.signals["f2_force_kn"] / 10).round() * 10))
    force_kn = with_fault(calibration, line, coarse, name="wrong_grade").coil.signals["f2_force_kn"]
    assert (force_kn % 10 == 0).all() and force_kn.median() > 1.05 * coarse.signals["f2_force_kn"].median()


def test_a_recorder_fault_acts_on_the_real_reading(calibration, healthy):
    line, coil = healthy
    added = with_fault(calibration, line, coil, name="channel_late", channel="f2_gap_mm", start_s=20.0).coil.signals
    assert added["f2_gap_mm"][150:200].to_numpy() == pytest.approx(coil.signals["f2_gap_mm"][140:190], abs=1e-5)
    assert added.drop(columns="f2_gap_mm").equals(coil.signals.drop(columns="f2_gap_mm"))


def test_earlier_coils_train_and_half_of_the_later_ones_get_a_fault(calibration, plant, tmp_path):
    data, source = add_faults(plant, calibration.mill, STUDY, tmp_path).data, DataSet(plant)
    truth = Truth(data.folder).coils
    assert truth["role"].tolist() == ["train"] * 20 + ["limits"] * 10 + ["test"] * 20
    assert truth.groupby("role")["fault_count"].sum().to_dict() == {"train": 0, "limits": 0, "test": 10}
    for new, old in zip(data.read(), source.read(), strict=True):
        assert new.signals["time_s"].equals(old.signals["time_s"])
        assert new.signals.equals(old.signals) == (truth.at[new.id, "fault_count"] == 0)


def test_a_mill_that_rolls_none_of_the_coils_is_refused(plant, tmp_path):
    mill = load_mill("hsm1580")
    foreign = mill.model_copy(update={"grades": {"other": mill.grades["sphc"]}})
    with pytest.raises(InputError, match="rolls none of the test coils"):
        add_faults(plant, foreign, STUDY, tmp_path / "out")
    assert not (tmp_path / "out").exists()
