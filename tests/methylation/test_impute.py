import numpy as np

from wenda_bio.methylation.impute import fill, nearest_probes, probe_means


def test_nearest_probes_rule_equals_bioconductors_impute(run_r, tmp_path, source):
    X = source.X
    X[3, 7] = X[40, 100] = np.nan
    np.savetxt(tmp_path / "X", X.T)
    printed = run_r(
        """
        x <- as.matrix(read.table("X", na.strings = "nan"))
        cat(format(impute::impute.knn(x)$data[is.na(x)], digits = 12))
        """,
        tmp_path,
    )
    means = probe_means(X)
    filled = fill(X, means, nearest_probes(X, means, np.arange(X.shape[1])))
    np.testing.assert_allclose(filled[[3, 40], [7, 100]], np.array(printed.split(), float))


def test_a_gap_whose_neighbours_are_missing_takes_the_mean():
    X = np.array([[np.nan, np.nan, 0.3], [np.nan, 0.2, 0.4]])
    filled = fill(X, np.array([0.7, 0.8]), np.array([[1, 1], [0, 2]]))
    np.testing.assert_allclose(filled, [[0.7, 0.3], [0.2, 0.2]])
    assert np.isnan(X[0, 0])
