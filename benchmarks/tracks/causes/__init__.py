"""Root causes: the track that learns from good coils and from a ledger of past cases."""

from millbench.benchmarks.tracks.causes.cause import CAUSE
from millbench.benchmarks.tracks.track import Family

FAMILY = Family(__name__, "cause", (CAUSE,), place=2)
