"""Elements that the browser draws from one JSON text, with the scripts in ``static/``."""

import nicegui.elements.echart
import nicegui.elements.scene  # noqa: F401  # the two put ECharts and three.js into the page's import map
from nicegui import ui

from millbench.live.messages import encoded


class Shown(ui.element):
    def __init__(self, tag: str, script: str) -> None:
        super().__init__(tag)
        ui.add_head_html(f'<script type="module" src="/static/{script}"></script>')

    def show(self, content: object) -> None:
        if (text := encoded(content).decode()) != self.props.get("shown"):
            self.props["shown"] = text


class Chart(Shown):
    """Shows an option of the shared charts, or None. Unlike ``ui.echart`` it does not watch each number."""

    def __init__(self) -> None:
        super().__init__("room-chart", "chart.js")
