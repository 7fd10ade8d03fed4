"""What an engineer enters in the browser changes the diagnosis of a later coil."""

from threading import Event

import pytest

from millbench import DataSet, LiveLine, Scenario, Truth, simulate
from millbench.live.events import CoilStart
from millbench.live.store import graph_edits
from millbench.live.watching.taught import TaughtReference

BENDING = {"name": "bending_error", "stand": 7, "start_s": 20.0, "coils": [1, 4]}
SPRAY = {"name": "spray_stuck_open", "stand": 4, "severity": 1.5, "coils": [2, 5]}


@pytest.fixture(scope="module")
def twice_faulty(recorded, tmp_path_factory):
    product, period_s = recorded.coils["product"].iloc[0], recorded.line.sample_period_s
    scenario = Scenario(
        mill="hsm1580", product=product, coils=5, sample_period_s=period_s, recording="plant", faults=[BENDING, SPRAY]
    )
    return simulate(scenario, tmp_path_factory.mktemp("twice"), seed=3)


def test_the_next_diagnosis_learns_the_entry_the_reference_and_the_graph(
    visit, expect, fits, until, usual, twice_faulty, tmp_path
):
    bent, sprayed, sound, bent_again, sprayed_again = twice_faulty.coils.index
    line = LiveLine(**usual | {"diagnose": True}, data=twice_faulty.folder, store=tmp_path, speed=float("inf"))
    events, is_taught = line.source.events, Event()

    def held_back(stop):
        for event in events(stop):
            while (
                isinstance(event, CoilStart) and event.coil == bent_again and not (is_taught.wait(0.1) or stop.is_set())
            ):
                pass
            yield event

    line.source.events = held_back
    with line:
        summary = line.store.summary
        until(lambda: all(map(summary, (bent, sprayed, sound))))
        assert (summary(bent)["cause"], summary(bent)["channel"]) == (None, "f7_bending_kn")
        assert summary(sprayed)["path"][0] == "spray_stuck_open"

        line._room.set_zone("Asia/Tokyo")
        page = visit(line, f"/coil?id={bent}", 820)
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("JST")
        expect(page.frame_locator("iframe").locator("body.ready")).to_contain_text(summary(bent)["headline"])
        assert fits(page)
        page.get_by_label("Cause, or several").fill("Leaking bending cylinder")
        page.get_by_role("button", name="Enter this cause").click()
        expect(page.locator(".standing")).to_contain_text("Entered: leaking bending cylinder")
        page.close()
        line.store.keep(sound)

        def with_a_jammed_valve(content):
            graph_edits.remove_node(content, "spray_stuck_open")
            links = [("jammed_valve", "results_in", sign) for sign in ("one_spray_ahead", "cooling_excess")]
            graph_edits.add_node(content, "jammed_valve", "a valve jammed", links)

        line.store.graphs.edit("A jammed valve", with_a_jammed_valve)
        is_taught.set()
        assert line.wait(600)
        assert summary(bent_again)["cause"] == "leaking_bending_cylinder"
        assert summary(sprayed_again)["cause"] == summary(sprayed_again)["path"][0] == "jammed_valve"

        page = visit(line, f"/coil?id={bent_again}")
        expect(page.frame_locator("iframe").locator("body.ready")).to_contain_text("The reference is 82 coils")
        page.get_by_role("button", name="Confirm: leaking bending cylinder").wait_for()
        page.wait_for_function(
            "(f => f.offsetHeight >= f.contentDocument.body.scrollHeight)(document.querySelector('iframe'))"
        )
        assert fits(page)
        page.close()


def test_stored_coils_bring_their_entries_and_never_the_simulators_truth(reference, twice_faulty, tmp_path):
    bent, sprayed, *_ = twice_faulty.coils.index
    data = TaughtReference(tmp_path, DataSet(reference), twice_faulty.folder, {bent: ("a_guess",), sprayed: ()})
    assert Truth(tmp_path).faults[["coil", "fault"]].to_numpy().tolist() == [[bent, "a_guess"]]
    assert Truth(tmp_path).coils.loc[[bent, sprayed], "fault_count"].tolist() == [1, 0]
    assert [coil.id for coil in data.read()] == list(data.coils.index) and list(data.coils.index[-2:]) == [
        bent,
        sprayed,
    ]
    assert data.coil(bent).signals.equals(twice_faulty.coil(bent).signals)
