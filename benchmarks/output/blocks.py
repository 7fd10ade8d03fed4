"""A document as blocks, written as Markdown or as one HTML page that needs no other file and no network."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from millbench.benchmarks.output import scripts
from millbench.benchmarks.output.charts import Option
from millbench.benchmarks.output.markup import legal, plain, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone = Literal["good", "bad", "open"]
_LONGEST_WORD = 28


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""  # with one, the page's menu leads here


@dataclass(frozen=True)
class Marked:
    """A table's cell in colour or, as a block, a banner."""

    text: str
    tone: Tone


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Plot:
    figure: "Figure | Path"  # or the PNG file beside the document
    description: str

    @property
    def png(self) -> str:
        if isinstance(self.figure, Path):
            return base64.b64encode(self.figure.read_bytes()).decode()
        self.figure.savefig(file := io.BytesIO(), format="png", dpi=130)
        return base64.b64encode(file.getvalue()).decode()


@dataclass(frozen=True)
class Drawing:
    """A vector picture. Markdown finds it in the file of this name."""

    svg: bytes
    name: str
    description: str

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.svg).decode()


@dataclass(frozen=True)
class Chart:
    """Only a browser draws it. So the caption says what it shows, and stands alone elsewhere."""

    option: Option
    caption: str

    @property
    def packed(self) -> str:
        return scripts.packed(self.option)


@dataclass(frozen=True)
class Folded:
    """Blocks that the reader opens with a click."""

    summary: str
    blocks: Sequence["Block"]


Block = str | Heading | Marked | Table | Plot | Drawing | Chart | Folded  # a text is a paragraph, and stays text


@cache
def template(path: Path) -> Template:
    """It escapes what it is given, and can include the page's own files."""
    loader = FileSystemLoader([path.parent, Path(__file__).parent])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["breakable"] = _breakable
    return templates.get_template(path.name)


def _breakable(cell: object) -> object:
    """A checksum or a long name may break anywhere, so that its table fits the page. A number may not."""
    is_long = any(len(word) > _LONGEST_WORD for word in str(cell).split())
    return Markup('<span class="long">{}</span>').format(cell) if is_long else cell


def page(title: str, blocks: Iterable[Block], *own_scripts: Path) -> bytes:
    """A block that a ``template`` has made is taken as it is. ``own_scripts`` go on where ``page.mjs`` ends."""
    blocks = list(blocks)
    body = Markup(fragment(blocks, drawn=True))
    script = scripts.page_script(*own_scripts) if own_scripts or '<div class="chart"' in body else ""
    shell = template(Path(__file__).with_name("page.html.jinja"))
    return legal(shell.render(title=title, blocks=blocks, body=body, script=script, scripts=scripts)).encode()


def fragment(blocks: Iterable[Block], drawn: bool = False) -> str:
    """For a notebook, which brings its own style, or to be ``drawn`` as part of a page."""
    return legal(template(Path(__file__).with_name("blocks.html.jinja")).render(blocks=blocks, drawn=drawn))


def markdown(title: str, blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, (Heading(title, 1), *blocks))) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {plain(block.text)}"
        case Table():
            return table(block.head, block.rows)
        case Plot(figure=Path() as path):
            return f"![{plain(block.description)}]({path.name})"
        case Drawing():
            return f"![{plain(block.description)}]({block.name})"
        case Chart():
            return plain(block.caption)
        case Folded():
            return "\n\n".join(map(_markdown, (Heading(block.summary, 3), *block.blocks)))
    return plain(str(block))
