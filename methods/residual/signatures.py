"""Which relations break together when a fault enters at one place. An effect may stand out more than its cause."""

from collections.abc import Sequence

import numpy as np

from millbench.methods.residual.relations.relation import Watched
from millbench.records.arrays import Floats

# The origin's own relation with those that must feel it, and those that may. {1} is the stand, between {0} and {2}.
_SIGNATURES = (
    (  # a pass gives another thickness, and the strip carries that on
        "F{1}: force law, F{1}: mass flow, F{2}: force law, F{2}: mass flow",
        "F{0}: looper keeps its height, F{1}: torque law, F{2}: torque law, f{2}_entry_thickness_mm is usual, "
        "F{1}: gap command obeys the AGC, F{2}: gap command obeys the AGC, F{3}: mass flow",
    ),
    (  # rolls that beat shake the strip on both sides
        "F{1}: force follows its past, F{1}: backup rolls are round, F{0}: looper holds its tension",
        "F{0}: looper keeps its height, F{1}: mass flow, F{1}: bending command follows force, "
        "F{2}: force follows its past, f{2}_entry_thickness_mm is usual",
    ),
    (  # tension pulls on the drives at both ends of its span
        "F{1}: looper holds its tension, F{1}: torque law, F{2}: torque law",
        "F{1}: looper keeps its height, F{2}: mass flow",
    ),
    ("heat balance", "isc{0}_command_m3h is usual, isc{1}_command_m3h is usual, isc{2}_command_m3h is usual"),
)
_MAY = 0.5
_USUAL, _STIRRED = 0.4, 0.7  # of a limit: what a healthy coil's relation reaches, and what few do


def explained_by(watched: Sequence[Watched], evidence: Floats, row: int) -> int:
    """The origin whose signature has this relation and matches the evidence best. It may be the relation alone."""
    places = {str(each).replace("first force", "F1: force"): place for place, each in enumerate(watched)}
    excess = np.log(np.maximum(evidence / _USUAL, 1))
    matches = [(excess[row], row)]
    for stand in range(1, max(each.stand or 0 for each in watched) + 1) if evidence[row] > _STIRRED else ():
        for signature in _SIGNATURES:
            must, may = (names.format(*range(stand - 1, stand + 3)).split(", ") for names in signature)
            weights = {places[name]: 1 if name in must else _MAY for name in must + may if name in places}
            if row in weights and must[0] in places:
                match = np.dot(excess[list(weights)], sizes := list(weights.values())) / np.linalg.norm(sizes)
                own = [each for each in weights if watched[each].suspects == watched[places[must[0]]].suspects]
                matches.append((match, max(own, key=lambda each: evidence[each] * weights[each])))
    return max(matches)[1]
