"""The control room's first screen in a real browser, which notes when each change of the alert banner is painted."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_PATIENCE_MS = 600_000
# A task that is queued from an animation frame runs once that frame is painted.
_NOTE_PAINTS = """() => {
  const banner = document.querySelector(".alert-banner");
  let said = banner.textContent;
  window.bannerPaintedMs = [];
  new MutationObserver(() => {
    if (said === (said = banner.textContent)) return;
    requestAnimationFrame(() => setTimeout(() => bannerPaintedMs.push(Date.now())));
  }).observe(banner, { childList: true, subtree: true });
}"""


class Screen:
    def __init__(self, browser: "Browser", address: str) -> None:
        self._page = browser.new_page(viewport={"width": 1280, "height": 900})
        self._page.set_default_timeout(_PATIENCE_MS)
        self._page.goto(address)
        is_solid = self._page.locator("mill-view[data-view]").get_attribute("data-view") == "solid"
        self.view = "3D" if is_solid else "flat"
        self._page.evaluate(_NOTE_PAINTS)

    def banner_painted_s(self, change: int) -> float:
        """On the wall's clock. Changes count from 1."""
        painted = self._page.wait_for_function(f"bannerPaintedMs[{change - 1}]", polling=50)
        return float(painted.json_value()) / 1000
