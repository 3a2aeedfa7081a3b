"""The probes and sites that no clock should use."""

import gzip
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wenda_bio.methylation.ids import CONTROL_PROBE, SNP_PROBE, matches
from wenda_bio.methylation.sites import chromosome_names

_SEX_CHROMOSOMES = {"X": "x|23", "Y": "y|24"}
SEX_PROBES = Path(__file__).with_name("sex_probes.json.gz")


@cache
def sex_probes() -> pd.Series:
    """Return ``"X"`` or ``"Y"`` by probe id, or ``"XY"`` where the sources do not say which.

    It covers 450K, EPIC and EPICv2 (without its suffix), and the probes that 27K shares with them.
    The result is shared: do not change it in place.
    """
    groups = json.loads(gzip.decompress(SEX_PROBES.read_bytes()))["chromosomes"]
    return pd.concat(pd.Series(name, index=ids) for name, ids in groups.items())


def sex_chromosomes(
    ids: NDArray[np.object_], *chromosomes: Iterable[object]
) -> NDArray[np.object_]:
    """Give for each canonical id "X", "Y" or "", from the id and from columns of chromosomes."""
    return _on(_SEX_CHROMOSOMES, ids, chromosomes)


def exclusions(ids: NDArray[np.object_], *chromosomes: Iterable[object]) -> NDArray[np.object_]:
    """Give for each canonical id why it is left out, or "" to keep it."""
    reasons = _on({"sex chromosome": "x|y|xy|23|24"}, ids, chromosomes)
    reasons[matches(ids, SNP_PROBE)] = "SNP probe"
    reasons[matches(ids, CONTROL_PROBE)] = "control probe"
    return reasons


def _on(
    labels: dict[str, str], ids: NDArray[np.object_], chromosomes: Iterable[Iterable[object]]
) -> NDArray[np.object_]:
    """Label the ids that lie on the chromosomes of each label's pattern."""
    found = np.full(len(ids), "", dtype=object)
    for names in (ids, *map(chromosome_names, chromosomes)):
        for label, pattern in labels.items():
            found[matches(names, rf"ch[r.](?:{pattern})(?:[-:._].*)?")] = label
    return found
