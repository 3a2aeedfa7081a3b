"""The published engine: one GPy model per feature, and glmnet for every path."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import helmert

from wenda_bio.core.arrays import Bools, Floats, Standardised
from wenda_bio.core.confidence import Residuals
from wenda_bio.core.cross_validation import CrossValidation
from wenda_bio.core.elastic_net import MIN_RATIO, N_LAMBDAS, ElasticNetPath
from wenda_bio.core.engine import Engine
from wenda_bio.errors import MissingExtraError

try:
    with warnings.catch_warnings(action="ignore"):
        import glmnet
        import GPy
except ImportError as error:
    raise MissingExtraError("The reference engine", "reference") from error


class ReferenceEngine(Engine):
    """Slow but independent: only the standardisation and the folds are shared with our engine."""

    def residuals(self, target: Floats) -> Iterator[Residuals]:
        source = Standardised(self.X)
        # Centring uses up one direction among the samples; this basis leaves it out.
        contrasts, samples = helmert(len(self.X)) @ source[:], source.like(target)[:]
        for f in range(source.shape[1]):
            model = fit_gaussian_process(contrasts, f)
            mean, variance = model.predict(np.delete(samples, f, axis=1))
            yield Residuals(slice(f, f + 1), samples[:, [f]] - mean, variance)

    def lambdas(self, weights: Floats) -> Floats:
        net = self._glmnet(weights, n_lambda=N_LAMBDAS, min_lambda_ratio=MIN_RATIO)
        # glmnet ends its own path once the fit is nearly perfect; the recipe keeps all 100 values.
        return net.lambda_path_[0] * np.geomspace(1, MIN_RATIO, N_LAMBDAS)

    def path(self, weights: Floats, lambdas: Floats, train: Bools | None = None) -> ElasticNetPath:
        rising, position = np.unique(lambdas, return_inverse=True)
        net = self._glmnet(weights, train, lambda_path=rising[::-1].copy())
        column = (len(rising) - 1 - position).clip(max=net.n_lambda_ - 1)
        coef, intercept = net.coef_path_[:, column], net.intercept_path_[column]
        return ElasticNetPath(lambdas, coef, intercept, converged=net.jerr_ == 0)

    def solve(self, weights: Floats, lam: float) -> ElasticNetPath:
        lambdas = self.lambdas(weights)
        path = self.path(weights, np.append(lambdas[lambdas > lam], lam))
        return ElasticNetPath(
            path.lambdas[-1:], path.coef[:, -1:], path.intercept[-1:], path.converged
        )

    def cross_validate(self, weights: Floats) -> CrossValidation:
        lambdas, X = self.lambdas(weights), self.labelled[:]
        held_out = np.empty((len(self.y), len(lambdas)))
        for fold in np.unique(self.folds):
            test = self.folds == fold
            path = self.path(weights, lambdas, ~test)
            held_out[test] = X[test] @ path.coef + path.intercept
        errors = (held_out - self.y[:, None]) ** 2
        best = np.argmin(errors.mean(axis=0))
        spread = errors.std(axis=0) / np.sqrt(len(errors) - 1)
        model = self.solve(weights, lambdas[best])
        return CrossValidation(lambdas, errors.mean(axis=0), spread, model, held_out[:, best])

    def _glmnet(self, weights: Floats, train: Bools | None = None, **path: Any) -> Any:
        rows = slice(None) if train is None else train
        net = glmnet.ElasticNet(
            alpha=self.l1_ratio, standardize=False, n_splits=0, tol=1e-9, max_iter=10**7, **path
        )
        return net.fit(self.labelled[:][rows], self.y[rows], relative_penalties=weights.copy())


def fit_gaussian_process(X: Floats, feature: int) -> Any:
    """Fit one feature from the others with GPy: a linear kernel plus noise."""
    others = np.delete(X, feature, axis=1)
    # GPy's default start, a signal variance of 1 per input, often leads it to a poor optimum.
    kernel = GPy.kern.Linear(others.shape[1], variances=0.5 / others.shape[1])
    model = GPy.models.GPRegression(others, X[:, [feature]], kernel, noise_var=0.5)
    with warnings.catch_warnings(action="ignore"):
        model.optimize()
    return model
