import numpy as np
from scipy.stats import ecdf, entropy

from wenda_bio.core import confidence


def test_ecdf_score_equals_scipys():
    rng = np.random.default_rng(0)
    source, target = rng.normal(size=(40, 3)).round(1), rng.normal(size=(9, 3)).round(1)
    values = confidence.ecdf_confidence(source, target)
    below = np.array([ecdf(source[:, f]).cdf.evaluate(target[:, f]) for f in range(3)]).T
    np.testing.assert_allclose(values, 2 * np.minimum(below, 1 - below), atol=1e-12)


def test_kl_score_of_a_shifted_feature():
    source = np.tile(np.arange(100.0)[:, None], 2)
    target = np.c_[np.arange(100.0), np.full(100, 500.0)]
    [values] = confidence.kl_confidence(source, target, [np.arange(100)], np.ones((100, 2), bool))
    np.testing.assert_allclose(values, [1, np.exp(-entropy([0.5] * 9 + [100.5], [1] * 10))])


def test_filled_cells_are_left_out_of_the_average():
    values = np.array([[0.2, 1.0], [0.4, 1.0], [1.0, 1.0]])
    observed = np.array([[True, False], [True, False], [False, False]])
    means = confidence.domain_means(values, [np.arange(3)], observed)
    np.testing.assert_allclose(means, [[0.3, np.nan]])


def test_weights_are_the_papers_with_enough_samples_and_equal_with_one():
    scores = np.array([0.1, 0.5, 0.6])
    np.testing.assert_allclose(
        confidence.penalty_weights(scores, np.full(3, 10), 3), (1 - scores) ** 3
    )
    assert np.ptp(confidence.penalty_weights(scores, np.full(3, 1), 3)) == 0
    few = confidence.penalty_weights(scores, np.full(3, 4), 1)
    np.testing.assert_allclose(few, [0.7, 0.6 - 0.1 / 3, 0.6 - 0.2 / 3])
