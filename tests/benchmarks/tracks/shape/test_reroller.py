import numpy as np
import pytest
from scipy.optimize import brute

from millbench.benchmarks.tracks.shape.defective_coils import rerolled_effects
from millbench.benchmarks.tracks.shape.optimiser import best_move
from millbench.benchmarks.tracks.shape.reroller import MOST_LOAD_CHANGE, SHAPE, Reroller
from millbench.methods.explanation.sound_medians import SoundMedians
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.records.coil import Coil
from millbench.records.views.shape import coil_segments, feature_stages
from millbench.scenarios import Scenario, simulate
from millbench.scenarios.rerolling import SavedCoil


class Vetter:
    """The last of a few coils with one fault, and the segment table that a plant would record after any move."""

    def __init__(self, folder, product="q235b-5.75x1500", **fault):
        scenario = {"mill": "hsm2150", "product": product, "coils": 3, "sample_period_s": 0.1}
        data = simulate(Scenario.model_validate(scenario | {"faults": [fault]}), folder / "data")
        *_, self.coil = data.read()
        self.line, self.saved = data.line, SavedCoil(data.folder, self.coil.id)
        self.reroller, self.features = Reroller(self.saved, 20), list(feature_stages(data.line))
        self.segments = coil_segments(data.line, self.coil)
        self.means = self.segments[self.features].mean()

    def recorded(self, rolled):
        return coil_segments(self.line, Coil("again", self.coil.facts, rolled.signals(5)))

    def after(self, **changes):
        set_points = self.reroller.set_points(self.reroller.move_for(changes, self.means))
        return self.recorded(self.saved.roll(set_points))[self.features].mean()


@pytest.fixture(scope="module")
def ground(tmp_path_factory):
    return Vetter(tmp_path_factory.mktemp("ground"), name="wrong_roll_crown", stand=7, severity=3.0)


@pytest.fixture(scope="module")
def jacks(tmp_path_factory):
    return Vetter(tmp_path_factory.mktemp("jacks"), name="bending_error", stand=7, severity=1.2, start_s=30.0)


def test_true_segments_are_the_ones_that_the_gauges_read(jacks):
    read = jacks.segments[["crown_error_um", "flatness_iu", "quarter_wave_iu"]].to_numpy().T / [[20], [10], [10]]
    assert np.median(np.abs(jacks.reroller.as_rolled.errors[SHAPE] - read)) < 0.1
    assert 0 < jacks.segments["defective"].sum() < 20
    assert (jacks.reroller.as_rolled.defective != jacks.segments["defective"]).sum() <= 1
    assert not jacks.reroller.twin.defective.any()


@pytest.mark.parametrize(
    ("feature", "share"),
    [
        ("f4_bending_kn", 0.1),
        ("f3_force_kn", -0.05),
        ("f5_reduction_mm", 0.1),
        ("f5_gap_mm", 0.02),
        ("f4_speed_mps", 0.05),
    ],
)
def test_the_mill_follows_advice_and_holds_the_ordered_thickness(ground, feature, share):
    asked = share * ground.means[feature]
    after = ground.after(**{feature: asked})
    # Load is shared out again, so the other stands take back part of a change of force, reduction or gap.
    assert 0.4 < (after[feature] - ground.means[feature]) / asked < 1.6
    assert after.filter(like="reduction").sum() == pytest.approx(ground.means.filter(like="reduction").sum(), abs=0.03)


def test_advice_stops_at_the_limits(ground):
    after = ground.after(f2_shift_mm=-1e9, f4_bending_kn=1e9)
    assert after["f2_shift_mm"] == pytest.approx(ground.line.limits["f2_shift_mm"][0], abs=1)
    assert after["f4_bending_kn"] == pytest.approx(ground.line.limits["f4_bending_kn"][1], rel=0.03)
    move = ground.reroller.move_for({"f3_force_kn": 1e9}, ground.means)
    assert ground.reroller.set_points(move).load == {3: 1 + MOST_LOAD_CHANGE}


def test_what_cannot_be_set_does_not_reach_the_mill(ground):
    changes = {"ordered_width_mm": -300, "ordered_thickness_mm": 1, "f7_temperature_c": 50, "rolling_time_s": 9}
    assert not ground.reroller.move_for(changes, ground.means).any()


def test_strip_pushed_out_of_its_finishing_temperature_is_defective_though_flat(tmp_path):
    thin = Vetter(tmp_path, "sphc-2.75x1270", name="bearing_drag")
    slow = thin.reroller.roll(-0.45 * np.eye(22)[-1])  # within the usual reach, the sprays make up for speed
    pushed = slow.pushed_out & (slow.shape_error < 1)
    assert pushed.any()
    assert slow.defective[pushed].all()


def test_a_schedule_that_the_mill_refuses_loses_the_whole_coil(jacks):
    refused = jacks.reroller.roll(-0.95 * np.eye(22)[-2])
    assert refused.stopped
    assert refused.defective.all()


def test_a_finishing_temperature_that_was_already_out_is_not_blamed_on_advice(tmp_path):
    reroller = Vetter(tmp_path, name="fdt_pyrometer_steamed").reroller
    assert np.abs(reroller.as_rolled.errors[1]).max() > 1
    assert not reroller.roll(0.01 * reroller.reach).pushed_out.any()


def test_the_oracle_does_at_least_as_well_as_a_grid_over_the_last_stands_set_points(ground, jacks):
    for reroller in (ground.reroller, jacks.reroller):
        axes = np.eye(len(reroller.reach))[[6, 13]] * reroller.reach

        def defects(shares, reroller=reroller, axes=axes):
            return reroller.roll(shares @ axes).defective.sum()

        least = brute(defects, [(-0.8, 0.8)] * 2, Ns=9, finish=None, full_output=True)[1]
        move = best_move(reroller, 120)
        assert reroller.roll(move).defective.sum() <= least < reroller.as_rolled.defective.sum()
        assert (np.abs(move) <= reroller.reach * (1 + 1e-9)).all()


def test_the_oracle_keeps_its_budget_and_repeats(ground, monkeypatch):
    moves, roll = [], ground.reroller.roll
    monkeypatch.setattr(ground.reroller, "roll", lambda move: moves.append(move) or roll(move))
    first = best_move(ground.reroller, 5)
    assert len(moves) == 5
    assert (first == best_move(ground.reroller, 5)).all()


def effects_of(vetter, entry_features):
    twin = vetter.recorded(vetter.saved.twin())[vetter.features]
    usual = SoundMedians(LabelledSegments(twin, np.zeros(len(twin), bool), None, None))
    return rerolled_effects(vetter.reroller, vetter.segments[vetter.features][-2:], usual, entry_features).mean()


def test_putting_the_cause_right_helps_and_undoing_the_controllers_answer_does_not(ground, jacks):
    effects = effects_of(jacks, ["f7_bending_kn"])
    assert effects.idxmax() == "f7_bending_kn"
    assert effects.max() > 1
    assert effects_of(ground, [])["f7_bending_kn"] < -0.3
