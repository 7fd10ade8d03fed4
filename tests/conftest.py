import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("millbench", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("millbench")


def pytest_collection_finish():
    """The libraries that the tests import hold many objects, which each full collection would go through."""
    gc.freeze()


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("MILLBENCH_REFERENCE_DATA")
    if not folder:
        pytest.skip("set MILLBENCH_REFERENCE_DATA to a folder that holds tennessee-eastman/")
    return Path(folder)


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must be gone before other tests call ``asyncio.run``."""
    from millbench.live.speed.chromium import chromium

    with chromium() as found:
        yield found or pytest.skip("needs playwright, and chromium on the PATH")


A4_PX = 703  # between the margins
_CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll("table")]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText.slice(0, 80))"""
_BADLY_DRAWN = """() => [...document.querySelectorAll(".chart")].filter(each => each.checkVisibility())
    .filter(each => !(Math.abs(each.querySelector("svg")?.clientWidth - each.clientWidth) < 2)).length"""


@pytest.fixture
def open_page(browser, tmp_path_factory):
    """Opens a written page, alone in a folder and offline. Nothing of it may be cut off at 1280 px, at 820 px or on
    A4, folded parts included. Any error in its console, and any request, fails the test.
    """
    errors, contexts = [], []

    def opened(path, scripts=True):
        address = Path(shutil.copy(path, tmp_path_factory.mktemp("page"))).as_uri()
        contexts.append(browser.new_context(offline=True, java_script_enabled=scripts))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or errors.append(sent.url))
        page.goto(address)
        if scripts and page.locator("#echarts").count():
            page.wait_for_selector("body.ready")
        for details in page.locator("details").all():
            details.evaluate("details => details.open = true")
        for media, width_px in (("print", A4_PX), ("screen", 820), ("screen", 1280)):
            page.set_viewport_size({"width": width_px, "height": 900})
            page.emulate_media(media=media)
            page.evaluate(f"dispatchEvent(new Event('{'before' if media == 'print' else 'after'}print'))")
            assert page.evaluate(_CUT_OFF) == [] and page.evaluate(_BADLY_DRAWN) == 0, (media, width_px)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []
