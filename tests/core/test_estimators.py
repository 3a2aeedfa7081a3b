import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import wenda_bio as wb
from wenda_bio.simulate.cohort import simulate_cohorts


@parametrize_with_checks([wb.WendaRegressor(n_folds=3), wb.WendaClassifier(n_folds=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def shifted():
    source, target = simulate_cohorts(200, 80, 400, target_tissues={"brain": 0.3}, seed=5)
    return source.X, source.obs["age"].to_numpy(), target.X, target.obs["age"].to_numpy()


def test_adapting_helps_on_average():
    errors, mistakes = [], []
    for seed in range(5):
        source, target = simulate_cohorts(200, 80, 400, target_tissues={"brain": 0.2}, seed=seed)
        X, y, T, truth = source.X, source.obs["age"], target.X, target.obs["age"]
        regressors = [wb.WendaRegressor().fit(X, y, X_target=t) for t in (None, T)]
        errors.append([abs(model.predict(T) - truth).mean() for model in regressors])
        classifiers = [wb.WendaClassifier(n_folds=3).fit(X, y > 45, X_target=t) for t in (None, T)]
        mistakes.append([1 - model.score(T, truth > 45) for model in classifiers])
    for plain, adapted in (np.mean(errors, axis=0), np.mean(mistakes, axis=0)):
        assert adapted < plain


def test_target_samples_that_are_in_the_source_are_no_evidence(shifted):
    X, y, T, _ = shifted
    alone, mixed, inside = (
        wb.WendaRegressor(method="wenda-cv").fit(X, y, X_target=samples)
        for samples in (T, np.vstack([T, X[:50]]), X)
    )
    np.testing.assert_allclose(alone.weights_, (1 - alone.confidence_) ** 3)
    np.testing.assert_allclose(mixed.weights_, alone.weights_)
    np.testing.assert_allclose(inside.weights_, 1)


def test_en_ls_is_least_squares_on_the_selected_features(shifted):
    X, y, T, _ = shifted
    selected = wb.WendaRegressor(method="en").fit(X, y).coef_ != 0
    expected = LinearRegression().fit(X[:, selected], y).predict(T[:, selected])
    np.testing.assert_allclose(wb.WendaRegressor(method="en-ls").fit(X, y).predict(T), expected)


def test_order_of_rows_and_columns_does_not_matter(shifted):
    X, y, T, _ = shifted
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(len(X)), rng.permutation(X.shape[1])
    mixed = wb.WendaRegressor().fit(X[rows][:, columns], y[rows], X_target=T[::-1, columns])
    expected = wb.WendaRegressor().fit(X, y, X_target=T).predict(T)
    np.testing.assert_allclose(mixed.predict(T[:, columns]), expected, atol=1e-2)
