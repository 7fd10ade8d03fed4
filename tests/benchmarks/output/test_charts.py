import json

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from millbench.benchmarks.output.blocks import Chart, Folded, markdown, page
from millbench.benchmarks.output.charts import (
    Curve,
    Edge,
    Limit,
    Node,
    Span,
    bars,
    heat_map,
    node_graph,
    pareto,
    trend,
)
from millbench.benchmarks.output.charts.trends import MOST_POINTS

TEXT = "<i>{a|b}{c}</script>热"
RED = 'path[fill="#c62f1e"], path[fill="rgb(198,47,30)"], path[fill="rgba(198,47,30,1)"]'


def points(x, y, **options):
    return trend([Curve("", x, y)], "", "", **options)["series"][0]["data"]


@given(st.integers(1, 30_000), st.data())
def test_a_long_line_is_thinned_and_keeps_its_spikes_its_ends_and_a_gap(length, data):
    y = np.zeros(length + 4)
    high, low, gap = data.draw(st.lists(st.integers(1, len(y) - 2), min_size=3, max_size=3, unique=True))
    y[[high, low, gap]] = 1, -1, np.nan
    kept = points(np.arange(len(y)), y)
    assert len(kept) <= MOST_POINTS + 3 and kept == sorted(kept, key=lambda point: point[0])
    assert all(point in kept for point in ([0, 0], [high, 1], [low, -1], [gap, None], [len(y) - 1, 0]))


def test_dates_are_drawn_as_the_plants_clock_reads():
    noon = pd.DatetimeIndex(["2026-01-01 12:00"], tz="Asia/Shanghai")
    assert points(noon, [1]) == [[1000 * pd.Timestamp("2026-01-01 12:00Z").timestamp(), 1]]


def test_a_pareto_chart_is_sorted_and_adds_up():
    data = pareto({"a": 1, "b": 3}, "coils")["series"][0]["data"]
    assert [(bar["name"], bar["label"]["formatter"]) for bar in data] == [
        ("b", "3 (75 % so far)"),
        ("a", "1 (100 % so far)"),
    ]


def test_a_node_stands_right_of_its_causes_and_a_loop_shares_a_column():
    graph = node_graph([Node(key) for key in "cba"], [Edge("a", "b"), Edge("b", "c"), Edge("c", "b")])
    across = {node["name"]: node["value"][0] for node in graph["series"][0]["data"]}
    assert across["a"] < across["b"] == across["c"]


def test_a_page_is_the_same_each_time_and_markdown_keeps_the_caption():
    blocks = [Folded("More", [Chart(bars(["a"], [1], "n"), "One coil.")])]
    assert page("", blocks) == page("", blocks) and markdown("T", blocks) == "# T\n\n### More\n\nOne coil.\n"
    assert b"<script" not in page("", ["No chart, no script."])


def test_in_a_browser_text_stays_text_in_labels_and_tooltips(tmp_path, open_page):
    curves = [Curve(TEXT, [0, 1], [1, 2]), Curve("b", [0, 1], [2, 1], "reference")]
    options = [
        trend(curves, TEXT, TEXT, limits=[Limit(TEXT, 3)], spans=[Span(0.5, 1, TEXT)]),
        trend([Curve("", [0, 1, 2], [1, 2, 3], style="dots", labels=[TEXT] * 3)], "", TEXT),
        bars([TEXT], [1], TEXT),
        heat_map([TEXT], [TEXT], [[1]], "n"),
        node_graph([Node(TEXT), Node("b")], [Edge(TEXT, "b", TEXT)], label_px=300),
    ]
    (tmp_path / "page.html").write_bytes(page(TEXT, [Chart(option, TEXT) for option in options]))
    shown = open_page(tmp_path / "page.html")
    charts = shown.locator(".chart").all()
    assert [chart.locator("text").all_text_contents().count(TEXT) for chart in charts] == [5, 1, 2, 2, 2]
    for chart, option in zip(charts[:4], options, strict=False):
        box, grid = chart.bounding_box(), option["grid"] if isinstance(option["grid"], dict) else option["grid"][0]
        middle = (58 + box["width"] - grid["right"]) / 2, (grid["top"] + box["height"] - grid["bottom"]) / 2
        chart.hover(position=dict(zip("xy", middle, strict=True)))
        chart.locator("div span", has_text=TEXT).first.wait_for()
    assert shown.locator("i").count() == 0


def test_in_a_browser_only_what_is_beyond_a_limit_is_red_and_odd_values_draw(tmp_path, open_page):
    dots = [Curve("", range(4), [-5, 1, 2, 9], style="dots")]
    odd = [[], [Curve("", [], [])], [Curve("", [1], [0])], [Curve("", [0, 1, np.nan], [np.nan, np.inf, 1])]]
    options = [
        trend(dots, "", "", band=(0, 3)),
        trend(dots, "", "", limits=[Limit("", 3)]),
        trend(dots, "", "", limits=[Limit("", 3, alarms_above=False)]),
        *(trend(curves, "", "", limits=[Limit("", 1)], log=log) for curves in odd for log in (False, True)),
        pareto({}, ""),
        heat_map([], [], [], ""),
        node_graph([], []),
    ]
    json.dumps(options, allow_nan=False)
    (tmp_path / "page.html").write_bytes(page("", [Chart(option, "") for option in options]))
    charts = open_page(tmp_path / "page.html").locator(".chart").all()
    assert [chart.locator(RED).count() for chart in charts[:3]] == [2, 1, 0]
