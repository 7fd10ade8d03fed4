import pytest
from markdown_it import MarkdownIt

from millbench.benchmarks.output.markup import plain
from millbench.benchmarks.reports.pages import scorecard_page
from millbench.benchmarks.reports.scorecard import Difference, Scorecard
from millbench.benchmarks.reports.wording import omissions
from millbench.benchmarks.runner.result import Skip


@pytest.mark.parametrize(
    "name", ["<script>x</script>", "a|b", "*a* _b_ `c` ~~d~~", "![a](b)", "&lt;", "a\\", "f1_gap_mm"]
)
def test_names_stay_text_in_a_table(name):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(f"| {plain(name)} |\n| --- |")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert [(child.type, child.content) for child in cell.children] == [("text", name)]


@pytest.mark.parametrize(
    ("track", "metric", "low", "high", "verdict"),
    [
        ("detect", "missed_rate", -0.2, -0.1, "help"),
        ("detect", "missed_rate", 0.1, 0.2, "hurt"),
        ("isolate", "top1", 0.1, 0.2, "help"),
        ("isolate", "top1", -0.1, 0.2, "no clear difference"),
        ("isolate", "top1", None, None, "too few campaigns to tell"),
    ],
)
def test_the_verdict_on_weights_follows_the_interval_and_the_metrics_direction(track, metric, low, high, verdict):
    row = {"track": track, "method": "wkpls", "baseline": "kpls", "group": "all", "metric": metric, "n": 9}
    scorecard = Scorecard(
        suite="s",
        seed=0,
        versions={"millbench": "0"},
        show_gauges=False,
        parameters={},
        differences=[Difference(**row, value=high or 0, low=low, high=high)],
        **{name: [] for name in ("data_sets", "failures", "skips", "rows")},
    )
    assert scorecard_page(scorecard).endswith(f"| {verdict} |\n")


def test_skips_with_one_reason_are_one_sentence():
    skips = [Skip(method=name, mill=mill, reason="No gauge.") for name in "ab" for mill in "mn"]
    scorecard = Scorecard.model_construct(data_sets=[], skips=[*skips, Skip(method="c", mill="m", reason="No gauge.")])
    assert list(omissions(scorecard)) == ["Skipped a, b on m, n: No gauge.", "Skipped c on m: No gauge."]
