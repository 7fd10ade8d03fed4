"""A page of blocks, as one HTML file that needs no other, runs no script and prints well. Text in it stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from jinja2 import Environment
from matplotlib.figure import Figure

Tone = Literal["good", "bad", "open"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Marked:
    """A table's cell in colour or, as a block, a banner."""

    text: str
    tone: Tone


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]


@dataclass(frozen=True)
class Plot:
    figure: Figure
    description: str

    @property
    def png(self) -> str:
        self.figure.savefig(file := io.BytesIO(), format="png", dpi=130)
        return base64.b64encode(file.getvalue()).decode()


Block = str | Heading | Marked | Table | Plot  # a bare text is a paragraph

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 62em; margin: 2em auto; padding: 0 1em;
  overflow-wrap: break-word; print-color-adjust: exact; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #c8ced8; break-after: avoid; }
div { overflow-x: auto; } img { max-width: 100%; } tr, img { break-inside: avoid; }
table { border-collapse: collapse; margin: 1em 0; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .3em .7em; border-bottom: 1px solid #e2e6ec; }
p[class] { font-size: 1.15em; font-weight: 600; padding: .7em 1em; }
.good { background: #dcf1e0; } .bad { background: #fadcd9; } .open { background: #fcf0cd; }
</style></head><body>
<h1>{{ title }}</h1>
{% for block in blocks %}
{% if block is string %}<p>{{ block }}</p>
{% elif block.tone %}<p class="{{ block.tone }}">{{ block.text }}</p>
{% elif block.text %}<h2>{{ block.text }}</h2>
{% elif block.figure %}<img alt="{{ block.description }}" src="data:image/png;base64,{{ block.png }}">
{% elif block.rows %}<div><table><thead><tr>{% for name in block.head %}<th>{{ name }}</th>{% endfor %}</tr></thead>
{% for row in block.rows %}<tr>{% for cell in row %}
{% if cell is string %}<td>{{ cell }}</td>{% else %}<td class="{{ cell.tone }}">{{ cell.text }}</td>{% endif %}
{% endfor %}</tr>
{% endfor %}</table></div>
{% endif %}
{% endfor %}
</body></html>
"""


def page(title: str, blocks: Iterable[Block]) -> bytes:
    template = Environment(autoescape=True, trim_blocks=True).from_string(_PAGE)
    return template.render(title=title, blocks=blocks).encode(errors="backslashreplace")
