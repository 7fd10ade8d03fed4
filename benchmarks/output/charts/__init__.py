"""Charts as plain ECharts options, which a written page and the control room both draw.

An option holds no script, and a name never enters a formatter's template, so users' text stays text.
"""

from millbench.benchmarks.output.charts.bars import bars, pareto
from millbench.benchmarks.output.charts.heat import heat_map
from millbench.benchmarks.output.charts.nodes import Edge, Node, node_graph
from millbench.benchmarks.output.charts.style import Option, Tone, with_unit
from millbench.benchmarks.output.charts.trends import Curve, Limit, Panel, Span, trend, trends

__all__ = [
    "Curve",
    "Edge",
    "Limit",
    "Node",
    "Option",
    "Panel",
    "Span",
    "Tone",
    "bars",
    "heat_map",
    "node_graph",
    "pareto",
    "trend",
    "trends",
    "with_unit",
]
