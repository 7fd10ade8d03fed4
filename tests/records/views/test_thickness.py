from millbench.records.line import Line, Stage
from millbench.records.views.thickness import stand_variables, thickness_variables

SIGNALS = ["speed_mps", "entry_thickness_mm", "force_kn", "gap_mm", "bending_kn", "torque_knm"]


def line_with(absent=()):
    channels = [f"f{stand}_{signal}" for stand in range(1, 8) for signal in SIGNALS]
    channels += [f"f{span}_tension_mpa" for span in range(1, 7)] + ["rdt_c", "fet_c", "fdt_c", "thickness_mm"]
    return Line(
        format=1,
        name="seven stands",
        origin="imported",
        sample_period_s=0.1,
        units={},
        stages=(Stage(name="all", channels=tuple(each for each in channels if each not in absent)),),
        quality_channel="thickness_mm",
        gauges=("thickness_mm",),
        stand_count=7,
    )


def test_seven_stands_have_the_papers_49_entries_and_43_variables():
    line = line_with()
    assert [len(stand_variables(line, stand)) for stand in range(1, 8)] == [7] * 7
    assert len(thickness_variables(line)) == 43
    assert stand_variables(line, 3)["back tension"] == stand_variables(line, 2)["front tension"] == "f2_tension_mpa"


def test_unrecorded_channels_are_left_out():
    absent = {"f2_bending_kn", "fdt_c"}
    assert set(thickness_variables(line_with())) - set(thickness_variables(line_with(absent))) == absent
