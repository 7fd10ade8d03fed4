"""Public names that load on first use, for packages whose modules take seconds to import."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def lazy_names(package: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """The package's ``__all__``, ``__getattr__`` and ``__dir__``, for what it imports under ``if TYPE_CHECKING``."""
    module = sys.modules[package]
    [block] = (node for node in ast.parse(Path(str(module.__file__)).read_bytes()).body if isinstance(node, ast.If))
    places = {
        alias.asname or alias.name: (str(node.module), alias.name)
        for node in block.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def load(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(places[name][0]), places[name][1])

    return sorted(places), load, lambda: sorted({*vars(module), *places})
