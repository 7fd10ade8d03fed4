"""The example exports, from import to a page."""

import pickle
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.diagnosis import saving, temperature
from millbench.benchmarks.diagnosis.diagnoser import Diagnoser
from millbench.benchmarks.diagnosis.pages import diagnose
from millbench.benchmarks.diagnosis.past_cases import PastCases
from millbench.benchmarks.diagnosis.words import place_words
from millbench.benchmarks.tracks.shape.reroller import Reroller
from millbench.cli import main
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.importing.exports import import_exports
from millbench.records.views.shape import SEGMENTS, coil_segments
from millbench.scenarios.rerolling import SavedCoil

BENT, HEALTHY, CHILLED = "H26-0059", "H26-0060", "H26-0064"
COILS = (BENT, HEALTHY, CHILLED)


@pytest.fixture(scope="module")
def findings(plant, diagnoser):
    return {coil.id: diagnoser.diagnose(coil).findings for coil in plant.read(COILS)}


@pytest.fixture(autouse=True)
def own_key(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "user_config_path", lambda *_, **__: tmp_path)


def with_only(plant, folder, channels):
    """The same coils with a few channels, and no ledger."""
    folder.mkdir()
    pd.read_parquet(plant.folder / "signals.parquet", columns=["coil", "time_s", *channels]).to_parquet(
        folder / "s.parquet"
    )
    plant.coils[["grade", "width_mm", "thickness_mm", "fdt_target_c"]].to_csv(folder / "coils.csv")
    import_exports([folder], folder / "data")
    return DataSet(folder / "data")


def test_an_iba_export_in_tonnes_force_reads_back_as_it_was_simulated(exported):
    simulated, ids, plant = exported
    assert plant.coils.index.tolist() == list(ids) and plant.line.stages == simulated.line.stages
    for own, back in zip(simulated.read(), plant.read(), strict=True):
        assert len(own.signals) - len(back.signals) in (0, 1)  # the last sample may show no strip
        np.testing.assert_allclose(back.signals[own.signals.columns], own.signals[: len(back.signals)], rtol=1e-5)
    back = plant.coils[simulated.coils.columns].rename(ids)
    pd.testing.assert_frame_equal(back, simulated.coils, check_dtype=False, rtol=1e-5)


def test_and_gives_the_same_diagnosis(exported, findings):
    simulated, ids, plant = exported
    original = Diagnoser(simulated, without=[ids[coil] for coil in COILS])
    found = {coil: original.diagnose(simulated.coil(ids[coil])).findings for coil in COILS}
    for coil in COILS:
        for name, finding in found[coil].items():
            back = findings[coil][name]
            assert (back.tone, back.answer.keys()) == (finding.tone, finding.answer.keys())
            for key, value in finding.answer.items():
                if key == "attributions":  # trees that are grown on rounded values share the credit differently
                    assert next(iter(back.answer[key])) == next(iter(value))
                elif key == "probability":  # and are stopped at another round
                    assert back.answer[key] == pytest.approx(value, abs=0.2)
                elif key == "alarm_starts_s":  # a rounded reading may pass its limit a sample later
                    assert back.answer[key] == pytest.approx(value, abs=1.01 * plant.line.sample_period_s)
                elif isinstance(value, float | dict):
                    assert back.answer[key] == pytest.approx(value, rel=0.01, abs=0.01)
                else:
                    assert back.answer[key] == value
    same_trees = original.diagnose(plant.coil(BENT)).findings["shape"].answer["attributions"]
    assert same_trees == pytest.approx(found[BENT]["shape"].answer["attributions"], abs=0.005)


def test_each_part_finds_what_was_injected(findings):
    assert [each.tone for each in findings[HEALTHY].values()] == ["good"] * 3
    thickness, fdt, shape = (each.answer for each in findings[BENT].values())
    assert thickness["channel"] == "f7_bending_kn" and 20 < thickness["alarm_starts_s"][0] < 23
    assert not fdt["symptoms"] and list(shape["defects"]) == ["edge_wave"]
    assert next(iter(shape["attributions"])) == "f7_bending_kn" and shape["advice"]["f7_shift_mm"] > 50
    fdt = findings[CHILLED]["temperature"].answer
    assert (fdt["path"][0], fdt["ledger"], fdt["by"]) == ("temperature_dip", "plant", "past cases")


@pytest.mark.parametrize(
    "words", ["rdt_c before F1", "crown_um after F7", "f7_gap_mm at F7", "isc2_flow_m3h between F2 and F3", "x1 "]
)
def test_an_instrument_is_placed_where_it_is(plant, words):
    channel, _, place = words.partition(" ")
    assert place_words(plant.line, channel) == place


def test_a_plants_own_word_for_a_cause_is_learned_and_a_new_cause_is_left_to_the_graph(plant, tmp_path):
    data = DataSet(shutil.copytree(plant.folder, tmp_path / "plant"))
    faults = pd.read_parquet(path := data.folder / "truth" / "faults.parquet")
    faults.replace({"fault": {"temperature_dip": "water on the table"}}).to_parquet(path)
    steamed = faults.loc[faults["fault"] == "fdt_pyrometer_steamed", "coil"].tolist()
    coils = [coil for coil in data.coils.index if coil not in (CHILLED, *steamed)]
    healthy = [coil for coil in coils if coil not in set(faults["coil"])]
    reference = temperature.Reference(data, coils, healthy)
    part = temperature.TemperaturePart(reference, PastCases(reference), None, None, 0)
    chilled, new = (part.diagnose(data.coil(coil)) for coil in (CHILLED, steamed[0]))
    assert "because of water on the table" in chilled.summary and not chilled.answer["path"]
    assert "No past case" in new.summary and new.answer["by"] == "graph" and new.answer["path"]


def test_the_advice_from_an_export_cures_most_of_the_coil(exported, findings):
    simulated, ids, _ = exported
    trial = Reroller(SavedCoil(simulated.folder, ids[BENT]), SEGMENTS)
    means = coil_segments(simulated.line, simulated.coil(ids[BENT])).mean(numeric_only=True)
    after = trial.roll(trial.move_for(findings[BENT]["shape"].answer["advice"], means))
    assert after.defective.sum() < trial.as_rolled.defective.sum() / 4 and not after.pushed_out.any()


def test_advice_that_the_gauges_contradict_is_withheld(plant, diagnoser):
    coil = plant.coil(BENT)
    coil.signals["flatness_iu"] *= -1.0
    shape = diagnoser.diagnose(coil).findings["shape"]
    assert list(shape.answer["defects"]) == ["centre_wave"] and not shape.answer["advice"]


def test_a_size_with_no_sound_strip_is_advised_by_its_gauge(plant, diagnoser):
    coil = plant.coil(BENT)
    shape = diagnoser.diagnose(replace(coil, facts={**coil.facts, "width_mm": 1200.0})).findings["shape"]
    assert shape.answer["defects"] and shape.answer["advice"] and "no sound strip of this size" in shape.summary
    assert "kN more bending" in shape.blocks[1]


def test_another_monitor_blames_by_contributions(plant):
    thickness = Diagnoser(plant, without=COILS, monitor="pls-all").diagnose(plant.coil(BENT)).findings["thickness"]
    assert (thickness.answer["channel"], thickness.answer["stand"]) == ("f7_bending_kn", 7)
    assert thickness.blocks[0].head[0].startswith("Path")


def test_a_dead_sensor_leaves_the_fault_of_the_mill_first(plant, diagnoser):
    coil = plant.coil(BENT)
    coil.signals["f2_gap_mm"] = 0.0
    summary = diagnoser.diagnose(coil).summary
    assert summary.channel == "f7_bending_kn" and "bending" in summary.headline
    assert "Also, the reading of F2 gap was dead or frozen" in summary.what and "F2 gap" in summary.actions[-1]


def test_lost_readings_are_passed_over_and_a_lost_channel_is_named(plant, diagnoser):
    coil = plant.coil(BENT)
    coil.signals.loc[50:52, "f2_force_kn"] = np.nan
    thickness = diagnoser.diagnose(coil).findings["thickness"]
    assert thickness.answer["channel"] == "f7_bending_kn" and "3 missing readings" in thickness.blocks[-1]
    without_fdt = diagnoser.diagnose(replace(coil, signals=coil.signals.assign(fdt_c=np.nan))).findings
    assert [each.tone for each in without_fdt.values()] == ["open", "open", "bad"]
    assert "has no fdt_c" in without_fdt["temperature"].summary


@pytest.mark.parametrize("lost", [["thickness_mm", "fdt_c", "crown_um", "flatness_iu"], slice("rdt_c", None)])
def test_a_coil_that_went_mostly_unmeasured_gets_no_clean_verdict(plant, diagnoser, findings, lost):
    assert all(each.answer["unmeasured_share"] < 0.02 for each in findings[HEALTHY].values())
    coil = plant.coil(HEALTHY)
    passing = coil.signals.index[coil.signals["fdt_c"] > 400]
    coil.signals.loc[passing[round(0.3 * len(passing))] :, lost] = np.nan
    for finding in diagnoser.diagnose(coil).findings.values():
        assert finding.tone != "good" and "% of the strip went unmeasured" in finding.summary
        assert finding.answer["unmeasured_share"] == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("witness", ["fdt_c", "f7_force_kn"])
def test_shape_defects_are_found_from_the_gauges_alone(plant, findings, tmp_path, witness):
    data = with_only(plant, tmp_path / "few", [witness, "crown_um", "flatness_iu"])
    diagnoser = Diagnoser(data, without=COILS)
    bent, healthy = (diagnoser.diagnose(data.coil(coil)).findings["shape"] for coil in (BENT, HEALTHY))
    assert (bent.tone, healthy.tone) == ("bad", "good") and "not explained. The reference has no" in bent.summary
    assert bent.answer["defects"] == pytest.approx(findings[BENT]["shape"].answer["defects"], abs=2)
    assert "lack of readings or a target: crown_um, quarter_wave_iu" in healthy.summary


def test_crown_is_judged_on_a_coil_that_lacks_a_feature(plant, diagnoser):
    coil = plant.coil(HEALTHY)
    signals = coil.signals.drop(columns="f3_shift_mm").assign(crown_um=coil.signals["crown_um"] + 60)
    shape = diagnoser.diagnose(replace(coil, signals=signals)).findings["shape"]
    assert shape.answer["defects"] == {"crown_deviation": 20} and "has no f3_shift_mm" in shape.summary


def test_without_a_ledger_it_simulates_one_on_the_mill_and_says_so(plant, tmp_path, monkeypatch):
    monkeypatch.setattr(temperature, "SIMULATED_CASES", 12)
    monkeypatch.setattr(temperature, "SIMULATED_GOOD_CAMPAIGNS", 7)
    data = with_only(plant, tmp_path / "few", ["rdt_c", "fet_c", "fdt_c", "f1_force_kn", "f7_force_kn", "f7_speed_mps"])
    for mill, words in ((None, "with no ledger"), ("hsm1580", "by a simulated ledger")):
        thickness, fdt, shape = (
            Diagnoser(data, without=[CHILLED], mill=mill).diagnose(data.coil(CHILLED)).findings.values()
        )
        assert words in fdt.summary and "temperature_dip" in list(fdt.answer["causes"])[:3]
        assert "has no thickness_mm" in thickness.summary and "has no flatness_iu" in shape.summary
    assert re.search(
        r"from [1-9]\d* cases simulated on the mill hsm1580",
        " ".join(each for each in fdt.blocks if isinstance(each, str)),
    )


def test_the_command_writes_a_page_that_needs_no_other_file_and_keeps_text_as_text(
    plant, diagnoser, tmp_path, monkeypatch, capsys
):
    odd, coil = "../<script>$x$&", plant.coil(BENT)
    coil.signals.assign(coil=odd).to_parquet(tmp_path / "s.parquet")
    plant.coils.loc[[BENT]].rename({BENT: odd}).drop(columns="start").to_parquet(tmp_path / "c.parquet")
    import_exports([tmp_path], tmp_path / "new")
    saving.save(diagnoser, tmp_path / "fitted")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["millbench", "diagnose", "new", "--fitted", "fitted", "--out", "pages"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0 and "Edge wave on" in capsys.readouterr().out
    (path,) = (tmp_path / "pages").iterdir()
    html = path.read_text(encoding="utf-8")
    assert "<script>$x$" not in html and "&lt;script&gt;$x$&amp;" in html and "Move F7 shift from" in html
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    path.write_text("my notes")
    with pytest.raises(InputError, match="not overwritten"):
        diagnose("new", out="pages", fitted="fitted")


class LeavesATrace:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_anothers_fitted_methods_are_not_loaded_unless_trusted(tmp_path):
    saving.save(LeavesATrace(trace := tmp_path / "trace"), tmp_path / "fitted")
    (tmp_path / "signing.key").unlink()
    (tmp_path / "bare").write_bytes(pickle.dumps(LeavesATrace(trace)))
    for name, complaint in (("fitted", "was not saved by this user"), ("bare", "is no file of fitted methods")):
        with pytest.raises(InputError, match=complaint):
            saving.load(tmp_path / name)
    assert not trace.exists()
    saving.load(tmp_path / "fitted", trust=True)
    assert trace.exists()


def test_bad_input_is_refused_before_anything_is_fitted(plant, diagnoser, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for settings, complaint in (
        ({"coils": ["H26-064"]}, "has no coil 'H26-064'. Did you mean"),
        ({"monitor": "plss"}, "Did you mean 'pls'"),
        ({"save": plant.folder / "fitted"}, "is in a data set"),
        ({"save": tmp_path / "notes"}, "not overwritten"),
        ({"fitted": "any", "mill": "hsm1580"}, "is fitted already"),
    ):
        with pytest.raises(InputError, match=complaint):
            diagnose(plant.folder, out=tmp_path, **settings)
    shutil.copy(plant.folder / "line.json", tmp_path)
    (faster := DataSet(tmp_path)).line = plant.line.model_copy(update={"sample_period_s": 0.02})
    with pytest.raises(InputError, match="exported in the same way"):
        diagnoser.check_line(faster)
