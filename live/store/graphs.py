"""The plant's own knowledge graph. Each edition is the whole content of a graph file, with its format version."""

from collections.abc import Callable
from time import time
from typing import Any

import tomli_w

from millbench.live.store.database import Database, Row
from millbench.methods.temperature.graph import KnowledgeGraph
from millbench.methods.temperature.graph_file import BUILT_IN_GRAPH, graph_of
from millbench.records.line import Line
from millbench.records.validation import read_toml

MOST_EDITIONS = 100
Content = dict[str, Any]


class Graphs:
    """Until the first edit it is the built-in graph, whose edition is 0."""

    def __init__(self, database: Database, line: Line) -> None:
        self._database, self._line = database, line

    def edition(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(edition), 0) AS latest FROM graphs")[0]["latest"])

    def content(self) -> Content:
        latest = self._database.rows("SELECT content FROM graphs ORDER BY edition DESC LIMIT 1")
        return dict(latest[0]["content"]) if latest else read_toml(BUILT_IN_GRAPH)

    def graph(self) -> KnowledgeGraph:
        return graph_of(self.content(), self._line, "The store's graph")

    def toml(self) -> str:
        """The file that ``millbench diagnose --graph`` takes."""
        return tomli_w.dumps(self.content())

    def changes(self) -> list[Row]:
        """The latest first."""
        return self._database.rows("SELECT edition, change, changed_s FROM graphs ORDER BY edition DESC")

    def edit(self, change: str, edit: Callable[[Content], object]) -> None:
        """``edit`` alters the latest content, so no one's edit is lost. It is kept only if it can be reasoned on."""
        with self._database.transaction():
            edit(content := self.content())
            graph_of(content, self._line, "The graph is not changed")
            row = self._database.insert("graphs", {"content": content, "change": change, "changed_s": time()})
            self._database.rows("DELETE FROM graphs WHERE edition <= ?", row["edition"] - MOST_EDITIONS)

    def replace(self, change: str, other: Content) -> None:
        def replaced(content: Content) -> None:
            content.clear()
            content.update(other)

        self.edit(change, replaced)

    def restore(self, edition: int) -> None:
        """As a new edition, so that this can be undone too."""
        if not edition:
            self.replace("Went back to the built-in graph", read_toml(BUILT_IN_GRAPH))
        for row in self._database.rows("SELECT content FROM graphs WHERE edition = ?", edition):
            self.replace(f"Went back to edition {edition}", row["content"])
