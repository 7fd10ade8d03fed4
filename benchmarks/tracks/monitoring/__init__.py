"""Monitoring: the tracks that watch whole coils, having learnt from healthy ones."""

from millbench.benchmarks.tracks.monitoring.detect import DETECT
from millbench.benchmarks.tracks.monitoring.isolate import ISOLATE
from millbench.benchmarks.tracks.track import Family

# Isolation is asked only of faulty coils, which would give them away to a later detector.
FAMILY = Family(__name__, "data", (DETECT, ISOLATE), place=1)
MONITORING_TRACKS = FAMILY.tracks
