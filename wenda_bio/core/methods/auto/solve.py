"""The elastic net from a source's moments: ``b'Cb / 2 - slope'b + l1 |b| + sum(l2 b^2) / 2``."""

import numpy as np

from wenda_bio.base.arrays import Floats
from wenda_bio.core.aggregates import Aggregates
from wenda_bio.core.solver.newton import newton_step

_ROUNDS = 100


def solve(source: Aggregates, lean: float, l1: float, l2: Floats) -> tuple[Floats, bool]:
    """C is the source's covariance, moved by the share ``lean`` toward that of its factors.

    Returns the coefficients, and whether they converged.
    """
    directions = source.directions
    if not source.correlation.size:
        added, taken = np.sqrt(1 - lean) * source.echo.T
        directions = np.column_stack([directions, added])
        return _low_rank(source.slope, source.unique + l2, directions, taken, l1)

    from wenda_bio.core.solver import kernels  # numba is slow to load

    covariance = (1 - lean) * source.correlation + lean * directions @ directions.T
    covariance[np.diag_indices_from(covariance)] += lean * source.unique
    slope, start, coef = source.slope, np.zeros(len(l2)), source.plain.copy()
    for _ in range(_ROUNDS):
        done = kernels.descend(covariance, None, slope, start, start + l1, l2, coef, 1e-13, 100)
        newton_step(covariance, slope - covariance @ coef, start + l1, l2, coef)
        if done:
            break
    return coef, done


def _low_rank(
    slope: Floats, diagonal: Floats, directions: Floats, taken: Floats, l1: float
) -> tuple[Floats, bool]:
    """Solve for ``C = diag(diagonal) + directions directions' - taken taken'``, never forming it.

    Given ``t = taken'b`` the problem is convex, and its own t rises more slowly. So a bracket and
    Newton's method find the one t that agrees.
    """
    low, high, t = -np.inf, np.inf, 0.0
    dual: Floats = np.zeros(directions.shape[1])
    for _ in range(_ROUNDS):
        coef, dual = _convex(slope + t * taken, diagonal, directions, l1, dual)
        if abs(gap := taken @ coef - t) < 1e-11:
            return coef, True
        low, high = (t, high) if gap > 0 else (low, t)
        weights = (coef != 0) / diagonal
        along = directions.T @ (weights * taken)
        rise = weights @ taken**2 - along @ np.linalg.solve(_curvature(directions, weights), along)
        t += float(gap) / max(1 - float(rise), 1e-9)
        t = t if low < t < high else (low + high) / 2
    return coef, False


def _convex(
    slope: Floats, diagonal: Floats, directions: Floats, l1: float, dual: Floats
) -> tuple[Floats, Floats]:
    """Newton's method on the dual, whose few unknowns are ``directions'b``."""

    def at(dual: Floats) -> tuple[Floats, float]:
        pull = slope - directions @ dual
        coef = (pull - pull.clip(-l1, l1)) / diagonal
        return coef, dual @ dual + coef**2 @ diagonal

    coef, value = at(dual)
    for _ in range(_ROUNDS):
        curvature = _curvature(directions, (coef != 0) / diagonal)
        step = np.linalg.solve(curvature, coef @ directions - dual)
        while (found := at(dual + step))[1] > value * (1 + 1e-12):
            step /= 2
        dual, (coef, value) = dual + step, found
        if np.abs(step).max() < 1e-13:
            break
    return coef, dual


def _curvature(directions: Floats, weights: Floats) -> Floats:
    return directions.T * weights @ directions + np.eye(directions.shape[1])
