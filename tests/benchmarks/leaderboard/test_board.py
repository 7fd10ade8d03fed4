import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import millbench
from millbench.benchmarks.tracks import TRACKS

SUITE = """
mills = ["hsm2150"]
tracks = ["detect"]
[data]
training_campaigns = {size}
limit_campaigns = 1
test_campaigns = 8
coils_per_campaign = 4
faults = ["gap_zero_error", "temperature_dip", "bending_error"]
severities = [1.0]
sample_period_s = 0.5
products = 1
"""
ODD = r"=a_b & 5% $x$ <i>\end{table}"
METRIC = "missed_rate"


class Watch:
    def __init__(self, channel="fet_c"):
        self.channel = channel

    def fit(self, line, training, limits):
        pass

    def detect(self, coil):
        score = millbench.hold_readings(coil).signals[self.channel].diff().abs().fillna(0).to_numpy(float)
        return millbench.Detection(score, score > 5)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MILLBENCH_CACHE_DIR", str(folder / "cache"))
        for name, size, options in (
            ("a", 2, {"methods": {ODD: Watch, "mine": Watch, "residual": "residual"}}),
            ("b", 2, {"methods": {"mine": Watch}, "parameters": {"mine": {"channel": "f3_gap_mm"}}}),
            ("small", 1, {"methods": {"mine": Watch}}),
            ("seed", 2, {"methods": {"mine": Watch}, "seed": 1}),
        ):
            (folder / "suite.toml").write_text(SUITE.format(size=size))
            millbench.run(folder / "suite.toml", folder / name, **options)
    return folder


def figure(run, method):
    rows = pd.DataFrame(json.loads((run / "scorecard.json").read_bytes())["rows"])
    return rows.query("method == @method and group == 'all' and metric == @METRIC").iloc[0]


def test_runs_on_the_same_coils_share_a_table_in_every_form(runs, tmp_path):
    board = millbench.leaderboard([runs / "a", runs / "b", runs / "a"], tmp_path, metrics=METRIC)
    table = board.to_frame().set_index("method")
    assert set(table.index) == {ODD, "mine", "mine(channel='f3_gap_mm')", "residual", "zscore", "random", "oracle"}
    assert table.loc["mine(channel='f3_gap_mm')", "value"] == figure(runs / "b", "mine")["value"]
    assert table["value"][:-1].is_monotonic_increasing and pd.isna(table.loc["oracle", "rank"])
    assert table.loc["mine", "rank"] == table.loc[ODD, "rank"]
    assert (table.drop("oracle")[["fit_s", "answer_s"]] > 0).all(axis=None)

    assert f"'{ODD}" in pd.read_csv(tmp_path / "leaderboard.csv")["method"].tolist()
    latex, html = ((tmp_path / f"leaderboard.{suffix}").read_text("utf-8") for suffix in ("tex", "html"))
    assert latex.isascii() and latex.count(r"\end{table}") == 1 and r"a\_b \& 5\% \$x\$" in latex
    assert "<i>" not in html + board._repr_html_() and "data:image/svg+xml" in board._repr_html_()
    assert ElementTree.parse(tmp_path / "critical-difference-detect.svg").getroot().tag.endswith("svg")
    assert b"/Type3" not in (tmp_path / "critical-difference-detect.pdf").read_bytes()


def test_the_page_in_a_browser_and_the_report_mark_the_same_methods_as_near_the_best(runs, tmp_path, open_page):
    near = millbench.leaderboard(runs / "a", tmp_path).standings[0].near_the_best
    page = open_page(tmp_path / "leaderboard.html")
    assert ODD in page.inner_text("table") and page.locator("i").count() == 0
    best, following = (page.locator("td:nth-child(2)").nth(place).inner_text() for place in (0, 1))
    assert page.inner_text("h2 + p").startswith(f"{best} leads {following} by")
    assert ("beyond noise" in page.inner_text("h2 + p")) == (not near)
    every_metric = [metric.name for metric in TRACKS["detect"].metrics if metric.headline]
    millbench.leaderboard(runs / "a", tmp_path, metrics=every_metric)
    assert open_page(tmp_path / "leaderboard.html").locator("th").count() == len(every_metric) + 4
    marked = open_page(runs / "a/report.html").locator(".leaderboard tr", has_text="†").locator("th")
    assert set(marked.evaluate_all("cells => cells.map(each => each.firstChild.data.trim())")) == near


def test_those_near_the_best_are_those_that_compare_cannot_call_worse(runs):
    table = millbench.leaderboard(runs / "a", metrics=METRIC).to_frame().dropna(subset="rank")
    best, *others = table["method"]
    gates = millbench.compare(runs / "a", methods=others, against=best, metrics=METRIC, margin=0).gates
    near = table.set_index("method")["near_the_best"]
    assert near[others].to_dict() == {gate.method: gate.verdict != "worse" for gate in gates}
    assert set(near) == {True, False}


def test_seeds_are_averaged_and_a_method_needs_all_of_them(runs):
    board = millbench.leaderboard([runs / "a", runs / "seed"], metrics=METRIC)
    row, values = (
        board.to_frame().set_index("method").loc["zscore"],
        [figure(runs / n, "zscore") for n in ("a", "seed")],
    )
    low, high = stats.ttest_1samp([each["value"] for each in values], 0).confidence_interval()
    assert row["value"] == pytest.approx(np.mean([each["value"] for each in values]))
    assert row["low"] <= max(low, 0) + 1e-9 and row["high"] >= min(high, 1) - 1e-9
    assert ODD not in set(board.to_frame()["method"]) and "one of the seeds" in board.to_markdown()


def test_other_training_sizes_get_their_own_table_and_a_curve(runs, tmp_path):
    board = millbench.leaderboard([runs / "small", runs / "a"], tmp_path, metrics=METRIC, times=False)
    assert board.to_frame().groupby("table")["training_coils"].first().tolist() == [8, 4]
    [axes] = board.figures["learning-curves-detect"].axes
    curves = dict(zip((text.get_text() for text in axes.get_legend().get_texts()), axes.lines, strict=True))
    assert curves["zscore"].get_ydata().tolist() == [figure(runs / name, "zscore")["value"] for name in ("small", "a")]
    millbench.leaderboard(runs / "a", tmp_path)
    assert not list(tmp_path.glob("learning*"))


def test_a_scorecard_alone_will_do_and_other_coils_are_kept_apart(runs, tmp_path):
    card = json.loads((runs / "b/scorecard.json").read_bytes())
    card["data_sets"][0]["definition"] = "an edited mill"
    (tmp_path / "scorecard.json").write_text(json.dumps(card))
    assert millbench.leaderboard([runs / "a", tmp_path]).to_frame()["table"].max() == 2
    shutil.copy(runs / "b/scorecard.json", tmp_path)
    frame = millbench.leaderboard([runs / "a", tmp_path]).to_frame()
    assert frame["table"].max() == 1 and frame["near_the_best"].isna().all()


@pytest.mark.parametrize(
    ("run", "options", "message"),
    [("nowhere", {}, "has no scorecard"), ("a", {"metrics": "mised_rate"}, METRIC), ("a", {"group": "x"}, "--group")],
)
def test_bad_input(runs, run, options, message):
    with pytest.raises(millbench.InputError, match=message):
        millbench.leaderboard(runs / run, **options)
