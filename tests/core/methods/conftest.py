import numpy as np
import pytest

from wenda_bio.base.arrays import Standardised
from wenda_bio.core.engines.fast import Engine
from wenda_bio.core.folds import assign_folds
from wenda_bio.core.methods.auto.summary import summarise


class World:
    """Fractions that follow a label and three factors, so that every truth is known."""

    def __init__(self, seed, p=200):
        rng, self.rng = np.random.default_rng(0), np.random.default_rng(seed)
        self.mean, self.noise = rng.uniform(0.2, 0.8, p), rng.uniform(0.01, 0.03, p)
        self.slopes = rng.normal(0, 0.012, p) * (rng.random(p) < 0.6)
        self.loadings = rng.normal(0, 0.01, (3, p))

    def draw(self, n, level=0.0, offsets=0.0):
        rng, y = self.rng, level + self.rng.normal(size=n)
        X = self.mean + offsets + np.outer(y + rng.normal(0, 0.2, n), self.slopes)
        X += rng.normal(size=(n, 3)) @ self.loadings + rng.normal(size=X.shape) * self.noise
        return X, y

    def offsets(self, size=0.01):
        return size * self.rng.standard_t(3, len(self.mean))


@pytest.fixture(scope="session")
def aggregate():
    def fit(X, y, studies=None, **options):
        scaled, label = Standardised(X), (y - y.mean()) / (y.std() or 1)
        folds = assign_folds(scaled, label, np.arange(len(y)), 5, 0)
        plain = Engine(scaled, label, folds).cross_validate(np.ones(X.shape[1]))
        return summarise(scaled, y, folds, plain, studies, **options)

    return fit


@pytest.fixture(scope="session")
def make_world():
    return World


@pytest.fixture
def world():
    return World(1)


@pytest.fixture(scope="session")
def training():
    return World(2).draw(300)
