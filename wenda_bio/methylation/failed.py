"""Find arrays that have failed outright: flat, noise, or with their probes' ids scrambled."""

import warnings

import numpy as np

from wenda_bio.base.arrays import Bools, Floats
from wenda_bio.core.agreement import agreement
from wenda_bio.core.neighbours import nearest

MIN_PROBES = 20
# In any two human tissues the probes' levels correlate well above this, and noise is near 0.
MIN_CORRELATION = 0.4
# A sample is apart if it is 3 times as far from its neighbours as nine samples in ten are.
_APART = 3.0**2
_MOST_PEERS = 2000


def unlike_any_tissue(values: Floats, typical: Floats | None = None) -> Bools:
    """Find samples that are flat, or are not high and low where the ``typical`` sample is.

    By default that is the samples' own median, if there are three or more of them.
    """
    with warnings.catch_warnings(action="ignore"):  # of probes and samples that are all gaps
        enough = np.count_nonzero(~np.isnan(values), axis=1) >= MIN_PROBES
        spread = np.nanstd(values, axis=1)
        flat = enough & (spread <= 1e-9 + 0.1 * np.nanmedian(spread))
        if typical is None and len(values) < 3:
            return flat
        own = typical is None
        typical = np.nanmedian(values, axis=0) if typical is None else typical
        found = agreement(values, typical)
        r = np.where(found.number > 1, found.correlation, np.nan)
        # Where probes differ little more than samples do, no sample follows the median closely.
        if own and not np.nanmedian(r) > 2 * MIN_CORRELATION:
            return flat
    return flat | (enough & (r < MIN_CORRELATION))


def apart_from_all(values: Floats) -> Bools:
    """Find samples that lie far from all but one or two others, as a partly failed array does.

    A rare tissue or age has neighbours of its own kind, so it stays.
    """
    if min(values.shape) < MIN_PROBES:
        return np.zeros(len(values), bool)
    with warnings.catch_warnings(action="ignore"):
        centred = np.nan_to_num(values - np.nanmedian(values, axis=0)).astype(np.float32)
    peers = centred[:: len(centred) // _MOST_PEERS + 1]
    distance = nearest(peers, centred, 3)[0][:, -1]
    usual = np.quantile(distance, 0.9)
    # Both far beyond the others' distances, and far in beta: a root mean square of 0.1.
    return (distance > _APART * usual) & (distance > 0.1**2 * values.shape[1])
