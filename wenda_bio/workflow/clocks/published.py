"""Ready a published clock for a target: its unit, its known error, and a way to fill its gaps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wenda_bio import catalogue
from wenda_bio.base.arrays import Ints
from wenda_bio.base.options import Options
from wenda_bio.core.error_model import ErrorModel
from wenda_bio.core.methods.auto.model import ShiftModel
from wenda_bio.io.saved.reference import aggregates_of
from wenda_bio.methylation.age import ADULT_AGE, FROM_SCORE, TO_SCORE
from wenda_bio.methylation.clock import Clock
from wenda_bio.workflow.clocks.suited import built_in, reference_for
from wenda_bio.workflow.prepare.target import Target

_MEDIAN_OF_NORMAL = 0.6745


def readied(clock: Clock, target: Target, rows: Ints, options: Options) -> Clock:
    """Add to a clock of the catalogue what is known of it for these rows. Leave any other."""
    entry = None if clock.trust else catalogue.find(clock.origin)
    if entry is None or entry.kind != "clock":
        return clock
    trust: dict[str, object] = {"coverage": options.coverage}
    # Only an error that was reported across tissues and studies says anything of a new study.
    if entry.median_error and entry.age_range and entry.tissues == ("all",):
        low, high = TO_SCORE[clock.transform](entry.age_range)
        adult = TO_SCORE[clock.transform]([ADULT_AGE, ADULT_AGE + entry.median_error])
        sd = float(np.ptp(adult)) / _MEDIAN_OF_NORMAL
        trust["errors"] = ErrorModel(
            scatter=sd, offset=sd, label_sd=(high - low) / 4, low=low, high=high
        ).to_dict()
    return replace(clock, trust=trust | _profile(clock, target, rows))


def _profile(clock: Clock, target: Target, rows: Ints) -> dict[str, object]:
    """If a built-in reference has the tissue and all the probes, it fills gaps from the rest."""
    study, features = target.study.samples(rows), pd.Index(clock.features)
    values = study.values(features)
    inexact = np.isnan(values).any() or "depth" in study.data.layers
    entry = reference_for(target, rows) if inexact else None
    if entry is None or not features.isin((known := built_in(entry.name)).var_names).all():
        return {}
    aggregates = aggregates_of(known).take(np.sort(known.var_names.get_indexer(features)))
    panel = known.var_names[aggregates.features]
    values, depth = values[:, features.get_indexer(panel)], study.depth(panel)
    coef = np.array(clock.coefficients)[features.get_indexer(panel)]
    found = ShiftModel(aggregates, FROM_SCORE[clock.transform]).assess(
        values, depth, clock=(coef, clock.intercept)
    )
    return {"probes": list(panel), "profile": found.profile.to_dict(), "fills": True}
