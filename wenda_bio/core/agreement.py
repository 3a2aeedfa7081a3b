"""How closely samples follow a typical profile, where either may have gaps."""

from typing import NamedTuple

import numpy as np

from wenda_bio.base.arrays import Floats, Ints


class Agreement(NamedTuple):
    """For each sample, over the features that both it and the profile have."""

    correlation: Floats
    """0 if either is flat, and so is the slope."""
    slope: Floats
    number: Ints


def agreement(values: Floats, profile: Floats) -> Agreement:
    seen = ~np.isnan(values) & ~np.isnan(profile)
    number = seen.sum(axis=1)
    divisor = np.maximum(number, 1).astype(values.dtype)[:, None]
    x, y = (np.where(seen, side, 0) for side in (profile.astype(values.dtype), values))
    x, y = (seen * (side - side.sum(axis=1, keepdims=True) / divisor) for side in (x, y))
    xx, xy, yy = (np.einsum("ij,ij->i", a, b) for a, b in ((x, x), (x, y), (y, y)))
    return Agreement(xy / np.sqrt(xx * yy).clip(1e-6), xy / xx.clip(1e-6), number)
