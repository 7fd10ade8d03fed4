"""The Gaussian kernel exp(-|a - b|^2 / (2 sigma^2)) (Eq. 3), evaluated in blocks that fit the cache."""

import numpy as np

from millbench.methods.arrays import blocks, map_blocks, squared_norms
from millbench.methods.monitoring.latent import principal_axes
from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel

BLOCK_ENTRIES = 2**17
LEAST_BLOCK_ROWS = 64
SLOPE_BLOCK_ROWS = 16


class Landmarks:
    """The rows that a kernel model compares new rows with."""

    def __init__(self, rows: Floats, sigma: float) -> None:
        self.rows = rows
        self.sigma = sigma
        self.block_rows = max(BLOCK_ENTRIES // len(rows), LEAST_BLOCK_ROWS)
        # Two more columns on each side make the whole exponent one matrix product.
        self._extended = np.column_stack([rows, np.ones(len(rows)), -squared_norms(rows) / 2]) / sigma**2

    def kernel(self, z: Floats, out: Floats | None = None) -> Floats:
        """Rows x landmarks. Given `out`, only as many landmarks as it has columns."""
        out = np.empty((len(z), len(self.rows))) if out is None else out
        np.matmul(np.column_stack([z, -squared_norms(z) / 2, np.ones(len(z))]), self._extended[: out.shape[1]].T, out)
        np.exp(out, out=out)
        return out

    def expand(self, z: Floats, coefficients: Floats) -> Floats:
        """kernel(z) @ coefficients, without holding the kernel."""
        return map_blocks(lambda rows: self.kernel(rows) @ coefficients, z, self.block_rows)

    def gradient(self, z: Floats, weighted_kernel: Floats) -> Floats:
        """Gradient in z of the row sums of `weighted_kernel`, which is kernel(z) times fixed weights."""
        gradient: Floats = (weighted_kernel @ self.rows - weighted_kernel.sum(axis=1)[:, None] * z) / self.sigma**2
        return gradient

    def slope(self, z: Floats, coefficients: Floats) -> Floats:
        """Gradient in z of kernel(z) @ coefficients, with one coefficient per landmark."""
        return map_blocks(lambda rows: self.gradient(rows, self.kernel(rows) * coefficients), z, SLOPE_BLOCK_ROWS)

    def basis(self) -> Floats:
        """kernel(z) @ basis gives orthonormal coordinates in the span of the landmarks' features (Nystrom)."""
        values, vectors = principal_axes(self.kernel(self.rows))
        return vectors / np.sqrt(values)


class Gram:
    """The landmarks' own kernel matrix. It is symmetric, so only the lower triangle is computed and read."""

    def __init__(self, landmarks: Landmarks) -> None:
        row_blocks = list(blocks(len(landmarks.rows), LEAST_BLOCK_ROWS))
        ends = np.cumsum([(block.stop - block.start) * block.stop for block in row_blocks])
        stores = np.split(np.empty(ends[-1]), ends[:-1])  # one allocation gets huge pages, and far fewer page faults
        self._panels: list[Floats] = []
        self.row_means = np.zeros(len(landmarks.rows))
        average = np.full(len(landmarks.rows), 1 / len(landmarks.rows))
        for block, store in zip(row_blocks, stores, strict=True):
            panel = landmarks.kernel(landmarks.rows[block], out=store.reshape(-1, block.stop))
            _add_panel(self.row_means, panel, average)  # while the panel is still in the cache
            self._panels.append(panel)

    def times(self, columns: Floats) -> Floats:
        vectors = np.ascontiguousarray(columns.T)
        products = np.zeros(vectors.shape)
        for panel in self._panels:
            for product, vector in zip(products, vectors, strict=True):
                _add_panel(product, panel, vector)
        return products.T


@cached_kernel(fastmath={"reassoc", "contract"})
def _add_panel(product: Floats, panel: Floats, vector: Floats) -> None:
    """One panel's share of K @ vector, and its mirror image's.

    Memory sets the pace. So each entry is read once, and from four distant rows at a time, which keeps more reads in
    flight. Where the rows run out, the last stands in with no weight.
    """
    n_rows, stop = panel.shape
    start, last, stride = stop - n_rows, n_rows - 1, (n_rows + 3) // 4
    for first in range(stride):
        rows = (first, first + stride, first + 2 * stride, first + 3 * stride)
        a, b, c, d = panel[first], panel[min(rows[1], last)], panel[min(rows[2], last)], panel[min(rows[3], last)]
        weight_a = vector[start + first]
        weight_b = vector[start + rows[1]] if rows[1] <= last else 0.0
        weight_c = vector[start + rows[2]] if rows[2] <= last else 0.0
        weight_d = vector[start + rows[3]] if rows[3] <= last else 0.0
        total_a = total_b = total_c = total_d = 0.0
        for at in range(stop):
            total_a, total_b = total_a + a[at] * vector[at], total_b + b[at] * vector[at]
            total_c, total_d = total_c + c[at] * vector[at], total_d + d[at] * vector[at]
            if at < start:  # the square on the diagonal is stored whole, and has no mirror image
                product[at] += a[at] * weight_a + b[at] * weight_b + c[at] * weight_c + d[at] * weight_d
        for row, total in zip(rows, (total_a, total_b, total_c, total_d)):  # noqa: B905 (numba has no strict)
            if row <= last:
                product[start + row] += total
