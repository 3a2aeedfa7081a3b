"""Drive several fits down one path of lambdas together."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from wenda_bio.core.arrays import Floats
from wenda_bio.core.solver.fit import Fit
from wenda_bio.core.threads import Map


class NotConvergedWarning(UserWarning):
    """The solver stopped short of its tolerance."""


def follow(
    fits: Sequence[Fit],
    lambdas: Floats,
    record: Callable[[int, int], bool | None],
    parallel: Map,
) -> None:
    """Solve each fit at each lambda, calling ``record(fit index, lambda index)`` at each solution.

    The fits move at their own pace and share one gradient product per round. When ``record``
    returns true, all of them stop.
    """
    design = fits[0].design
    position = dict.fromkeys(range(len(fits)), 0)
    first = True
    while position:
        residuals = np.array([fits[i].loss.residual for i in position])
        for i, gradient in zip(list(position), design.correlate(residuals, parallel), strict=True):
            fit = fits[i]
            if first:
                fit.gradient = gradient
            elif not fit.check(gradient):
                continue
            elif record(i, position[i]):
                position.clear()
                break
            else:
                position[i] += 1
            if position[i] < len(lambdas):
                fit.aim(float(lambdas[position[i]]))
            else:
                del position[i]
        first = False
        live = [fits[i] for i in position]
        members = [fit.select() for fit in live]
        if live and live[0].loss.quadratic:
            design.cache(np.concatenate(members), parallel)
        parallel(Fit.solve, live)

    if not all(fit.converged for fit in fits):
        message = "The elastic net stopped short of its tolerance at one or more lambdas."
        warnings.warn(message, NotConvergedWarning, stacklevel=3)
