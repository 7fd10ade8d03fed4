import pandas as pd

from millbench.benchmarks.output.blocks import page
from millbench.benchmarks.vetting.alarm_load import alarm_load
from millbench.benchmarks.vetting.black_box import Conduct, Timing
from millbench.benchmarks.vetting.conduct_report import conduct_blocks
from millbench.benchmarks.vetting.criteria import CONDITIONS

TAG = "<i>PLANT.HSM.FINISHING.F7.BENDING.WORK_ROLL.OPERATOR_SIDE.FORCE_DEVIATION_HIGH_HIGH</i>"


def test_a_loud_service_under_every_condition_fits_the_page(tmp_path, open_page):
    alarms = pd.DataFrame({"tag": TAG, "start_s": range(0, 3000, 2)}).eval("end_s = start_s + 1")
    conduct = Conduct(alarm_load(alarms, 0, 7200), Timing(1_234_567, 12_345, 1_234, 0.1, 0.01, 0.2, 12.5, 1234.5))
    blocks = conduct_blocks("service", dict.fromkeys([*CONDITIONS, "replay"], conduct))
    (tmp_path / "page.html").write_bytes(page("Vetting", blocks))
    shown = open_page(tmp_path / "page.html")
    assert TAG in shown.inner_text("main") and "The most is 300." in shown.inner_text("figcaption")
