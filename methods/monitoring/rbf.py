"""The Gaussian kernel exp(-|a - b|^2 / (2 sigma^2)) (Eq. 3), evaluated in blocks that fit the cache."""

import numpy as np

from millbench.methods.monitoring.arrays import Floats, blocks, map_blocks, squared_norms
from millbench.methods.monitoring.latent import principal_axes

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
        self._panels: list[tuple[slice, Floats]] = []
        self.row_means = np.empty(len(landmarks.rows))
        average = np.full(len(landmarks.rows), 1 / len(landmarks.rows))
        for block, store in zip(row_blocks, stores, strict=True):
            panel = landmarks.kernel(landmarks.rows[block], out=store.reshape(-1, block.stop))
            _add_panel(self.row_means, block, panel, average)  # while the panel is still in the cache
            self._panels.append((block, panel))

    def times(self, columns: Floats) -> Floats:
        product = np.empty(columns.shape)
        for block, panel in self._panels:
            _add_panel(product, block, panel, columns)
        return product


def _add_panel(product: Floats, block: slice, panel: Floats, columns: Floats) -> None:
    """One panel's share of K @ columns, and its mirror image's. Panels must come in order."""
    product[block] = panel @ columns[: block.stop]
    product[: block.start] += panel[:, : block.start].T @ columns[block]
