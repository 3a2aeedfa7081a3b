"""Decide which samples and probes have too few values to be filled."""

import numpy as np

from wenda_bio.core.arrays import Bools
from wenda_bio.methylation.impute import MOSTLY_MISSING


def mostly_missing(gaps: Bools) -> tuple[Bools, Bools]:
    """Return the failed samples, and the probes that most of the other samples lack.

    A probe that no sample has counts as absent, and not against the samples.
    """
    absent = np.count_nonzero(gaps.all(axis=0))
    samples = gaps.sum(axis=1) - absent > MOSTLY_MISSING * (gaps.shape[1] - absent)
    return samples, gaps[~samples].sum(axis=0) > MOSTLY_MISSING * np.count_nonzero(~samples)
