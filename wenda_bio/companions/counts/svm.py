"""A linear SVM on factor scores, kept as coefficients: no training sample stays in it."""

from itertools import combinations

import numpy as np
from sklearn.svm import SVC

from wenda_bio.core.arrays import Floats, Ints

FEATURES = ("shares", "raw")
#: The total is one feature among about a hundred, and would otherwise go unheard.
_TOTAL_WEIGHT = 3.0


def svm_features(scores: Floats, kind: str) -> Floats:
    """Return the scores as they are, or log(1 + each one's percentage) and the log of their sum."""
    if kind == "raw":
        return scores
    total = scores.sum(axis=1, keepdims=True)
    return np.hstack([np.log1p(100 * scores / total), _TOTAL_WEIGHT * np.log(total)])


def fit_svm(features: Floats, classes: Ints, C: float) -> tuple[Floats, Floats]:
    """Return a row of coefficients and an intercept for each pair of classes, in order.

    A positive value is a vote for the pair's first class.
    """
    order = np.lexsort((classes, *features.T))  # libsvm's answer depends a little on the order
    svm = SVC(kernel="linear", C=C).fit(features[order], classes[order])
    sign = -1 if len(svm.classes_) == 2 else 1
    return sign * svm.coef_, sign * svm.intercept_


def vote(features: Floats, coef: Floats, intercept: Floats, n_classes: int) -> Floats:
    """Return each class's wins, plus less than half a win that grows with its margins."""
    wins, margins = np.zeros((2, len(features), n_classes))
    for pair, (first, second) in enumerate(combinations(range(n_classes), 2)):
        margin = (features * coef[pair]).sum(axis=1) + intercept[pair]
        wins[:, first] += margin > 0
        wins[:, second] += margin <= 0
        margins[:, first] += margin
        margins[:, second] -= margin
    return wins + margins / (3 * (np.abs(margins) + 1))
