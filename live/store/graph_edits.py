"""Edits to the content of a graph file. The reader of such files then checks the whole."""

from collections.abc import Mapping

from millbench.live.store.graphs import Content
from millbench.methods.temperature.graph import CAUSAL
from millbench.records.errors import InputError

Link = tuple[str, str, str]  # start, kind of relation, end


def add_node(content: Content, name: str, entry: str | Mapping[str, str], links: list[Link]) -> None:
    """A cause's entry is its text, and a sign's is a table. A cause needs a link at once, to lead to a symptom."""
    if name in content["causes"] or name in content.get("signs", {}):
        raise InputError(f"The graph has a node {name!r} already. Choose another name.")
    content.setdefault("causes" if isinstance(entry, str) else "signs", {})[name] = entry
    for link in links:
        add_link(content, link)


def change_node(content: Content, name: str, entry: str | Mapping[str, str]) -> None:
    _table_of(content, name)[name] = entry


def remove_node(content: Content, name: str) -> None:
    del _table_of(content, name)[name]
    for link in _links(content):
        if name in (link[0], link[2]):
            remove_link(content, link)


def add_link(content: Content, link: Link) -> None:
    start, kind, end = link
    if start == end:
        raise InputError(f"{start!r} cannot be related to itself. Choose another node.")
    for other in _links(content):
        if {other[0], other[2]} == {start, end} and (kind == other[1] or {kind, other[1]} == set(CAUSAL)):
            raise InputError(f"The graph has '{' '.join(other)}' already. Remove that relation first.")
    table = content["relations"].setdefault(kind, {})
    table[start] = [*_ends(table.get(start, [])), end]


def remove_link(content: Content, link: Link) -> None:
    start, kind, end = link
    table = content["relations"].get(kind, {})
    table[start] = [other for other in _ends(table.get(start, [])) if other != end]
    if not table[start]:
        del table[start]


def _table_of(content: Content, name: str) -> Content:
    for table in (content["causes"], content.get("signs", {})):
        if name in table:
            return table  # type: ignore[no-any-return]
    raise InputError(f"The graph has no cause or sign {name!r}. Someone may have removed it.")


def _links(content: Content) -> list[Link]:
    tables = content["relations"].items()
    return [(start, kind, end) for kind, table in tables for start, ends in table.items() for end in _ends(ends)]


def _ends(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else given
