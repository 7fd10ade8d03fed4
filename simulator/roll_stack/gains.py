"""How the loaded gap's profile answers to force, bending and the rolls' contours."""

from dataclasses import dataclass, replace

import numpy as np

from millbench.simulator.roll_stack.equations import CELLS, Equations
from millbench.simulator.roll_stack.flattening import approach_mm
from millbench.simulator.roll_stack.geometry import Stack
from millbench.simulator.roll_stack.load_case import LoadCase, Strip


@dataclass
class Gains:
    """Derivatives of the gap's crown, 40 mm from the strip's edges, and of its quarter profile."""

    crown_um_per_kn_per_mm: float  # of rolling force per width
    crown_um_per_bending_kn: float
    crown_per_roll_crown: float  # a parabola on the diameter of both work rolls
    quarter_per_thermal: float
    quarter_per_groove: float


def gains(stack: Stack, case: LoadCase) -> Gains:
    """At the case's force, under an even load and with the rolls touching all along, as set-up models define them."""
    idle = LoadCase(Strip(case.strip.width_mm, case.strip.contact_mm), force_kn=0.0)
    steps = (
        replace(idle, force_kn=idle.strip.width_mm),
        replace(idle, bending_kn=1.0),
        replace(idle, ground_crown_um=1.0),
        replace(idle, thermal_um=1.0),
        replace(idle, groove_um=1.0),
    )
    # A CVC contour is no step, and its two rolls cancel when they are not shifted.
    equations = Equations(replace(stack, roll_crown_um_per_shift_mm=0.0), idle, CELLS)
    on_contacts, matrix = np.arange(equations.contacts.stop), equations.matrix.copy()
    matrix[on_contacts, on_contacts] += approach_mm(stack, np.array([case.force_kn / stack.backup.barrel_mm]))[1]
    answers = np.linalg.solve(matrix, np.transpose([equations.right_side(step) for step in steps]))
    force, bending, ground, *contours = map(equations.gap, steps, answers.T)
    return Gains(force.crown_um, bending.crown_um, ground.crown_um, *(each.quarter_um for each in contours))
