"""A domain's mean label: what its means say, weighed against the plain elastic net."""

from collections.abc import Callable

import numpy as np

from wenda_bio.base.arrays import Floats
from wenda_bio.core.aggregates import Aggregates
from wenda_bio.core.methods.auto import priors
from wenda_bio.core.methods.auto.domain import Domain

ToLabel = Callable[[Floats], Floats]

_STEPS = np.linspace(-4, 4, 81)
_DECILES = np.linspace(0.05, 0.95, 10)


def settle_level(
    source: Aggregates, domain: Domain, plain: Floats, unadapted: float, to_label: ToLabel
) -> tuple[float, float]:
    """Return the standardised level and its variance. The clock ``plain`` says ``unadapted``."""
    if not domain.suspected:
        return unadapted, 0.0
    means, fitted = domain.means, priors.FITTED
    ends = (np.array([source.low, source.high]) - source.label_mean) / source.label_sd
    beyond = means.level - np.clip(means.level, *ends)
    regression = fitted.inflation**2 * means.level_variance
    near = regression + (priors.EXTRAPOLATION * beyond) ** 2 + priors.POPULATION**2
    # Large offsets, as between tissues, share their causes, and mislead any clock the more.
    far = regression * min(regression / priors.FAR**2, 3)
    variance = source.study_offset**2 * (near + far)

    # Every mean label is equally likely beforehand. On a logarithmic scale, low scores are not.
    levels = means.level - fitted.overshoot * beyond + np.sqrt(variance) * _STEPS
    around = np.quantile((domain.values - domain.mean) @ plain, _DECILES)
    labels = to_label(source.label_mean + source.label_sd * np.add.outer(levels, around))
    weights = np.exp(-(_STEPS**2) / 2) * (np.gradient(labels.mean(axis=1)) + 1e-300)
    level = float(np.average(levels, weights=weights))

    # The plain clock stands, but for how far a shift of this size could have misled it.
    misled = (
        plain**2 @ np.maximum(means.offset_variance, means.offsets**2)
        + means.factor_variance * np.square(plain @ source.loadings).sum()
        + (plain @ means.mapped) ** 2
        + ((1 - plain @ source.shrunk_slope) * level) ** 2
    )
    weight = domain.moved * misled / (misled + priors.HEDGE * source.study_offset**2 * near)
    hedged = float(unadapted + weight * (level - unadapted))
    return hedged, float(domain.suspected * (variance + (hedged - level) ** 2))
