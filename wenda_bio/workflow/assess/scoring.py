"""Apply a clock. A run makes its own predictions this way too, so its clocks reproduce them."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from wenda_bio.base.arrays import Bools, Floats
from wenda_bio.core.methods.auto.profile import Profile
from wenda_bio.methylation.clock import Clock
from wenda_bio.methylation.failed import unlike_any_tissue
from wenda_bio.methylation.impute import MOSTLY_MISSING, fill
from wenda_bio.workflow.prepare.study import Study

_PROBES_TO_JUDGE_BY = 1000


class Scores(NamedTuple):
    score: Floats
    """Before the transform is undone; NaN where gaps are too many, or cannot be filled."""
    filled: Floats
    """The share of the clock's features that each sample lacks."""
    variance: Floats
    """What its gaps and its few reads add to each score's error."""
    novelty: Floats
    outlier: Bools
    drift: float
    """The variance that is added as the batch differs from the one that the clock was made for."""


def inputs_of(clock: Clock) -> pd.Index:
    """The clock's features, followed by any others that fill their gaps or judge a sample."""
    others = chain(*(clock.neighbours or ()), (clock.trust or {}).get("probes", ()))
    return pd.Index([*dict.fromkeys(chain(clock.features, others))], dtype=object)


def apply_clock(clock: Clock, study: Study, *, judged: bool = True) -> Scores:
    """A clock that is not to be ``judged`` is spared the search for failed arrays."""
    inputs, size, coef = inputs_of(clock), len(clock.features), np.array(clock.coefficients)
    values, depth = study.values(inputs).astype(np.float64), study.depth(inputs)
    gaps, trust = np.isnan(values[:, :size]), clock.trust or {}
    means = np.full(size, np.nan) if clock.means is None else np.array(clock.means)
    neighbours = None
    if clock.neighbours:
        neighbours = inputs.get_indexer(np.ravel(clock.neighbours)).reshape(size, -1)
    score = clock.intercept + fill(values, means, neighbours) @ coef
    novelty, drift = np.full(len(values), np.nan), 0.0
    if "profile" in trust:
        panel = inputs.get_indexer(trust["probes"])
        weights = np.append(coef, np.zeros(len(inputs) - size))[panel]
        seen = Profile.from_dict(trust["profile"]).read(
            values[:, panel], weights, None if depth is None else depth[:, panel]
        )
        best = clock.intercept + seen.values @ weights
        score = best if trust["fills"] else score
        variance = seen.variance + (score - best) ** 2
        novelty, outlier, drift = seen.novelty, seen.outlier, seen.drift
    else:
        variance = _own_variance(values[:, :size], means, depth) @ coef**2
        outlier = np.zeros(len(values), bool)
        if judged and study.scale != "none":
            outlier = _failed_arrays(clock, study, values[:, :size])
    filled = gaps.sum(axis=1) / max(size, 1)
    score = np.where(filled > MOSTLY_MISSING, np.nan, score)
    return Scores(score, filled, variance, novelty, outlier, drift)


def _own_variance(values: Floats, means: Floats, depth: Floats | None) -> Floats:
    """Each cell's error, from what it tells alone. A gap's has a deviation of 0.1 at one half."""
    variance = np.zeros_like(values)
    if depth is not None:
        reads = np.maximum(depth[:, : len(means)], 1)
        share = (values * reads + 1) / (reads + 2)  # not 0 or 1 where few reads happen to agree
        variance = share * (1 - share) / reads
    return np.nan_to_num(np.where(np.isnan(values), 0.04 * np.abs(means * (1 - means)), variance))


def _failed_arrays(clock: Clock, study: Study, values: Floats) -> Bools:
    """A clock with no profile of its source can still tell a dead array from its peers."""
    some = study.features[:: len(study.features) // _PROBES_TO_JUDGE_BY + 1]
    failed = unlike_any_tissue(study.values(some))
    if clock.means is not None and not clock.origin:  # a catalogue's means may be of another tissue
        failed |= unlike_any_tissue(values, np.array(clock.means))
    return failed
