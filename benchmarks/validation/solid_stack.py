"""The same stack as two elastic solids in scikit-fem. It uses no beam, no half-space and no law of approach.

By symmetry, an eighth is meshed: the top rolls, one end of them, and one side of the plane through their axes.
So it takes a centred strip under an even load, and no shift or levelling.
"""

from itertools import combinations_with_replacement, pairwise
from math import ceil

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.sparse.linalg import splu
from skfem import Basis, BilinearForm, ElementHex2, MeshHex, MeshHex2

from millbench.records.arrays import Flags, Floats
from millbench.simulator.roll_stack.contours import contour_mm
from millbench.simulator.roll_stack.flattening import contact_half_width_mm
from millbench.simulator.roll_stack.geometry import POISSON, Roll, Stack
from millbench.simulator.roll_stack.load_case import LoadCase
from millbench.simulator.roll_stack.solution import CROWN_EDGE_MM, Profile

_FILLET_MM = 60.0
_UP = 2  # the axis away from the strip, after the rolling direction and the roll's own


def _simpson(nodes: Floats) -> Floats:
    """The nodal loads of a unit load per length, on a row of quadratic elements."""
    weights, lengths = np.zeros(len(nodes)), np.diff(nodes[::2])
    weights[:-1:2] += lengths / 6.0
    weights[1::2] += 4.0 * lengths / 6.0
    weights[2::2] += lengths / 6.0
    return weights


def _with_middles(corners: Floats) -> Floats:
    return np.interp(np.arange(2 * len(corners) - 1) / 2.0, np.arange(len(corners)), corners)


class _SolidRoll:
    """A brick of 27-node elements, bent into half a roll. They are finest along the lines where it is pressed."""

    def __init__(self, roll: Roll, planes_mm: Floats, patches_mm: dict[int, float], rings: int) -> None:
        """``patches_mm`` has the half-width that is pressed on the top (1) or the bottom (-1)."""
        graded = np.append(0.0, np.geomspace(min(patches_mm.values()) / roll.radius_mm * 2**0.5, 1.0, rings))
        lower = graded if -1 in patches_mm and 1 in patches_mm else np.array([0.0, 1.0])
        heights = np.unique(np.append(lower - 1.0, 1.0 - graded)) * (1 if 1 in patches_mm else -1)
        brick = MeshHex2.from_mesh(MeshHex.init_tensor(graded, planes_mm, np.sort(heights)))
        across, self._along_mm, self._height = brick.doflocs
        in_neck = np.clip((self._along_mm - roll.barrel_mm / 2.0) / _FILLET_MM, 0.0, 1.0)
        radius_mm = roll.radius_mm + in_neck * (roll.neck_mm - roll.diameter_mm) / 2.0
        self._around_mm = radius_mm * across * np.sqrt(1.0 - self._height**2 / 2.0)
        up_mm = radius_mm * self._height * np.sqrt(1.0 - across**2 / 2.0)
        mesh = MeshHex2(np.array([self._around_mm, self._along_mm, up_mm]), brick.t)
        self._patches_mm, self.node_count = patches_mm, len(up_mm)
        self._stiffness = _elastic_stiffness(Basis(mesh, ElementHex2(), intorder=4), roll.modulus_gpa)

    def _at(self, plane_mm: float) -> Flags:
        in_plane: Flags = np.abs(self._along_mm - plane_mm) < 1e-6
        return in_plane

    def pressed(self, plane_mm: float, face: int) -> Floats:
        """Upward nodal forces that sum to 1, over the patch of one face in one plane. Hertz's ellipse shapes them."""
        nodes = np.flatnonzero(self._at(plane_mm) & np.isclose(self._height, face))
        nodes = nodes[np.argsort(self._around_mm[nodes])]
        corners_mm, half_mm = self._around_mm[nodes[::2]], self._patches_mm[face]
        points_mm = half_mm * (np.arange(200) + 0.5) / 200
        element = np.searchsorted(corners_mm, points_mm) - 1
        local = (points_mm - corners_mm[element]) / np.diff(corners_mm)[element]
        shapes = (1.0 - local) * (1.0 - 2.0 * local), 4.0 * local * (1.0 - local), local * (2.0 * local - 1.0)
        forces = np.zeros(self.node_count)
        for offset, shape in enumerate(shapes):
            np.add.at(forces, nodes[2 * element + offset], shape * np.sqrt(1.0 - (points_mm / half_mm) ** 2))
        forces /= forces.sum()
        return forces

    def compliance(self, patterns: list[Floats], chock_mm: float) -> Floats:
        """Between patterns of upward force, with the section in the chock held from rising but free to turn."""
        held = np.concatenate([np.isclose(self._around_mm, 0.0), self._at(0.0), self._at(chock_mm)])
        loads = np.zeros((3 * self.node_count, len(patterns)))
        loads[_UP * self.node_count :] = np.transpose(patterns)
        stiffness = self._stiffness[~held][:, ~held].tocsc()
        factors = splu(stiffness, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})
        compliance: Floats = loads[~held].T @ factors.solve(loads[~held]) / 2.0  # the meshed side has half the load
        return compliance


def _elastic_stiffness(basis: Basis, modulus_gpa: float) -> sparse.csr_matrix:
    """From six scalar forms, which scikit-fem assembles faster than the one vector form."""
    shear, lame = modulus_gpa / (2.0 + 2.0 * POISSON), modulus_gpa * POISSON / ((1.0 + POISSON) * (1.0 - 2.0 * POISSON))
    products = {}
    for i, j in combinations_with_replacement(range(3), 2):
        products[i, j] = BilinearForm(lambda u, v, _, i=i, j=j: v.grad[i] * u.grad[j]).assemble(basis)
        products[j, i] = products[i, j].T
    laplacian = products[0, 0] + products[1, 1] + products[2, 2]
    blocks = [
        [lame * products[i, j] + shear * (products[j, i] + (i == j) * laplacian) for j in range(3)] for i in range(3)
    ]
    return sparse.bmat(blocks, format="csr")


def _planes_mm(fixed_mm: list[float], longest_mm: float) -> Floats:
    stretches = [np.linspace(a, b, ceil((b - a) / longest_mm) + 1) for a, b in pairwise(sorted(set(fixed_mm)))]
    return np.unique(np.concatenate(stretches))


class SolidStack:
    """For one width and one order of force, which sets the width of the contact between the rolls."""

    def __init__(self, stack: Stack, case: LoadCase, rings: int = 4, longest_mm: float = 250.0) -> None:
        self._stack, edge_mm, end_mm = stack, case.strip.width_mm / 2.0, stack.backup.barrel_mm / 2.0
        hertz_mm = float(contact_half_width_mm(stack, np.array([case.force_kn / stack.backup.barrel_mm]))[0])
        near_edge_mm = edge_mm + CROWN_EDGE_MM * np.array([-3.0, -1.0, 0.0, 1.0])
        shared_mm = _planes_mm([0.0, *near_edge_mm[near_edge_mm < end_mm], end_mm - _FILLET_MM, end_mm], longest_mm)
        self._places_mm = _with_middles(shared_mm)
        self._strip_mm = self._places_mm[self._places_mm <= edge_mm]

        def meshed(roll: Roll, patches_mm: dict[int, float]) -> _SolidRoll:
            ends_mm = [roll.barrel_mm / 2.0, roll.barrel_mm / 2.0 + _FILLET_MM, roll.span_mm / 2.0]
            return _SolidRoll(roll, np.union1d(shared_mm, ends_mm), patches_mm, rings)

        work = meshed(stack.work, {1: hertz_mm, -1: case.strip.contact_mm / 2.0})
        patterns = [work.pressed(place, 1) for place in self._places_mm]
        patterns += [work.pressed(place, -1) for place in self._strip_mm]
        self._work = work.compliance(patterns, stack.work.span_mm / 2.0)
        backup = meshed(stack.backup, {-1: hertz_mm})
        patterns = [backup.pressed(place, -1) for place in self._places_mm]
        self._backup = backup.compliance(patterns, stack.backup.span_mm / 2.0)
        self.unknown_count = 3 * (work.node_count + backup.node_count)

    def gap(self, case: LoadCase) -> Profile:
        """The contact forces are those of least complementary energy that do not pull."""
        stack, count = self._stack, len(self._places_mm)
        strip_kn = case.force_kn / case.strip.width_mm * _simpson(self._strip_mm)
        total_kn = strip_kn.sum() + case.bending_kn / stack.chocks_per_bending
        overlap_mm = self._work[:count, count:] @ strip_kn + contour_mm(stack, case, self._places_mm, 1)
        root = np.linalg.cholesky(self._work[:count, :count] + self._backup)
        weight = 1e4 * np.abs(root).max()  # holds the work roll in balance
        contact_kn = nnls(
            np.vstack([root.T, np.full(count, weight)]), np.append(np.linalg.solve(root, overlap_mm), weight * total_kn)
        )[0]
        surface_mm = self._work[count:, count:] @ strip_kn - self._work[count:, :count] @ contact_kn
        gap_mm = 2.0 * (surface_mm - contour_mm(stack, case, self._strip_mm, 1))
        mirrored = np.append(-self._strip_mm[:0:-1], self._strip_mm), np.append(gap_mm[:0:-1], gap_mm)
        return Profile(case.strip.width_mm, *mirrored)
