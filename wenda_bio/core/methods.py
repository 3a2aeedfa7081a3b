"""The methods: each turns a source and some target domains into one linear model per domain."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lstsq

from wenda_bio.core import confidence as scores
from wenda_bio.core.arrays import Floats
from wenda_bio.core.cross_validation import CrossValidation
from wenda_bio.core.elastic_net import ElasticNetPath, normalise_weights
from wenda_bio.core.engine import Engine
from wenda_bio.core.level import corrected_level
from wenda_bio.core.shift import Shifts, Target, measure_shifts

Progress = Callable[[str, int, int], None]
"""Hears the name of a stage, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    """Ignore progress."""


@dataclass(frozen=True)
class DomainFit:
    """One domain's model of the standardised label from the standardised features."""

    coef: Floats
    intercept: float
    lam: float
    converged: bool
    confidence: Floats
    weights: Floats
    cv: CrossValidation | None = None

    @classmethod
    def of(
        cls,
        model: ElasticNetPath,
        confidence: Floats,
        weights: Floats,
        cv: CrossValidation | None = None,
    ) -> "DomainFit":
        coef, intercept, lam = model.coef[:, 0], float(model.intercept[0]), float(model.lambdas[0])
        return cls(coef, intercept, lam, model.converged, confidence, weights, cv)


class Adapter:
    """Fits the methods for one source and one target, sharing whatever the domains can."""

    def __init__(self, engine: Engine, target: Target, progress: Progress = no_progress) -> None:
        self.engine, self.target, self.progress = engine, target, progress

    def fit(self, method: str, k: float, marginal: str = "ecdf") -> dict[str, DomainFit]:
        """Fit ``auto``, ``en``, ``en-ls``, ``wenda-cv`` or ``wenda-mar``."""
        if method in ("en", "en-ls"):
            self.progress("Elastic nets", 0, 1)
            fit = self.plain if method == "en" else self._least_squares(self.plain)
            self.progress("Elastic nets", 1, 1)
            return dict.fromkeys(self.target.domains, fit)
        weighted = self.weights(k, marginal if method == "wenda-mar" else None)
        fits: dict[str, DomainFit] = {}
        for name, (confidence, weights) in weighted.items():
            self.progress("Elastic nets", len(fits), len(weighted))
            if method == "auto":
                fits[name] = replace(self._auto(name), confidence=confidence)
            elif np.ptp(weights) == 0:
                fits[name] = replace(self.plain, confidence=confidence, weights=weights)
            else:
                cv = self.engine.cross_validate(normalise_weights(weights, len(weights)))
                fits[name] = DomainFit.of(cv.best, confidence, weights, cv)
        self.progress("Elastic nets", len(fits), len(weighted))
        return fits

    @cached_property
    def plain_cv(self) -> CrossValidation:
        return self.engine.cross_validate(np.ones(self.engine.X.shape[1]))

    @cached_property
    def plain(self) -> DomainFit:
        """The unweighted elastic net."""
        ones = np.ones(self.engine.X.shape[1])
        return DomainFit.of(self.plain_cv.best, ones * np.nan, ones, self.plain_cv)

    @cached_property
    def shifts(self) -> Shifts:
        self.progress("Shifts", 0, 1)
        shifts = measure_shifts(self.engine, self.target, self.plain.coef)
        self.progress("Shifts", 1, 1)
        return shifts

    def weights(self, k: float, marginal: str | None = None) -> dict[str, tuple[Floats, Floats]]:
        """Each domain's confidences and weights, from the feature models or a marginal score."""
        source, target = self.engine.X, self.target
        rows = list(target.domains.values())
        self.progress("Confidences", 0, 1)
        if marginal == "kl":
            table = scores.kl_confidence(source, target.X, rows, target.observed)
        elif marginal == "ecdf":
            blocks = scores.ecdf_confidence(source, target.X)
            table = scores.domain_means(blocks, rows, target.observed)
        else:
            parts = self.engine.residuals(target.X)
            blocks = ((part.block, scores.tail_probability(part)) for part in parts)
            table = scores.domain_means(blocks, rows, target.observed)
        self.progress("Confidences", 1, 1)
        return {
            name: (values, scores.penalty_weights(values, target.observed[r].sum(axis=0), k))
            for name, r, values in zip(target.domains, rows, table, strict=True)
        }

    def _auto(self, name: str) -> DomainFit:
        """Refit for the features' noise in the domain, then set the level of its predictions."""
        plain, shift = self.plain, self.shifts.domains.get(name)
        if shift is None:
            return plain
        model = self.engine.solve(plain.weights, plain.lam, plain.coef, shift.noise_for(plain.coef))
        fit = DomainFit.of(model, plain.confidence, plain.weights)
        level = corrected_level(float(plain.intercept + shift.mean @ plain.coef), shift.level)
        return replace(fit, intercept=level - float(shift.mean @ fit.coef))

    def _least_squares(self, fit: DomainFit) -> DomainFit:
        selected, y = np.flatnonzero(fit.coef), self.engine.y
        coef = np.zeros_like(fit.coef)
        if len(selected):
            coef[selected] = lstsq(self.engine.labelled[selected], y - y.mean(), cond=1e-10)[0]
        return replace(fit, coef=coef, intercept=float(y.mean()), cv=None)
