"""The line, its trends, its alerts and the trial of faults, in a real browser."""

import json

import numpy as np
import pandas as pd
import pytest

from millbench import DataSet, LiveLine, Truth, load_mill
from millbench.benchmarks.diagnosis.summary import Summary
from millbench.live.events import Samples

SCREENS = ("/", "/trends", "/alerts", "/faults")
MILL = {"products": ["q345b-3.00x866"], "period_s": 0.5, "speed": float("inf")}
FAULT = {"name": "bending_error", "stand": 7, "start_s": 20.0}
NO_WEBGL = """const canvas = HTMLCanvasElement.prototype, own = canvas.getContext;
canvas.getContext = function (kind) { return kind.startsWith("webgl") ? null : own.call(this, kind); };"""
WITH_CARD = """const gl = WebGL2RenderingContext.prototype, own = gl.getParameter, RENDERER = 0x9246;
gl.getParameter = function (name) { return name === RENDERER ? "a graphics card" : own.call(this, name); };"""
STOP_PAINTING = """() => {
  const own = painted, shown = new Promise((show) => (window.show = show));
  window.waiting = 0;
  painted = () => (waiting++, shown.then(own));
}"""
MARKUP = """</script><img src=x onerror="window.ran=1"> `${window.ran=1}` {{ 7*7 }} \\ ; 轧机"""


class Hold:
    """Lets a line roll up to a second of a coil, and holds it there."""

    def __init__(self, line, until):
        self._to, self._hub, self._until, events = ("", 0.0), line.hub, until, line.source.events

        def held(stop):
            for event in events(stop):
                time_s = event.time_s[0] if isinstance(event, Samples) and event.coil else 0.0
                while (event.coil or "", time_s) > self._to and not stop.wait(0.02):
                    pass
                yield event

        line.source.events = held

    def to(self, coil, time_s):
        self._to = coil, time_s
        self._until(lambda: (latest := self._hub.latest) and (latest.coil, latest.time_s[0]) == (coil, time_s))


@pytest.fixture(scope="module")
def held_line(usual, until):
    def made(store, **options):
        line = LiveLine(store=store, **usual | MILL | options)
        line.hold = Hold(line, until)
        return line

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("millbench.live.sources.pace._MOST_ROWS", 1)
        yield made


@pytest.fixture(scope="module")
def busy(held_line, until, tmp_path_factory):
    """One faulty coil is stored, and the next is 40 s in. No test changes it."""
    with held_line(tmp_path_factory.mktemp("busy")) as line:
        line.mill.inject(FAULT)
        line.hold.to("L000002", 40.0)
        until(line.alerts.latest)
        yield line


def curves(page, chart=0):
    """The points of each panel's curves, by the panel's title and the curve's name."""
    option = json.loads(page.locator("room-chart").nth(chart).get_attribute("shown"))
    named = [each for each in option["series"] if each["type"] == "line"]
    return {
        (option["yAxis"][each["yAxisIndex"]]["name"], each["name"]): np.array(each["data"], float) for each in named
    }


def test_every_screen_fits_and_shows_the_alert(busy, visit, expect, fits, width):
    page = visit(busy, width=width)
    for title, drawn in (
        ("Trends", "room-chart svg"),
        ("Alerts", ".alert"),
        ("Faults", ".outcomes .bad"),
        ("Line", ".strip"),
    ):
        page.locator("nav").get_by_text(title).click()
        expect(page.locator("nav [aria-current]")).to_have_text(title)
        expect(page.locator(drawn).first).to_be_attached()
        expect(page.locator(".alert-banner")).to_contain_text("F7 bending")
        assert fits(page)


def test_the_line_shows_the_latest_readings_and_marks_only_what_is_abnormal(busy, visit, expect):
    page, now = visit(busy, script=NO_WEBGL), dict(zip(busy.line.channels, busy.hub.latest.values[0], strict=True))
    expect(page.locator("mill-view")).to_have_attribute("data-view", "flat")
    expect(page.get_by_role("button", name="3D")).to_be_disabled()
    expect(page.locator(".readings")).to_contain_text("".join(f"{now[f'f{n}_force_kn']:,.0f}" for n in range(1, 8)))
    expect(page.locator(".tile.out")).to_have_text([f"Flatness{now['flatness_iu']:.0f}I-unitsOutside -10 to 10"])
    expect(page.locator(".tile", has_text="Thickness")).to_contain_text("2.950 to 3.050")
    expect(page.locator(".tag.medium")).to_have_text(["F7"])

    page.locator(".tag.medium").click()
    expect(page.locator(".station .alert")).to_contain_text("Likely cause: F7 bending")
    expect(page.locator(".station room-chart").first).to_contain_text("F7 bending (kN)")
    page.reload()
    page.get_by_role("button", name="Roll stack").click()
    expect(page.locator(".station")).to_contain_text("Its gap has a crown of")
    expect(page.locator(".station room-chart").last).to_contain_text("Load (kN/mm)")
    load = curves(page, 1)["Load (kN/mm)", "On the strip"]
    assert np.trapezoid(load[:, 1], load[:, 0]) == pytest.approx(now["f7_force_kn"], rel=0.04)


def test_the_3d_line_comes_from_the_mill_file_and_can_be_orbited_and_clicked(busy, visit, expect):
    page, mill = visit(busy, width=820), load_mill("hsm1580")
    stands = json.loads(page.locator("mill-view").get_attribute("layout"))["stations"][1:-1]
    assert [each["work_roll_mm"] for each in stands] == [each.work_roll_mm for each in mill.stands]
    assert stands[-1]["x_m"] == 6 * mill.line.stand_spacing_m
    page.get_by_role("button", name="3D").click()
    page.wait_for_selector("mill-view[data-view=solid] canvas")
    page.evaluate("painted().then(painted).then(painted)")
    tag = page.locator(".tag", has_text="F4")
    box, place = tag.bounding_box(), tag.get_attribute("style")
    page.mouse.click(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] + 45)
    expect(page.locator(".tag.chosen")).to_have_text("F4")
    page.evaluate("scrollTo(0, 0)")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 90, y)
    page.mouse.up()
    expect(tag).not_to_have_attribute("style", place)
    expect(page.locator(".tag.chosen")).to_have_text("F4")


def test_a_graphics_card_gets_3d_until_its_context_is_lost(busy, visit, expect):
    page = visit(busy, width=820, script=WITH_CARD)
    expect(page.locator("mill-view")).to_have_attribute("data-view", "solid")
    expect(page.locator(".tag.medium")).to_have_text("F7")
    page.evaluate(
        "document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()"
    )
    expect(page.locator("mill-view")).to_have_attribute("data-view", "flat")


def test_trends_go_by_time_or_metres_beside_the_twin(busy, visit, expect):
    page = visit(busy, "/trends?coil=L000001&channels=f7_bending_kn|flatness_iu")
    stored, twin = DataSet(busy.store.folder).coil("L000001").signals, Truth(busy.store.folder).twin("L000001")
    page.get_by_text("With its twin").click()
    expect(page.locator("room-chart")).to_contain_text("Twin, without the fault")
    for name, signals in (("Measured", stored), ("Twin, without the fault", twin)):
        points = dict(curves(page)["F7 bending (kN)", name])
        assert points[30.0] == pytest.approx(signals.set_index("time_s").loc[30.0, "f7_bending_kn"], rel=1e-5)
        assert np.isnan(points[1.0])  # the head has not come yet

    page.get_by_role("button", name="By metres").click()
    page.wait_for_url("**by=m**")
    page.reload()
    expect(page.locator("room-chart")).to_contain_text("From the head (m)")
    metres, flatness = curves(page)["Flatness (I-units)", "Measured"].T
    order, bending = busy.store.coil("L000001")["order"], curves(page)["F7 bending (kN)", "Measured"]
    assert metres[-1] == pytest.approx(order["slab_length_m"] * order["slab_thickness_mm"] / 3.0, rel=0.05)
    assert metres[np.argmax(flatness > 15)] == pytest.approx(bending[np.nanargmin(np.diff(bending[:, 1])), 0], abs=15)


def test_a_zoom_outlasts_new_samples(held_line, visit, expect, tmp_path):
    with held_line(tmp_path) as line:
        line.hold.to("L000001", 30.0)
        page = visit(line, "/trends?channels=f1_force_kn")
        page.wait_for_selector("room-chart svg")
        chart = "(await import('nicegui-echart')).echarts.getInstanceByDom(document.querySelector('room-chart'))"
        page.evaluate(f"async () => {chart}.dispatchAction({{type: 'dataZoom', start: 50, end: 100}})")
        line.hold.to("L000001", 40.0)
        page.wait_for_function(
            "JSON.parse(document.querySelector('room-chart').getAttribute('shown')).xAxis[0].max == 40"
        )
        assert page.evaluate(f"async () => {chart}.getOption().dataZoom[0].start") == 50
        page.close()


def test_a_fault_is_injected_seen_to_travel_and_removed(held_line, visit, expect, fits, tmp_path):
    with held_line(tmp_path) as line:
        page = visit(line, width=820)
        for path in SCREENS:  # each is empty yet
            page.goto(line.addresses["http"] + path)
            expect(
                page.get_by_text("No alert is open." if path == "/alerts" else "No coil has come yet.")
            ).to_be_visible()
            assert fits(page)
        page.wait_for_function("window.did_handshake")
        page.get_by_label("Severity").fill("0")
        page.get_by_role("button", name="Inject").click()
        expect(page.get_by_text("a severity of 0 is no fault")).to_be_visible()
        page.get_by_label("Severity").fill("1")
        page.get_by_label("Fault", exact=True).fill("temperature dip")
        page.get_by_role("option", name="temperature dip").click()
        page.get_by_role("button", name="Inject").click()
        expect(page.locator(".fault")).to_contain_text("Temperature dip, severity 1")
        coil = line.mill.faults()[0]["first_coil"]
        line.hold.to(coil, 50.0)
        expect(page.locator(".travel-state")).to_contain_text("F7")
        steps = page.locator(".travel-state").inner_text().split("→")
        stands = [word for step in steps for word in step.split() if word in ("F1", "F4", "F7")]
        assert stands == ["F1", "F4", "F7"] and "rougher exit temperature \N{MINUS SIGN}" in steps[0]
        page.get_by_role("button", name="Remove").click()
        expect(page.get_by_text("The mill has no fault.")).to_be_visible()
        assert line.mill.faults() == []
        page.close()


def test_advice_reaches_the_next_coil_once_however_often_it_is_applied(held_line, visit, expect, tmp_path):
    with held_line(tmp_path) as line:
        line.mill.inject({"name": "bending_error", "stand": 7, "severity": 0.5})
        line.hold.to("L000002", 1.0)
        setting = {"channel": "f7_bending_kn", "now": 700, "advised": 1000, "limits": None, "sentence": "Raise it."}
        texts = dict.fromkeys(("headline", "what", "where", "metres", "grounds"), "Wavy.")
        lists = {name: [] for name in ("actions", "doubts", "evidence", "stretches")}
        broken = {"name": "F7: a law", "channel": "f7_gap_mm", "stand": 7, "times_limit": 4, "start": 0, "end": 9}
        known = {"coil": "L000001", "verdict": "fault", "causes": {}, "cases": 0, "unit": "m", "relations": [broken]}
        summary = Summary(**dict.fromkeys(Summary.model_fields) | texts | lists | known | {"settings": [setting]})
        line.store.database.update("coils", "coil", "L000001", {"summary": summary.model_dump() | {"path": []}})

        page = visit(line, "/?at=f7")
        expect(page.locator(".relations")).to_contain_text("F7: a law4.0 \N{MULTIPLICATION SIGN} limit, L000001")
        page.locator("nav").get_by_text("Faults").click()
        page.wait_for_function("location.pathname == '/faults' && window.did_handshake")
        for _ in range(2):
            page.get_by_role("button", name="Apply to the next coil").click()
            expect(page.locator(".set-points")).to_contain_text("In force: F7 bending +300 kN.")
        line.hold.to("L000004", 1.0)
        assert line.mill.set_points.bending_kn == {7: 300}
        expect(page.locator(".outcomes")).to_contain_text("L000003q345b-3.00x866Bending error at F7F7 bending +300 kN")
        cells, truth = page.locator(".outcomes > div"), Truth(line.store.folder).coils["flatness_in_tolerance"]
        expect(cells.nth(13)).to_contain_text(f"{100 * truth['L000003']:.0f} %twin")
        assert truth["L000003"] > truth["L000001"] + 0.5
        page.get_by_text("Change a set-point yourself").click()
        page.get_by_label("Shift (mm)").fill("-20")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.locator(".set-points")).to_contain_text("F7 bending +300 kN, F7 shift -20 mm.")
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".set-points")).to_have_text("No set-point is changed.")
        page.close()


def test_two_browsers_share_the_alerts_and_a_restart_keeps_them(held_line, visit, expect, free_port, tmp_path):
    port = free_port()
    with held_line(tmp_path, port=port) as line:
        one, other = visit(line, "/alerts"), visit(line, "/alerts", width=820)
        line.mill.inject(FAULT)
        line.hold.to("L000003", 5.0)
        expect(other.locator(".alert.new")).to_contain_text("Seen in 2 coils")
        expect(one.locator(".alert")).to_have_count(1)
        one.get_by_label("Your name").fill(name := MARKUP[:60])
        one.wait_for_function("document.cookie")
        one.reload()
        expect(one.get_by_label("Your name")).to_have_value(name)
        one.wait_for_function("window.did_handshake")
        one.locator(".alert-banner").get_by_role("button", name="Acknowledge").click()
        expect(other.locator(".alert:not(.new)")).to_contain_text(f"by {name}")

        other.get_by_role("button", name="Shelve", exact=True).click()
        other.get_by_text("8 hours").click()
        expect(one.locator(".alert-banner")).to_have_text("No open alert1 shelved")
        one.get_by_role("button", name="Shelved (1)").click()
        one.locator(".clock").click()
        one.get_by_label("Time zone").fill("Kathmandu")
        one.get_by_role("option", name="Asia/Kathmandu").click()
        expect(other.locator(".clock")).to_contain_text("+0545")
        raised = np.datetime64(int(line.alerts.latest()[0]["stamp_s"]), "s") + np.timedelta64(345, "m")
        one.may_lose_line = other.may_lose_line = True
        other.close()
    expect(one.locator(".lost")).to_be_visible()
    one.evaluate("window.isOld = true")
    with held_line(tmp_path, port=port) as line:
        one.wait_for_function("!window.isOld && window.did_handshake")
        expect(one.locator(".lost")).to_be_hidden()
        expect(one.locator(".alert")).to_contain_text(f"Raised {str(raised).replace('T', ' ')}")
        expect(one.locator(".alert")).to_contain_text(f"by {name}")
        one.get_by_role("button", name="Unshelve").click()
        expect(one.locator(".alert-banner")).to_contain_text("F7 bending")
        one.locator("nav").get_by_text("Line").click()
        expect(one.locator(".tile.rolled")).to_contain_text("Last coilL000002")
        assert one.evaluate("window.ran") is None
        one.close()


def test_a_browser_that_paints_nothing_gets_nothing_and_holds_nothing_up(held_line, visit, expect, tmp_path):
    with held_line(tmp_path) as line:
        page = visit(line)
        page.evaluate(STOP_PAINTING)
        page.wait_for_function("waiting >= 6")  # all the parts that redraw often
        page.evaluate("() => { window.updates = 0; socket.on('update', () => updates++) }")
        line.hold.to("L000004", 5.0)
        assert line.store.finished_count() == 3
        assert page.evaluate("updates") <= page.evaluate("waiting")
        page.evaluate("show()")
        expect(page.locator(".tile.rolled")).to_contain_text("L000004")
        page.close()


def test_a_recording_without_a_mill_file_is_shown_and_its_text_stays_text(start, recorded, visit, expect, tmp_path):
    folder, coil = tmp_path / "plant", recorded.coil(recorded.coils.index[1])
    kept = ["f1_force_kn", "f3_force_kn", "f3_speed_mps", "fdt_c"]
    stages = [{"name": "all", "channels": [*kept, MARKUP]}]
    line = {"format": 1, "name": MARKUP, "origin": "imported", "sample_period_s": 0.5, "units": {MARKUP: MARKUP}}
    folder.mkdir()
    line |= {"stages": stages, "quality_channel": "fdt_c", "gauges": [], "stand_count": 3}
    (folder / "line.json").write_text(json.dumps(line), encoding="utf-8")
    signals = coil.signals[["time_s", *kept]].assign(**{MARKUP: np.float32(1.0)}, coil=MARKUP)
    signals.to_parquet(folder / "signals.parquet", index=False)
    signals[["coil"]][:1].assign(grade=MARKUP).to_parquet(folder / "coils.parquet", index=False)

    replay = start(data=folder, reference=None)
    replay.wait()
    page = visit(replay, "/?at=entry")
    expect(page.locator(".line-name")).to_have_text(MARKUP)
    expect(page.locator(".tile.rolled .value")).to_have_text(MARKUP)
    expect(page.locator(".trouble")).to_contain_text("an alert may be missed: BendingWatch raised KeyError")
    expect(page.locator(".tag")).to_have_text(["Entry", "F1", "F2", "F3", "Exit"])
    expect(page.locator(".station room-chart").first).to_contain_text("onerror")
    page.locator(".tag", has_text="F3").click()
    page.get_by_role("button", name="Roll stack").click()
    expect(page.locator(".station")).to_contain_text("This line has no mill file")
    page.get_by_text("More trends").click()
    expect(page.locator(".card-title")).to_have_text(f"Coil {MARKUP}")
    page.locator("nav").get_by_text("Faults").click()
    expect(page.get_by_text("Only the simulated mill takes faults")).to_be_visible()
    assert page.evaluate("window.ran") is None
    page.close()


def test_a_process_without_stands_is_a_row_of_stages(start, visit, expect, fits, tmp_path):
    stages = [{"name": "reactor", "channels": ["level"]}, {"name": "stripper", "channels": ["purity"]}]
    line = {"format": 1, "name": "plant", "origin": "imported", "sample_period_s": 1, "units": {"level": "%"}}
    (folder := tmp_path / "plant").mkdir()
    (folder / "line.json").write_text(json.dumps(line | {"stages": stages, "quality_channel": "purity", "gauges": []}))
    signals = pd.DataFrame({"coil": "run", "time_s": np.arange(9.0), "level": 50.0, "purity": np.arange(9.0)})
    signals.to_parquet(folder / "signals.parquet", index=False)
    signals[["coil"]][:1].to_parquet(folder / "coils.parquet", index=False)
    page = visit(start(data=folder, reference=None), width=820)
    expect(page.locator(".tag")).to_have_text(["reactor", "stripper"])
    page.locator(".tag").first.click()
    expect(page.locator(".station room-chart").first).to_contain_text("Level (%)")
    assert fits(page)
    page.close()
