"""Horvath's age transform: logarithmic until adulthood and linear after it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

ADULT_AGE = 20.0


def transform_age(age: ArrayLike) -> NDArray[np.float64]:
    """Map years, which must exceed -1, to the scale on which clocks are linear."""
    ratio = (np.asarray(age, dtype=np.float64) + 1) / (ADULT_AGE + 1)
    return np.where(ratio <= 1, np.log(ratio), ratio - 1)


def inverse_transform_age(score: ArrayLike) -> NDArray[np.float64]:
    """Map a clock's score back to years."""
    score = np.asarray(score, dtype=np.float64)
    return (ADULT_AGE + 1) * np.where(score <= 0, np.exp(np.minimum(score, 0)), score + 1) - 1


def _unchanged(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(values, dtype=np.float64)


TO_SCORE = {"horvath": transform_age, "none": _unchanged}
FROM_SCORE = {"horvath": inverse_transform_age, "none": _unchanged}
