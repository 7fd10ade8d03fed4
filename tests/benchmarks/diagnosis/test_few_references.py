import runpy
from dataclasses import replace
from pathlib import Path

import pytest

import millbench
from millbench.scenarios import Scenario

STUDY = runpy.run_path(str(Path(__file__).parents[3] / "results" / "studies" / "real_coils.py"))


def with_signal(coil, channel, change):
    values, late = coil.signals[channel], coil.signals["time_s"] > 35
    return replace(coil, signals=coil.signals.assign(**{channel: change(values, late)}))


@pytest.mark.parametrize(("line", "names"), [("1580", ("A1", "A2")), ("2250", ("B1", "B2"))])
def test_one_real_coil_and_its_mill_pass_the_other_and_find_its_faults(reference_data, tmp_path, line, names):
    both = [STUDY["calibrated"](reference_data / "real-coils" / line, name, tmp_path) for name in names]
    for (reference, mill), (other, own_mill) in (both, both[::-1]):
        diagnose, (coil,) = millbench.Diagnoser(reference, mill=mill).diagnose, other.read()
        healthy = diagnose(coil)
        assert (healthy.summary.verdict, healthy.findings["thickness"].tone) == ("no verdict", "good")
        for channel, change in {
            "f4_force_kn": lambda values, late: values * (1 + 0.1 * late),
            "f3_force_kn": lambda values, late: values * 1.5,
            "f2_tension_mpa": lambda values, late: values.mask(late).ffill(),
        }.items():
            assert diagnose(with_signal(coil, channel, change)).summary.channel == channel
        found = diagnose(dict(STUDY["with_faults"](other, own_mill, ["bending_error"]))["bending_error"])
        assert (found.summary.verdict, found.summary.channel) == ("fault", "f4_bending_kn")
        assert 30 < found.findings["thickness"].answer["alarm_starts_s"][0] < 35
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
