"""The tracks. Each folder is a family of them that shares its data, and a new folder is found by itself.

A folder's ``__init__`` defines ``FAMILY``, and its module ``data`` has ``prepare``. See ``track.Family``.
"""

from importlib import import_module
from pkgutil import iter_modules

from millbench.benchmarks.tracks.track import Family

_FOLDERS = [f"{__name__}.{module.name}" for module in iter_modules(__path__) if module.ispkg]
FAMILIES: list[Family] = sorted((import_module(name).FAMILY for name in _FOLDERS), key=lambda family: family.place)
TRACKS = {track.name: track for family in FAMILIES for track in family.members}
