"""An engine holds one source, and does the heavy work that all target domains share."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from wenda_bio.core.arrays import Floats, Ints, Standardised
from wenda_bio.core.confidence import Residuals
from wenda_bio.core.cross_validation import CrossValidation, cross_validate, planned_lambdas
from wenda_bio.core.elastic_net import ElasticNetPath, Problem
from wenda_bio.core.feature_models import FeatureModels


class Engine:
    """Closed-form feature models and our own solver. ``wenda_bio.reference`` has the other engine.

    ``y`` is NaN for the samples without a label. They inform the feature models alone:
    ``labelled``, ``y`` and ``folds`` leave them out, and ``labelled`` has its own means and
    deviations. Weights must have a mean of 1.
    """

    def __init__(
        self,
        X: Floats,
        y: Floats,
        folds: Ints,
        *,
        family: str = "gaussian",
        l1_ratio: float = 0.8,
        threads: int | None = None,
    ) -> None:
        known = ~np.isnan(y)
        self.X, self.y, self.folds = X, y[known], folds[known]
        self.labelled = Standardised(X if known.all() else X[known])
        self.family, self.l1_ratio, self.threads = family, l1_ratio, threads

    @cached_property
    def feature_models(self) -> FeatureModels:
        return FeatureModels(threads=self.threads).fit(self.X)

    @cached_property
    def problem(self) -> Problem:
        return Problem(
            self.labelled, self.y, family=self.family, l1_ratio=self.l1_ratio, threads=self.threads
        )

    def residuals(self, target: Floats) -> Iterator[Residuals]:
        self.problem.design.clear_cache()  # scoring needs the room
        return self.feature_models.residuals(target)

    def lambdas(self, weights: Floats) -> Floats:
        return planned_lambdas(self.problem, weights)

    def path(self, weights: Floats, lambdas: Floats) -> ElasticNetPath:
        return self.problem.path(weights, lambdas)

    def solve(
        self, weights: Floats, lam: float, start: Floats | None = None, noise: Floats | None = None
    ) -> ElasticNetPath:
        """Solve at one lambda, as if each feature had added noise of variance ``noise``."""
        start = self.path(weights, np.array([lam])).coef[:, 0] if start is None else start
        return self.problem.solve(weights, lam, start, noise)

    def cross_validate(self, weights: Floats) -> CrossValidation:
        return cross_validate(self.problem, weights, self.folds)
