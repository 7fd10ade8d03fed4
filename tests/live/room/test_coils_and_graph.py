"""The screens of all coils, of one coil and of the graph. Their store is filled by hand, so nothing is diagnosed."""

import re
import tomllib
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest

from millbench import LiveLine
from millbench.benchmarks.diagnosis.overview import rows
from millbench.benchmarks.diagnosis.overview.page import overview_page
from millbench.live.speed import made_coils as made
from millbench.methods.temperature.graph_file import load_graph

COUNT, ODD = 2000, """<img src=x onerror="window.broken=1">{{7*7}} & 'a/b?c#d' {b} 钢"""
NUMBERS = range(1, COUNT + 1)


@contextmanager
def standing(usual, recorded, store, port=0):
    """A line that is served, and rolls nothing."""
    line = LiveLine(**usual | {"port": port}, data=recorded.folder, store=store)
    line._run = lambda: None
    with line:
        yield line


@pytest.fixture(scope="module")
def busy(usual, recorded, tmp_path_factory):
    with standing(usual, recorded, tmp_path_factory.mktemp("busy")) as line:
        made.add_coils(line.store, NUMBERS)
        line._room.set_zone("Asia/Shanghai")
        yield line


@pytest.fixture
def empty(usual, recorded, tmp_path):
    """Ask for it before ``visit``, so that it outlives the browsers."""
    with standing(usual, recorded, tmp_path) as line:
        yield line


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pick(page, label, option, typed=""):
    page.locator(".q-select", has_text=label).click()
    page.keyboard.type(typed)
    page.get_by_role("option", name=option, exact=True).click()


def node(page, name):
    return page.locator(f".drawing [data-name='{name}']")


def test_the_table_filters_sorts_and_is_the_same_after_a_reload(visit, expect, fits, busy, width):
    page = visit(busy, "/coils", width)
    coils, count = page.locator("td.of-coil"), page.locator(".q-table__bottom")
    abnormal = [n for n in NUMBERS if not (n % 7 and n % 11 and n % 13)]
    expect(page.locator(".headline")).to_contain_text(f"Abnormal: {len(abnormal)} of 2,000 coils")
    last = datetime.fromtimestamp(made.FIRST_S + 240 * COUNT, UTC).astimezone(ZoneInfo("Asia/Shanghai"))
    expect(page.locator("td.of-start").first).to_have_text(f"{last:%Y-%m-%d %H:%M}")
    expect(page.locator("room-chart svg")).to_have_count(5)
    assert fits(page)

    page.locator("room-chart").first.get_by_text("so far").nth(1).click()  # the second bar of the Pareto chart
    delayed = [n for n in NUMBERS if n % 7 and not n % 11]
    expect(count).to_contain_text(f"of {len(delayed)}")
    page.locator("th", has_text="FDT error").click()
    by_error = sorted(delayed, key=lambda n: (n * 37 % 101, -n))
    expect(coils).to_have_text([f"C{n:05}" for n in by_error[:12]])
    page.get_by_label("Next page").click()
    expect(coils).to_have_text(second := [f"C{n:05}" for n in by_error[12:24]])
    page.reload()
    expect(coils).to_have_text(second)
    page.wait_for_function("window.did_handshake")

    button(page, "Cause: bar delayed").click()
    pick(page, "Roll campaign", "R39")
    expect(page.locator(".headline")).to_contain_text(f"{sum(n // 50 == 39 for n in abnormal)} of 50 coils")
    page.get_by_label("Find").fill("INSTRUMENT")
    expect(count).to_contain_text(f"of {sum(n // 50 == 39 for n in abnormal if n % 7 and n % 11)}")
    coils.first.get_by_role("link").click()
    expect(page.locator(".review")).to_contain_text("names no cause")
    assert fits(page)


def test_an_address_with_nonsense_shows_the_usual_table(visit, expect, busy):
    page = visit(busy, "/coils?period=x&view=x&sort=-x&page=99999&figure=x")
    expect(page.locator("td.of-coil").last).to_have_text("C00001")


def test_the_saved_file_is_the_same_overview(visit, expect, busy, tmp_path):
    page = visit(busy, "/coils?campaign=R3", 820)
    expect(page.locator(".headline")).to_contain_text("of 50 coils")
    headline = page.locator(".headline").inner_text()
    with page.expect_download() as download:
        button(page, "Save as a file").click()
    download.value.save_as(tmp_path / "overview.html")
    assert headline in (tmp_path / "overview.html").read_text()


def test_the_written_overview_filters_and_sorts_offline(open_page, expect, empty, tmp_path):
    made.add_coils(empty.store, range(1, 100))
    made.add_coils(empty.store, [110], ODD, {"cause": ODD}, campaign=ODD)
    table = rows.in_plant_time(empty.store.table.latest(), [6.0])
    (path := tmp_path / "overview.html").write_bytes(overview_page(ODD, empty.line, table, "UTC"))
    page = open_page(path)
    coils = page.locator("tbody td:first-child")
    expect(coils.first).to_have_text(ODD)
    page.get_by_label("Find").fill("Bending")
    button(page, "FDT error (K)").click()
    expect(coils).to_have_text([f"C{n:05}" for n in sorted(range(7, 100, 7), key=lambda n: n * 37 % 101)])
    page.get_by_label("Find").fill("")
    page.get_by_label("Abnormal only").check()
    button(page, "Next").click()
    expect(page.locator("output")).to_have_text(f"26-{(count := table['is_abnormal'].sum())} of {count}")
    assert page.evaluate("!window.broken && !document.querySelector('img')")


def test_empty_screens_say_so_and_fill_as_coils_come(empty, visit, expect, fits, width):
    table, coil, graph = (visit(empty, path, width) for path in ("/coils", "/coil?id=C00011", "/graph?coil=C00011"))
    expect(table.locator(".headline")).to_have_text("No coil has finished yet.")
    expect(coil.locator(".empty")).to_contain_text("does not have this coil")
    expect(graph.locator(".path")).to_contain_text("no diagnosis yet")
    made.add_coils(empty.store, [11])
    empty._room.tell("stored")
    expect(table.locator("td.of-cause")).to_have_text(["bar delayed"])
    expect(button(coil, "Confirm: bar delayed")).to_be_visible()
    expect(graph.locator(".node.lit")).to_have_text([name.replace("_", " ") for name in made.PATH])
    expect(graph.locator("svg.lit path")).to_have_count(len(made.PATH) - 1)
    expect(graph.locator(".drawing .node")).to_have_count(len(load_graph().nodes))
    assert all(map(fits, (table, coil, graph)))


def test_what_one_browser_does_another_sees_and_a_restart_keeps(visit, expect, usual, recorded, tmp_path, free_port):
    port = free_port()
    with standing(usual, recorded, tmp_path, port) as line:
        for number in (7, 8, 14):
            made.add_coils(line.store, [number])
        line.store.database.save_state("coils_finished", 14)
        one, table, graph = visit(line, "/coil?id=C00007"), visit(line, "/coils"), visit(line, "/graph")
        button(one, "Confirm: bending error").click()
        expect(table.locator("td.of-review")).to_have_text(["open", "", "confirmed"])

        one.get_by_role("link", name="Next coil").click()
        expect(one.locator(".headline").first).to_have_text("Coil C00008")
        button(one, "Keep as a reference").click()
        expect(button(one, "Release as a reference")).to_be_visible()
        one.get_by_role("link", name="Next coil").click()
        expect(one.locator(".headline").first).to_have_text("Coil C00014")
        button(one, "Keep as a reference").click()
        expect(one.locator(".q-notification")).to_contain_text("is out of tolerance")
        one.get_by_label("Note").fill("Seal changed")
        one.locator(".causes input").fill("Leaking seal")
        button(one, "Enter this cause").click()
        expect(table.locator("td.of-review")).to_have_text(reviews := ["corrected", "reference", "confirmed"])

        node(graph, "clogged_nozzles").click()
        button(graph, "Remove the node").click()
        expect(node(graph, "clogged_nozzles")).to_have_count(0)
        table.get_by_label("Shifts start at").fill("7:30, 19:30")
        table.keyboard.press("Enter")
        expect(table.get_by_text("19:30 to 07:30: 2 of 3 coils abnormal")).to_be_visible()
        for page in (one, table, graph):
            page.may_lose_line = True
    for page in (one, table, graph):
        expect(page.locator(".lost")).to_be_visible()
        page.evaluate("window.isOld = true")
    with standing(usual, recorded, tmp_path, port) as line:
        for page in (one, table, graph):  # each reloads by itself, and a second navigation would race with that
            page.wait_for_function("!window.isOld && window.did_handshake")
        expect(table.locator("td.of-review")).to_have_text(reviews)
        expect(table.get_by_label("Shifts start at")).to_have_value("7:30, 19:30")
        expect(one.locator(".standing")).to_contain_text("Corrected: leaking seal. The diagnosis had suggested bending")
        expect(one.get_by_label("Note")).to_have_value("Seal changed")
        expect(graph.locator(".edition").first).to_contain_text("Removed clogged_nozzles")
        button(one, "Withdraw the entry").click()
        expect(table.locator("td.of-review").first).to_have_text("open")
        assert line.store.taught() == {"C00007": ("bending_error",), "C00008": ()}
        for page in (one, table, graph):
            page.close()


def test_the_graph_takes_a_sound_edit_refuses_a_cycle_and_goes_back(empty, visit, expect, fits, width, tmp_path):
    page, other = visit(empty, "/graph", width), visit(empty, "/graph?node=fet_low", width)
    other.get_by_label("What happened").fill("half typed")
    button(page, "New cause").click()
    page.get_by_label("Name", exact=True).fill("Covers open")
    page.get_by_label("What happened").fill("the table's covers were open")
    button(page, "Add the cause").click()
    expect(page.locator(".q-notification").last).to_contain_text("leads to no symptom")
    pick(page, "Other node", "table loss", "table l")
    button(page, "Add the cause").click()
    expect(node(other, "covers_open")).to_be_visible()
    expect(other.get_by_label("What happened")).to_have_value("half typed")

    pick(other, "Other node", "table loss", "table l")
    button(other, "Add the relation").click()
    expect(other.locator(".q-notification")).to_contain_text("already")
    pick(other, "Other node", "slab cold", "slab c")
    button(other, "Add the relation").click()
    expect(other.locator(".q-notification", has_text="cycle")).to_be_visible()
    assert empty.store.graphs.edition() == 1

    page.get_by_text("Only related nodes").click()
    expect(node(page, "weak_descaler")).to_have_count(0)
    with page.expect_download() as download:
        button(page, "Save as a file").click()
    download.value.save_as(saved := tmp_path / "saved.toml")
    assert tomllib.loads(saved.read_text())["format"] == 1
    assert list(load_graph(saved).causal.succ["covers_open"]) == ["table_loss"]
    button(page, "Go back to this").click()
    expect(node(other, "covers_open")).to_have_count(0)
    for content, told in ((b"format = 2", "Upgrade"), (b"format = ", "not valid TOML"), (saved.read_bytes(), "Loaded")):
        with page.expect_file_chooser() as chooser:
            button(page, "Load a file").click()
        chooser.value.set_files({"name": "own.toml", "mimeType": "text/plain", "buffer": content})
        expect(page.get_by_text(told)).to_be_visible()
    expect(node(other, "covers_open")).to_be_visible()
    assert fits(page) and fits(other)


def test_users_text_stays_text(empty, visit, expect):
    made.add_coils(empty.store, [11], ODD, {"cause": ODD, "headline": ODD}, campaign=ODD, product=ODD)
    table = visit(empty, "/coils")
    for column in ("coil", "cause", "campaign", "product"):
        expect(table.locator(f"td.of-{column}")).to_have_text(ODD)
    bar = table.locator("room-chart").first.get_by_text("so far")
    bar.hover()
    expect(table.locator("room-chart").first.locator("div > span", has_text=ODD)).to_be_visible()  # its tooltip
    assert table.locator(".screen img").count() == 0

    coil = visit(empty, table.locator("td.of-coil a").get_attribute("href"))
    expect(coil.locator(".headline")).to_have_text([f"Coil {ODD}", ODD])
    coil.get_by_label("Note").fill(ODD)
    coil.get_by_label("Your name").fill(ODD)
    button(coil, "No fault").click()
    expect(coil.locator(".standing")).to_contain_text(f"by {ODD}.")
    expect(table.locator("tbody tr")).to_have_attribute("title", f"{ODD}\n{ODD}")

    graph = visit(empty, f"/graph?{urlencode({'coil': ODD, 'node': 'table_loss'})}")
    graph.get_by_label("What happened").fill(ODD)
    button(graph, "Save").click()
    expect(node(graph, "table_loss")).to_have_attribute("title", ODD)
    expect(graph.locator(".path")).to_contain_text(re.compile(f"{re.escape(ODD)}.*{re.escape(ODD)}", re.DOTALL))
    for page in (table, coil, graph):
        assert page.evaluate("!window.broken && !document.querySelector('img[src=x]')")
