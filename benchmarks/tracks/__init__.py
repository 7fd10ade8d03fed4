"""The tracks. Each module holds what a method must offer, and how its answers are scored."""

from millbench.benchmarks.tracks.cause import CAUSE
from millbench.benchmarks.tracks.detect import DETECT
from millbench.benchmarks.tracks.explain import EXPLAIN
from millbench.benchmarks.tracks.graph import GRAPH
from millbench.benchmarks.tracks.isolate import ISOLATE
from millbench.benchmarks.tracks.predict import PREDICT
from millbench.benchmarks.tracks.prescribe import PRESCRIBE

# Tracks run in this order. Isolation is asked only of faulty coils, which would give them away to a later detector.
TRACKS = {track.name: track for track in (DETECT, ISOLATE, CAUSE, GRAPH, PREDICT, EXPLAIN, PRESCRIBE)}
