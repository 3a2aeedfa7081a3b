import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wenda_bio as wb


def gaps(source, target, rng):
    for data in (source, target):
        data.X[rng.random(data.shape) < 0.1] = np.nan


def copied_probe(source, target, rng):
    source.X[:, 0] = source.X[:, 1]


def nearly_constant_probe(source, target, rng):
    source.X[1:, 2] = 0.3


def target_from_source(source, target, rng):
    target.X[:] = source.X[: target.n_obs]


def flat_sample(source, target, rng):
    target.X[-1] = 0.5


def single_precision(source, target, rng):
    source.X, target.X = source.X.astype("f"), target.X.astype("f")


QUIRKS = [
    gaps,
    copied_probe,
    nearly_constant_probe,
    target_from_source,
    flat_sample,
    single_precision,
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    sizes=st.tuples(st.integers(14, 40), st.integers(1, 12), st.integers(30, 80)),
    quirks=st.lists(st.sampled_from(QUIRKS), unique=True),
    method=st.sampled_from(["auto", "en-ls", "wenda-cv", "wenda-mar"]),
    k=st.sampled_from([0, 3, 35]),
    seed=st.integers(0, 99),
)
def test_every_sample_gets_an_ordered_interval_that_its_clock_reproduces(
    sizes, quirks, method, k, seed
):
    source, target = wb.simulate_cohorts(*sizes, seed=seed)
    for quirk in quirks:
        quirk(source, target, np.random.default_rng(seed))
    result = wb.adapt(source, target, method=method, k=k, folds=3)
    obs = result.obs.dropna(subset="predicted")
    assert (result.obs["verdict"].drop(obs.index) == "not to be trusted").all()
    assert np.isfinite(obs[["lower", "upper"]]).all(axis=None)
    assert obs["predicted"].between(obs["lower"], obs["upper"]).all()
    frozen = wb.predict(wb.clocks(result), target, max_absent=1)["predicted"]
    np.testing.assert_allclose(frozen[obs.index], obs["predicted"], atol=1e-6)
