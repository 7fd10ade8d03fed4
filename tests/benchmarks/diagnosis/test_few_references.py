import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import millbench
from millbench.scenarios import Scenario
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.calibration import calibrate
from millbench.scenarios.plant.mill_file import mill_file_text
from millbench.scenarios.plant.responses import graft, quiet_mill
from millbench.scenarios.plant.summaries import summarised
from millbench.simulator.faults import Fault

MAPPINGS = Path(__file__).parents[3] / "examples" / "real-coils"


def imported(source, name, folder):
    files = shutil.copytree(source, folder / f"{name}-files", ignore=shutil.ignore_patterns("c*", f"?[!{name[1]}]_*"))
    files.chmod(0o700)
    pd.read_csv(source / "coils.csv").query("coil == @name").to_csv(files / "coils.csv", index=False)
    millbench.import_exports([files], folder / name, mapping=MAPPINGS / f"{source.name}.toml")
    return millbench.DataSet(folder / name)


def with_signal(coil, channel, change):
    values, late = coil.signals[channel], coil.signals["time_s"] > 35
    return replace(coil, signals=coil.signals.assign(**{channel: change(values, late)}))


@pytest.mark.parametrize(("line", "names"), [("1580", ("A1", "A2")), ("2250", ("B1", "B2"))])
def test_one_real_coil_and_its_mill_pass_the_other_and_find_its_faults(reference_data, tmp_path, line, names):
    both = [imported(reference_data / "real-coils" / line, name, tmp_path) for name in names]
    for reference, other in (both, both[::-1]):
        (mill := tmp_path / "mill.toml").write_text(mill_file_text(calibrate(reference.folder).mill))
        diagnose, (coil,) = millbench.Diagnoser(reference, mill=mill).diagnose, other.read()
        healthy = diagnose(coil)
        assert (healthy.summary.verdict, healthy.findings["thickness"].tone) == ("no verdict", "good")
        for channel, change in {
            "f4_force_kn": lambda values, late: values * (1 + 0.1 * late),
            "f3_force_kn": lambda values, late: values * 1.5,
            "f2_tension_mpa": lambda values, late: values.mask(late).ffill(),
        }.items():
            assert diagnose(with_signal(coil, channel, change)).summary.channel == channel

    quiet = quiet_mill(load_mill(mill))
    fault, (own,) = Fault(name="bending_error", stand=5, start_s=30), reference.read()
    bent = graft(quiet, reference.line, own, summarised(reference.line, [own]), fault, 1)
    (mill := tmp_path / "other.toml").write_text(mill_file_text(calibrate(other.folder).mill))
    found = millbench.Diagnoser(other, mill=mill).diagnose(bent.coil)
    assert (found.summary.verdict, found.summary.channel) == ("fault", "f5_bending_kn")
    assert found.findings["thickness"].answer["alarm_starts_s"][0] == pytest.approx(bent.active_s[0][0], abs=3)
    assert b"simulated on the mill" in found.html()


def test_one_simulated_coil_serves_too_but_only_with_a_mill(tmp_path):
    faults = [{"name": "tension_too_high", "stand": 3, "start_s": 30, "coils": [4]}]
    faults += [{"name": "spray_stuck_open", "stand": 5, "start_s": 30, "severity": 0.5, "coils": [5]}]
    scenario = Scenario(
        mill="hsm1580", product="q345b-3.00x866", coils=5, sample_period_s=0.2, recording="plant", faults=faults
    )
    data = millbench.simulate(scenario, tmp_path / "data")
    others = data.coils.index[1:]
    diagnoser = millbench.Diagnoser(data, without=set(others), mill="hsm1580", lazy=True)
    *healthy, tight, wet = (diagnoser.diagnose(coil).findings["thickness"] for coil in data.read(others))
    assert [each.answer["alarm_starts_s"] for each in healthy] == [[], []]
    assert tight.answer["channel"] == "f3_tension_mpa"
    assert "isc5_flow_m3h" in wet.summary
    alone = millbench.Diagnoser(data, without=set(others), lazy=True).diagnose(data.coil(others[0]))
    assert "--mill" in alone.findings["thickness"].summary
