"""What a run publishes, from one small run whose names are full of markup and whose own method sometimes crashes."""

import base64
import gzip
import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from millbench.benchmarks.output.markup import fitted
from millbench.benchmarks.run import run

NAME = '</title><script>alert(1)</script><img src=x> "*a*" | [b](c) &lt; ]]> {{7*7}}'
SUITE = f"""
name = {json.dumps(NAME + chr(1))}
mills = ["hsm1580"]
methods = ["<i>/mine.py:Mine", "other.py:Mine"]
tracks = ["detect"]
[data]
training_campaigns = 2
limit_campaigns = 1
test_campaigns = 6
coils_per_campaign = 4
faults = ["temperature_dip", "bending_error"]
severities = [0.3, 1.0]
sample_period_s = 0.4
products = 1
"""
METHOD = """
from millbench.methods.answers import Detection

class Mine:
    def fit(self, line, training, limits):
        pass

    def detect(self, coil):
        score = coil.signals["f7_bending_kn"].fillna(0).to_numpy()
        return Detection(score, score > 1e4)
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    (folder / "<i>").mkdir()
    (folder / "<i>/mine.py").write_text(METHOD)
    (folder / "other.py").write_text(METHOD + f"\n    def detect(self, coil):\n        raise ValueError({NAME!r})\n")
    (folder / "suite.toml").write_text(SUITE)
    return run(folder / "suite.toml", folder / "out", cache=False).scorecard, folder / "out"


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def test_the_page_in_a_browser(published, open_page):
    scorecard, out = published
    page = open_page(out / "report.html")
    assert NAME in page.title() and NAME in page.inner_text("h1")
    assert page.locator("main script, i, iframe, object, a:not([href^='#']), img:not([src^='data:'])").count() == 0
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 3
    assert page.evaluate("[...document.links].every(each => document.querySelector(each.hash))")
    rows = [scorecard.row("detect", method, "all", "unwarned_rate") for method in scorecard.ranking("detect")]
    assert texts(page, ".leaderboard td:nth-child(3)") == [f"{e.value:.3f} {e.low:.3f} to {e.high:.3f}" for e in rows]
    dots = [float(dot.get_attribute("cx").strip("%")) for dot in page.locator(".leaderboard circle").all()]
    assert dots == pytest.approx([100 * row.value for row in rows], abs=0.06)
    heat = page.locator(".heat td[style]").evaluate_all(
        "cells => cells.map(each => [+each.textContent, each.style.background, getComputedStyle(each).color])"
    )
    (_, best, _), *_, (_, worst, _) = sorted(heat)
    assert len(heat) == 2 * 4 and len({ink for _, _, ink in heat}) == 1  # white text vanishes on a plain print
    assert sum(map(int, re.findall(r"\d+", best))) > sum(map(int, re.findall(r"\d+", worst)))
    assert any("its twin" in text for text in texts(page, "details .chart"))
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_click_on_the_heat_map_leads_to_a_missed_coil_with_its_score_and_a_zoom(published, open_page):
    page, cases = open_page(published[1] / "report.html"), pd.read_parquet(published[1] / "cases.parquet")
    assert not [name for name in cases if name.startswith("worst_")]
    for method, has_chart in (("other.py:Mine", False), ("<i>/mine.py:Mine", True), ("zscore", True)):
        column = next(at for at, name in enumerate(texts(page, ".heat thead th")) if name.endswith(method))
        page.locator(".heat tbody tr", has_text="temperature_dip").locator("> *").nth(column).click()
        own = cases[cases["method"].str.endswith(method) & (cases["fault"] == "temperature_dip")].set_index("coil")
        missed = own[own["unwarned_rate"] >= 0.5]
        assert f"{method} missed {len(missed)} of {len(own)} coils" in page.inner_text(".explorer .summary")
        coil = texts(page, ".explorer td")[0]
        assert missed.at[coil, "harmful"] == missed["harmful"].any()
        assert page.locator(".explorer .chart").is_visible() == has_chart
    assert coil in page.inner_text(".explorer figcaption")
    coils = json.loads(gzip.decompress(base64.b64decode(page.get_attribute(".explorer", "data-coils"))))
    score, marks = coils["zscore"]["temperature_dip"]["option"]["series"]
    assert max(y for _, y in score["data"]) == pytest.approx(own.at[coil, "peak_score"], rel=1e-3)
    assert marks["markLine"]["data"][0]["yAxis"] == own.at[coil, "warning_threshold"]

    chart = page.locator(".explorer .chart")
    whole, box = chart.inner_text(), chart.bounding_box()
    page.mouse.move(box["x"] + 300, slider := box["y"] + box["height"] - 14)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, slider, steps=5)
    page.mouse.up()
    page.wait_for_function("whole => document.querySelector('.explorer .chart').innerText != whole", arg=whole)


def test_without_scripts_it_opens_on_the_best_and_its_lead(published, open_page):
    scorecard, out = published
    page = open_page(out / "report.html", scripts=False)
    best, following = (
        scorecard.row("detect", name, "all", "unwarned_rate") for name in scorecard.ranking("detect")[1:3]
    )
    name, figure, lead, beyond_noise, _ = texts(page, "h1 + .winners td")
    assert name.startswith(best.method) and figure.startswith(f"{best.value:.3f}")
    assert lead.startswith(f"{following.value - best.value:.3f}") and beyond_noise.startswith("No")
    assert page.locator(".explorer").is_hidden() and len(texts(page, ".winners + .winners tbody tr")) == 2


def test_junit_fails_the_method_that_crashed(published):
    root = ElementTree.parse(published[1] / "junit.xml").getroot()
    assert NAME in root.get("name") and (root.get("tests"), root.get("failures")) == ("4", "1")
    (failed,) = (case for case in root.iter("testcase") if case.find("failure") is not None)
    assert failed.get("name").endswith("other.py:Mine") and "24 cases" in failed.find("failure").text


def test_the_badge_says_that_a_method_failed(published):
    label, message = ElementTree.parse(published[1] / "badge.svg").iterfind("{*}text")
    assert NAME in label.text and message.text.endswith("other.py:Mine failed")


def test_the_summary_has_a_row_for_each_of_the_users_methods_and_no_markup_of_theirs(published):
    page = MarkdownIt().enable("table").render((published[1] / "summary.md").read_text())
    assert page.count("<tr>") == 1 + 2 and "Failed:" in page and "&lt;i&gt;/mine.py:Mine" in page
    assert not re.search("<(script|img|a|i|em)[ >]", page)


def test_a_long_page_is_cut_to_fit_a_comment():
    page = fitted(["row\n" * 50_000], "whole.md")
    assert len(page) < 65_536 and page.endswith("row\n\nCut short here. `whole.md` has the rest.\n")
