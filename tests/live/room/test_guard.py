"""The room and its socket pass the line's guard."""

import base64
import ssl

from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport="


def opens(address, **options):
    try:
        with connect(
            f"{address.replace('http', 'ws')}{SOCKET}websocket", proxy=None, open_timeout=300, **options
        ) as socket:
            return "sid" in socket.recv()
    except InvalidStatus:
        return False


def test_another_site_reaches_neither_a_screen_nor_the_socket(start, call):
    address = start(gated=True).addresses["http"]
    assert call(address)[0] == 200 and opens(address, origin=address)
    assert not opens(address, origin="http://127.0.0.1:1") and not opens(address, origin="null")
    assert call(f"{address}{SOCKET}polling", headers={"Origin": "http://127.0.0.1:1"})[0] == 403
    assert call(address, headers={"Host": "mill.invalid"})[0] == 403
    assert call(f"{address}/api/nothing") == (404, {"detail": "Not Found"})


def test_with_credentials_the_room_needs_them(start, call, secrets, visit, expect):
    address = (line := start(gated=True, credentials=secrets.file)).addresses["http"]
    tls = ssl.create_default_context(cafile=secrets.certificate)
    known = {"Authorization": f"Basic {base64.b64encode(f'{secrets.user}:{secrets.password}'.encode()).decode()}"}
    assert call(address, context=tls)[0] == 401 and not opens(address, ssl=tls)
    assert call(address, headers=known, context=tls)[0] == 200
    assert opens(address, ssl=tls, additional_headers=known)
    page = visit(
        line, http_credentials={"username": secrets.user, "password": secrets.password}, ignore_https_errors=True
    )
    expect(page.locator(".line-name")).to_have_text("hsm1580")
    page.close()
