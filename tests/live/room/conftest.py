"""A real Chromium. Any error in a page's console, or in the room's own log, fails the test."""

import logging
from contextlib import ExitStack

import pytest


@pytest.fixture(params=[1280, 820])
def width(request):
    return request.param


@pytest.fixture
def visit(browser, caplog):
    """Opens a screen of a line in a browser of its own. Set ``page.may_lose_line`` before you stop the line."""
    errors = []

    def note(page, text):
        if not (page.may_lose_line and ("net::ERR_" in text or "WebSocket" in text)):
            errors.append(text)

    with ExitStack() as stack:

        def visited(line, path="/", width=1280, script=None, **options):
            address = line.addresses["http"]
            context = stack.enter_context(browser.new_context(viewport={"width": width, "height": 900}, **options))
            page = context.new_page()
            page.may_lose_line = False
            page.set_default_timeout(120_000)
            page.on("console", lambda message: message.type == "error" and note(page, message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or errors.append(sent.url))
            if script:
                page.add_init_script(script)
            page.goto(address + path)
            page.wait_for_function("window.did_handshake")
            return page

        yield visited
    assert errors == []
    assert [each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.ERROR] == []


@pytest.fixture(scope="session")
def expect():
    found = pytest.importorskip("playwright.sync_api").expect
    found.set_options(timeout=120_000)
    return found


@pytest.fixture(scope="session")
def fits():
    """Whether a page needs no scrolling sideways."""
    return lambda page: page.evaluate("document.documentElement.scrollWidth <= innerWidth")
