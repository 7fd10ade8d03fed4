from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    """One change for a whole coil: what to add to features of the segment table, in their own units."""

    changes: Mapping[str, float]
