"""The scripts of a page with charts. ECharts comes from the installed NiceGUI, and is packed into the page."""

import base64
import gzip
import hashlib
import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

_ECHARTS = "nicegui/elements/echart/dist"


def packed(content: object) -> str:
    """For ``unpack`` in ``page.mjs``: JSON, compressed, in characters that mean nothing to HTML."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


@cache
def packed_echarts() -> str:
    """Its modules by file name, without the large one for 3D charts."""
    folder = Path(str(distribution("nicegui").locate_file(_ECHARTS)))
    files = [path for path in sorted(folder.glob("*.js")) if not path.name.startswith("echarts-gl")]
    return packed({path.name: path.read_text(encoding="utf-8") for path in files})


def page_script(*others: Path) -> str:
    texts = [path.read_text(encoding="utf-8") for path in (Path(__file__).with_name("page.mjs"), *others)]
    return "\n".join([*texts, 'document.body.classList.add("ready");'])


def allowed(script: str) -> str:
    """For the page's content security policy, which lets no other script run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
