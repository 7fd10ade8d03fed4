"""The tracks. Each module holds what a method must offer, and how its answers are scored."""

from millbench.benchmarks.tracks.detect import DETECT
from millbench.benchmarks.tracks.graph import GRAPH
from millbench.benchmarks.tracks.isolate import ISOLATE
from millbench.benchmarks.tracks.predict import PREDICT

# Tracks run in this order. Isolation is asked only of faulty coils, which would give them away to a later detector.
TRACKS = {track.name: track for track in (DETECT, ISOLATE, GRAPH, PREDICT)}
