"""Mechanism weights for weighted kernel PLS: from the line's influence coefficients, or as published."""

import numpy as np

from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.line_monitoring.profiles import Profiles
from millbench.methods.line_monitoring.sections import Section
from millbench.records.arrays import Floats
from millbench.records.line import Line
from millbench.records.views.thickness import stand_variables

PUBLISHED_SIGMA = 16.0
PUBLISHED_STANDS = 7
# The paper's Tables 4 and 5 for F1 to F7. Its coefficients are per mm, so thicknesses and gaps are in mm here.
PUBLISHED_COEFFICIENTS = {
    "speed": (0.90721, 0.81740, 1.80425, 0.58210, 0.43436, 0.12107, 0.04069),
    "front tension": (0.00431, 0.00635, 0.00205, 0.00124, 0.00074, 0.00013, 0),
    "back tension": (0, 0.00350, 0.00233, 0.00065, 0.00075, 0.00069, 0.00020),
    "entry thickness": (1.270, 1.637, 3.679, 2.269, 2.225, 0.320, 0.243),
    "force": (0.0000499, 0.0000606, 0.0001224, 0.0001051, 0.0001390, 0.0000286, 0.0000336),
    "gap": (1.20478, 1.50659, 2.71180, 1.50987, 1.59135, 0.26331, 0.25505),
    "bending": (0.00064, 0.00057, 0.00118, 0.00127, 0.00199, 0.00099, 0.00215),
    "entry temperature": (0.00268, 0, 0, 0, 0, 0, 0),
    "exit temperature": (0, 0, 0, 0, 0, 0, 0.00385),
}
PUBLISHED_MEANS = {
    "speed": (1.20, 2.10, 3.53, 5.22, 6.88, 8.30, 9.32),
    "front tension": (6.51, 8.86, 11.61, 13.79, 17.06, 19.91, 0),
    "back tension": (0, 6.51, 8.89, 11.61, 13.77, 17.05, 19.95),
    "entry thickness": (19.4, 10.3, 5.6, 4.8, 3.7, 3.5, 3.5),
    "force": (24130, 24870, 22130, 14370, 11450, 9190, 7600),
    "gap": (20, 10, 6.1, 5.2, 3.7, 3.5, 3.4),
    "bending": (1877.27, 2629.76, 2290.81, 1187.13, 798.03, 266.12, 118.78),
    "entry temperature": (980, 0, 0, 0, 0, 0, 0),
    "exit temperature": (0, 0, 0, 0, 0, 0, 880),
}


def influence_weights(line: Line, section: Section, profiles: Profiles) -> Floats:
    """|Coefficient| x standard deviation: the thickness change that an ordinary move of each channel causes.

    Each product's weights are scaled to a root mean square of 1, then averaged by its share of the coils. A tension
    that two of the section's stands feel gets the root sum of squares; a channel with no coefficient, the median.
    """
    weights, coil_counts = [], []
    for product, profile in profiles.by_product.items():
        stands = line.influence.get(str(product), ())
        stands = stands if section.stand is None else stands[section.stand - 1 : section.stand]
        coefficients = np.array([[each.coefficients.get(name, np.nan) for name in section.places] for each in stands])
        if (given := np.isfinite(coefficients).any(axis=0)).any():
            effects = np.sqrt(np.nansum(coefficients**2, axis=0)) * profile.body_spread
            effects[~given] = np.median(effects[given])
            weights.append(effects / np.sqrt(np.mean(effects**2)))
            coil_counts.append(profile.coil_count)
    if not weights:
        raise DoesNotApplyError(f"line {line.name!r} has no influence coefficients for the training coils' products")
    average: Floats = np.average(weights, axis=0, weights=coil_counts)
    return average


def published_weights(line: Line, section: Section) -> Floats:
    """Coefficient x mean (Eq. 33)."""
    if line.stand_count != PUBLISHED_STANDS or section.stand is None:
        raise DoesNotApplyError(
            f"the published weights are for each of {PUBLISHED_STANDS} stands, and line {line.name!r} has "
            f"{line.stand_count}"
        )
    roles = {channel: role for role, channel in stand_variables(line, section.stand).items()}
    place = section.stand - 1
    return np.array(
        [PUBLISHED_COEFFICIENTS[roles[each]][place] * PUBLISHED_MEANS[roles[each]][place] for each in section.places]
    )
