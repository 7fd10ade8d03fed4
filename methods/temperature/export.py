"""The knowledge graph in the forms that other tools read."""

import json

import networkx as nx

from millbench.methods.temperature.graph import KnowledgeGraph


def to_graphml(graph: KnowledgeGraph) -> str:
    """Each edge has the attribute ``relation``."""
    plain = nx.MultiDiGraph()
    plain.add_nodes_from((name, _properties(graph, name)) for name in graph.nodes)
    for number, (start, end, kind) in enumerate(graph.relations.edges(keys=True)):
        plain.add_edge(start, end, f"e{number}", relation=kind)
    return "\n".join(nx.generate_graphml(plain)) + "\n"


def to_cypher(graph: KnowledgeGraph) -> str:
    """Statements for Neo4j. They merge, so running them twice adds nothing. Every node has the label ``Fdt``."""
    statements = []
    for name, node in graph.nodes.items():
        properties = ", ".join(f"{key}: {_quoted(value)}" for key, value in _properties(graph, name).items())
        statements.append(f"MERGE {_pattern('n', name)} SET n:{node.kind.capitalize()}, n += {{{properties}}};\n")
    for start, end, kind in graph.relations.edges(keys=True):
        statements.append(f"MATCH {_pattern('a', start)}, {_pattern('b', end)} MERGE (a)-[:{kind.upper()}]->(b);\n")
    return "".join(statements)


def _pattern(alias: str, name: str) -> str:
    return f"({alias}:Fdt {{name: {_quoted(name)}}})"


def _properties(graph: KnowledgeGraph, name: str) -> dict[str, str]:
    node = graph.nodes[name]
    properties: dict[str, str] = {"kind": node.kind, "text": node.text}
    if node.variable and node.direction:
        properties |= {node.variable.source: node.variable.name, "direction": node.direction}
    if node.kind == "sign" and name in graph.members:
        properties["needs"] = node.needs
    return properties


def _quoted(text: str) -> str:
    """Cypher's strings take JSON's escapes, so no text can end its string early."""
    return json.dumps(text, ensure_ascii=False)
