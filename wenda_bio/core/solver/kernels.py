"""Compiled inner loops. ``hessian`` is a square buffer whose leading corner is in use."""

import numpy as np
from numba import njit

from wenda_bio.core.arrays import Bools, Floats, Ints

kernel = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@kernel
def _add_scaled(out: Floats, scale: float, values: Floats) -> None:
    factor = out.dtype.type(scale)
    for i in range(len(out)):
        out[i] += factor * values[i]


@kernel
def combine(rows: Floats, chosen: Ints, coef: Floats, out: Floats) -> None:
    """Add the chosen rows, scaled by ``coef``, to ``out``."""
    for j in range(len(chosen)):
        if coef[j] != 0:
            _add_scaled(out, coef[j], rows[chosen[j]])


@kernel
def correlate(rows: Floats, residuals: Floats, out: Floats) -> None:
    """Compute ``residuals @ rows.T`` in 3 x 4 tiles. BLAS would spend longer copying ``rows``."""
    last_row, last_fit = len(rows) - 1, len(residuals) - 1
    for j0 in range(0, len(rows), 3):
        j1, j2 = min(j0 + 1, last_row), min(j0 + 2, last_row)
        for f0 in range(0, len(residuals), 4):
            f1, f2, f3 = min(f0 + 1, last_fit), min(f0 + 2, last_fit), min(f0 + 3, last_fit)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = rows.dtype.type(0)
            for i in range(rows.shape[1]):
                a, b, c = rows[j0, i], rows[j1, i], rows[j2, i]
                r = residuals[f0, i]
                a0, b0, c0 = a0 + a * r, b0 + b * r, c0 + c * r
                r = residuals[f1, i]
                a1, b1, c1 = a1 + a * r, b1 + b * r, c1 + c * r
                r = residuals[f2, i]
                a2, b2, c2 = a2 + a * r, b2 + b * r, c2 + c * r
                r = residuals[f3, i]
                a3, b3, c3 = a3 + a * r, b3 + b * r, c3 + c * r
            out[f0, j0], out[f0, j1], out[f0, j2] = a0, b0, c0
            out[f1, j0], out[f1, j1], out[f1, j2] = a1, b1, c1
            out[f2, j0], out[f2, j1], out[f2, j2] = a2, b2, c2
            out[f3, j0], out[f3, j1], out[f3, j2] = a3, b3, c3


@kernel
def subtract_from_gram(block: Floats, gram: Floats, new: Ints, slots: Ints, scale: float) -> None:
    """Set ``block`` to ``scale * gram[new][:, slots] - block``."""
    factor = block.dtype.type(scale)
    for i in range(len(block)):
        source, out = gram[new[i]], block[i]
        for k in range(len(slots)):
            out[k] = factor * source[np.uint64(slots[k])] - out[k]


@kernel
def place(hessian: Floats, positions: Ints, block: Floats) -> None:
    """Write the rows of ``block`` into the rows and columns ``positions``."""
    for i in range(len(positions)):
        row = hessian[positions[i]]
        for k in range(block.shape[1]):
            row[k] = block[i, k]
    for k in range(block.shape[1]):
        row = hessian[k]
        for i in range(len(positions)):
            row[np.uint64(positions[i])] = block[i, k]


@kernel
def screen(
    gradient: Floats, weights: Floats, curvature: Floats, member: Bools, l1: float, l2: float
) -> float:
    """Estimate how much the objective would fall if features outside the working set joined."""
    gain = 0.0
    for j in range(len(gradient)):
        excess = abs(gradient[j]) - l1 * weights[j]
        if excess > 0 and not member[j]:
            gain += excess * excess / (2 * (curvature[j] + l2 * weights[j]))
    return gain


@kernel
def descend(
    hessian: Floats, gradient: Floats, start: Floats, l1: Floats, l2: Floats, coef: Floats,
    tolerance: float, max_sweeps: int,
) -> bool:  # fmt: skip
    """Minimise ``d'Hd/2 - gradient'd + sum(l1 |b| + l2 b^2/2)`` over ``b = start + d``.

    ``coef`` holds a first guess at ``b`` and receives the result. This is coordinate descent in a
    shuffled order, which correlated features slow far less than a fixed one, with momentum between
    sweeps. Returns whether the last third of the sweeps gained less than ``tolerance``.
    """
    size = len(coef)
    pull = np.zeros(size, hessian.dtype)  # H d
    order = np.arange(size)
    for j in range(size):
        if coef[j] != start[j]:
            _add_scaled(pull, coef[j] - start[j], hessian[j])
    last_coef, last_pull = coef.copy(), pull.copy()
    values = np.empty(max_sweeps)
    random, streak = 1, 0

    for sweep in range(max_sweeps):
        for i in range(size):
            random = random * 48271 % 2147483647
            k = i + random % (size - i)
            j = order[k]
            order[k], order[i] = order[i], j
            curvature = hessian[j, j]
            target = gradient[j] - pull[j] + curvature * coef[j]
            excess = abs(target) - l1[j]
            new = 0.0
            if excess > 0 and curvature > 0:
                new = np.copysign(excess, target) / (curvature + l2[j])
            if new != coef[j]:
                _add_scaled(pull, new - coef[j], hessian[j])
                coef[j] = new

        value = 0.0
        for j in range(size):
            step = coef[j] - start[j]
            value += step * (pull[j] / 2 - gradient[j] + l2[j] * (start[j] + step / 2))
            value += l1[j] * (abs(coef[j]) - abs(start[j]))
        values[sweep] = value
        if sweep >= 2 and abs(values[sweep - 2 - sweep // 3] - value) <= tolerance:
            return True
        if sweep == max_sweeps - 1:
            break

        streak = streak + 1 if sweep and value < values[sweep - 1] else 0
        momentum = streak / (streak + 2.0)
        for j in range(size):
            pull[j], last_pull[j] = pull[j] + momentum * (pull[j] - last_pull[j]), pull[j]
        for j in range(size):
            new = coef[j] + momentum * (coef[j] - last_coef[j])
            last_coef[j] = coef[j]
            if new != 0 and l1[j] > 0 and new * coef[j] <= 0:  # momentum stops at zero
                _add_scaled(pull, -new, hessian[j])
                new = 0.0
            coef[j] = new
    return False
