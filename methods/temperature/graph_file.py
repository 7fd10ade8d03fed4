"""Reading a knowledge graph from TOML, and refusing one that cannot be reasoned on."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

import networkx as nx
from pydantic import BaseModel, ConfigDict, Field, model_validator

from millbench.methods.temperature.balances import BALANCES
from millbench.methods.temperature.graph import CAUSAL, RELATIONS, KnowledgeGraph, Node
from millbench.methods.temperature.risks import Direction, EvidenceKind, Variable
from millbench.records.errors import InputError, did_you_mean
from millbench.records.line import Line
from millbench.records.validation import read_toml, validated
from millbench.records.views.fdt_symptoms import SYMPTOMS
from millbench.records.views.temperature import curve_channels, head_feature_names

BUILT_IN_GRAPH = Path(__file__).with_name("fdt_graph.toml")
MOST_CAUSES, MOST_SIGNS = 100, 500
_PAPER_STANDS = 7
_SOURCES: tuple[EvidenceKind, ...] = ("head", "curve", "balance")
_NAME = re.compile(r"[\w-]{1,80}")
_Text = Annotated[str, Field(min_length=1, max_length=300, pattern=r"^\P{Cc}*$")]


class _Sign(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: _Text
    head: str | None = None
    curve: str | None = None
    balance: str | None = None
    direction: Direction | None = None
    needs: Literal["any", "most"] = "any"

    @property
    def variables(self) -> list[Variable]:
        return [Variable(source, name) for source in _SOURCES if (name := getattr(self, source)) is not None]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.variables) != (self.direction is not None):
            raise ValueError("give a direction and one of head, curve and balance, or none of the four")
        return self


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    causes: Annotated[dict[str, _Text], Field(min_length=1, max_length=MOST_CAUSES)]
    signs: Annotated[dict[str, _Sign], Field(max_length=MOST_SIGNS)] = {}
    relations: dict[str, dict[str, list[str] | str]]


def load_graph(path: str | Path | None = None, line: Line | None = None) -> KnowledgeGraph:
    """The built-in graph, or a plant's own. Curves may be the paper's, or any channel of ``line``."""
    path = BUILT_IN_GRAPH if path is None else Path(path)
    return graph_of(read_toml(path), line, path)


def graph_of(content: object, line: Line | None, source: object) -> KnowledgeGraph:
    """From what a graph's file holds. ``source`` is what messages call it."""
    file = validated(_File, content, source)
    try:
        nodes = _nodes(file, line)
        graph = KnowledgeGraph(nodes, _relations(file, nodes))
        _check_structure(graph)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return graph


def measurable(line: Line | None) -> dict[str, list[str]]:
    """What a sign may be measured by, for each kind of evidence."""
    stand_count = line.stand_count if line else _PAPER_STANDS
    return {
        "head": head_feature_names(max(stand_count, _PAPER_STANDS)),
        "curve": [*curve_channels(_PAPER_STANDS), *curve_channels(stand_count), *(line.channels if line else ())],
        "balance": list(BALANCES),
    }


def _nodes(file: _File, line: Line | None) -> dict[str, Node]:
    for name, count in Counter([*file.causes, *file.signs, *SYMPTOMS]).items():
        if count > 1:
            raise InputError(f"{name!r} names two nodes, among the causes, signs and symptoms. Rename one.")
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} is no name for a node. Use up to 80 letters, digits, hyphens and underscores.")
    stand_count = line.stand_count if line else _PAPER_STANDS
    known = measurable(line)
    nodes = {name: Node("cause", text) for name, text in file.causes.items()}
    for name, sign in file.signs.items():
        variable = None
        for source, given in sign.variables:
            variable = Variable(source, given.replace("{last}", str(stand_count)))
            if variable.name not in known[source]:
                what = {"head": "head feature", "curve": "channel", "balance": "balance"}[source]
                raise InputError(f"signs.{name}: there is no {what} {given!r}. {did_you_mean(given, known[source])}")
        nodes[name] = Node("sign", sign.text, variable, sign.direction, sign.needs)
    return nodes | {name: Node("symptom", name.replace("fdt", "FDT").replace("_", " ")) for name in SYMPTOMS}


def _relations(file: _File, nodes: dict[str, Node]) -> Iterator[tuple[str, str, str]]:
    for kind, table in file.relations.items():
        if kind not in RELATIONS:
            raise InputError(f"relations.{kind}: there is no relation {kind!r}. {did_you_mean(kind, RELATIONS)}")
        for start, given in table.items():
            ends, place = [given] if isinstance(given, str) else given, f"relations.{kind}.{start}"
            for name in (start, *ends):
                if name not in nodes:
                    raise InputError(f"{place}: there is no node {name!r}. {did_you_mean(name, nodes)}")
            for end in ends:
                if kind not in CAUSAL and (nodes[start].kind != nodes[end].kind or nodes[end].kind == "symptom"):
                    raise InputError(f"{place}: {kind} joins two causes or two signs. Remove {end!r}.")
                yield start, kind, end


def _check_structure(graph: KnowledgeGraph) -> None:
    if not nx.is_directed_acyclic_graph(graph.causal):
        cycle = [start for start, _ in nx.find_cycle(graph.causal)]
        raise InputError(f"has a cycle of causes: {' -> '.join([*cycle, cycle[0]])}. Remove one of these relations.")
    for start, end in graph.causal.edges:
        if graph.nodes[end].kind == "cause":
            raise InputError(f"{start!r} leads to {end!r}, which then is no root cause. Move {end!r} to the signs.")
    for group, members in graph.members.items():
        if nested := [member for member in members if member in graph.members]:
            raise InputError(f"{group!r} includes {nested[0]!r}, which includes others. List those directly.")
        if graph.nodes[group].variable or (graph.nodes[group].kind == "cause" and group in graph.causal):
            raise InputError(
                f"{group!r} includes others, so it stands for them. Move what it measures or causes there."
            )
    for name, node in graph.nodes.items():
        if node.kind == "cause" and name not in graph.members:
            effects = nx.descendants(graph.causal, name) if name in graph.causal else ()
            if not any(effect in SYMPTOMS for effect in effects):
                raise InputError(f"causes.{name}: leads to no symptom. Relate it to one of {', '.join(SYMPTOMS)}.")
