"""Strip shape: the four tracks that work on the segment table.

``tables`` splits the segments, and ``data`` puts them to methods. Graphs are scored against ``true_graph``.
Explanations and advice are scored by a ``reroller``, which rolls the coil again.
"""

from millbench.benchmarks.tracks.shape.explain import EXPLAIN
from millbench.benchmarks.tracks.shape.graph import GRAPH
from millbench.benchmarks.tracks.shape.predict import PREDICT
from millbench.benchmarks.tracks.shape.prescribe import PRESCRIBE
from millbench.benchmarks.tracks.track import Family

FAMILY = Family(__name__, "shape", (GRAPH, PREDICT, EXPLAIN, PRESCRIBE), place=3)
