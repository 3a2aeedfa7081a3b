"""Single random draws, compiled."""

import math

from numba import njit
from numpy.random import Generator

from wenda_bio.companions.counts.lanes import (
    WIDTH,
    add,
    count_from,
    count_less,
    fill,
    multiply,
    uniforms,
)

kernel = njit(cache=True, nogil=True, error_model="numpy")

TINY = 1e-300
#: The largest count whose table count is drawn exactly.
EXACT = 512
#: How many blocks of `uniforms` one table count may use.
KEYS_PER_COUNT = EXACT // WIDTH
_HEAD = 64


@kernel
def new_key(rng: Generator) -> int:
    """Pick a place in the stream of `uniforms`."""
    return int(rng.random() * 2.0**53) << 8


@kernel
def gamma(shape: float, rate: float, rng: Generator) -> float:
    """Draw by shape and rate. Only a shape of 0 gives 0."""
    return max(rng.standard_gamma(shape) / rate, TINY) if shape > 0 else 0.0


@kernel
def beta_odds(a: float, b: float, rng: Generator) -> float:
    """Draw x / (1 - x) for x ~ Beta(a, b), which keeps its precision near both 0 and 1."""
    return min(max(gamma(a, 1.0, rng) / max(gamma(b, 1.0, rng), TINY), TINY), 1 / TINY)


@kernel
def binomial(n: int, p: float, rng: Generator) -> int:
    return rng.binomial(n, p)


@njit(inline="always")
def exact_tables(n: int, r: float, key: int) -> int:
    """Draw CRT(n, r): the sum of Bernoulli(r / (r + i)) for i below n."""
    weight, tables = fill(min(max(r, 1e-30), 1e30)), 0
    for i in range(0, n, WIDTH):
        scaled = multiply(uniforms(key + i // WIDTH), add(weight, count_from(i)))
        tables += count_less(scaled, weight, min(n - i, WIDTH))
    return tables


@kernel
def tables(n: int, r: float, key: int, rng: Generator) -> int:
    """Draw CRT(n, r), the number of tables that n customers of a Chinese restaurant occupy.

    Above `EXACT`, all terms but the first few become one binomial of their mean and variance.
    """
    drawn = exact_tables(n if n <= EXACT else _HEAD, r, key)
    if n > EXACT:
        r, rest = min(max(r, 1e-30), 1e30), n - _HEAD
        start = r + _HEAD - 0.5
        mean = r * math.log1p(rest / start)
        squares = r * r * rest / (start * (start + rest))
        trials = min(int(mean * mean / squares) + 1, rest)
        drawn += binomial(trials, min(mean / trials, 1.0), rng)
    return drawn
