"""The page in Chromium. ``open_page`` checks 1280 px, 820 px and A4, and fails on any error in the console."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest

MARKUP = '<img src=x onerror="window.ran=1">{{ 1 }}{b}</script>'


@pytest.fixture
def shown(open_page, tmp_path):
    def opened(diagnosis):
        (path := tmp_path / "page.html").write_bytes(diagnosis.html())
        return open_page(path)

    return opened


@pytest.mark.parametrize(("coil", "trouble"), [("H26-0059", "Edge wave"), ("H26-0064", "too thick")])
def test_the_answers_are_on_the_first_screen_and_all_curves_go_by_metres(plant, diagnoser, shown, coil, trouble):
    page = shown(diagnoser.diagnose(plant.coil(coil)))
    assert trouble.lower() in page.locator(".banner.bad").inner_text().lower()
    assert page.locator("#answers dt").all_inner_texts()[:4] == ["What", "Where", "Metres", "Do"]
    for width_px in (1280, 820):
        page.set_viewport_size({"width": width_px, "height": 900})
        box = page.locator("#answers").bounding_box()
        assert box["y"] + box["height"] < 900
    labels = page.locator(".chart text").all_text_contents()
    assert labels.count("metres from the head") == 2 and not any("(s)" in label for label in labels)
    assert (
        page.evaluate("Math.min(...[...document.querySelectorAll('.chart text')].map(t => t.getBBox().height))") >= 11
    )


def test_a_healthy_coil_shows_nothing_red_and_the_plants_time(plant, diagnoser, shown):
    page = shown(diagnosis := diagnoser.diagnose(plant.coil("H26-0060")))
    assert page.locator(".banner.good").count() == 1 and not page.locator(".bad, .open").count()
    exported = (plant.folder.parent / "exports" / "coils.csv").read_text(encoding="utf-8-sig").splitlines()[60]
    assert f"2026-03-12 {exported.split(';')[1].split()[1]} KST" in page.locator("#answers").inner_text()
    start = diagnosis.coil.facts["start"]
    in_utc = replace(diagnosis, coil=replace(diagnosis.coil, facts={"start": start.tz_convert("UTC")}))  # as 0.1.0 did
    assert f"{start:%H:%M:%S} KST".encode() in in_utc.html(ZoneInfo("Asia/Seoul"))


def test_users_text_stays_text(plant, diagnoser, shown):
    coil = plant.coil("H26-0059")
    diagnosis = diagnoser.diagnose(replace(coil, id=MARKUP, facts={**coil.facts, "campaign": MARKUP}))
    said = {"headline": MARKUP, "what": MARKUP, "actions": [MARKUP]}  # as a plant's own name for a cause gets there
    page = shown(replace(diagnosis, summary=diagnosis.summary.model_copy(update=said)))
    assert page.locator("main").inner_text().count(MARKUP) == 5
    assert not page.locator("img").count() and page.evaluate("window.ran") is None
