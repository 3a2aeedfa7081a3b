"""wenda-pn: learn from labelled domains how the best lambda varies with similarity."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wenda_bio.core.arrays import Floats, Ints
from wenda_bio.core.elastic_net import normalise_weights
from wenda_bio.core.methods import Adapter, DomainFit

MIN_DOMAINS = 2
MIN_LABELS = 5
# The paper's evaluation takes every choice of 3 tissues that have 20 or more samples.
_CHOICE_SIZE = 3
_CHOICE_LABELS = 20


class Trial(NamedTuple):
    """The error in ``domain`` when only the domains in ``anchors`` lend their labels."""

    anchors: tuple[str, ...]
    domain: str
    lam: float
    mae: float


class PriorKnowledge:
    """``similarity`` is each domain's to the source; ``to_label`` undoes the label's scaling.

    Labels are given for all target samples, in the label's own unit, with NaN where unknown.
    """

    def __init__(
        self,
        adapter: Adapter,
        k: float,
        similarity: Mapping[str, float],
        to_label: Callable[[Floats], Floats],
    ) -> None:
        self.adapter, self.similarity, self.to_label = adapter, similarity, to_label
        self.engine, self.target = adapter.engine, adapter.target
        self._scores = adapter.weights(k)
        self._weights = {
            name: normalise_weights(w, len(w)) for name, (_, w) in self._scores.items()
        }
        self._lambdas = {name: self.engine.lambdas(w) for name, w in self._weights.items()}
        self._along_path: dict[str, Floats] = {}

    def fit(self, anchors: Floats) -> dict[str, DomainFit]:
        """Solve every domain at the lambda that the line gives for its similarity."""
        best = self.best_lambdas(anchors, MIN_LABELS)
        fits: dict[str, DomainFit] = {}
        for name, weights in self._weights.items():
            self.adapter.progress("Elastic nets", len(fits), len(self._weights))
            model = self.engine.solve(weights, self._predict_lambda(best, list(best), name))
            fits[name] = DomainFit.of(model, *self._scores[name])
        self.adapter.progress("Elastic nets", len(fits), len(fits))
        return fits

    def evaluate(self, labels: Floats) -> list[Trial]:
        """Score each labelled domain under every choice of three others as the anchors."""
        best = self.best_lambdas(labels, _CHOICE_LABELS)
        trials: list[Trial] = []
        for name in labelled_domains(self.target.domains, labels, 1):
            choices = [
                choice
                for choice in combinations(best, _CHOICE_SIZE)
                if name not in choice and np.ptp([self.similarity[d] for d in choice]) > 1e-9
            ]
            if choices:
                lambdas = np.array([self._predict_lambda(best, choice, name) for choice in choices])
                errors = self._mae(name, self._predictions(name, lambdas), labels)
                trials += map(Trial, choices, [name] * len(choices), lambdas, errors)
        return trials

    def best_lambdas(self, labels: Floats, min_labels: int) -> dict[str, float]:
        """The lambda of least mean absolute error, in each domain with enough labels."""
        best = {}
        for name in labelled_domains(self.target.domains, labels, min_labels):
            if name not in self._along_path:
                self._along_path[name] = self._predictions(name, self._lambdas[name])
            errors = self._mae(name, self._along_path[name], labels)
            best[name] = float(self._lambdas[name][np.argmin(errors)])
        return best

    def _predict_lambda(
        self, best: Mapping[str, float], anchors: Sequence[str], name: str
    ) -> float:
        line = np.polyfit(
            [self.similarity[a] for a in anchors], np.log([best[a] for a in anchors]), 1
        )
        # Far from the path, in either direction, the model no longer changes.
        limits = np.log([self._lambdas[name][-1] / 100, self._lambdas[name][0] * 100])
        return float(np.exp(np.clip(np.polyval(line, self.similarity[name]), *limits)))

    def _predictions(self, name: str, lambdas: Floats) -> Floats:
        path = self.engine.path(self._weights[name], lambdas)
        used = np.flatnonzero(path.coef.any(axis=1))
        samples = self.engine.labelled.like(self.target.X[self.target.domains[name]])
        return self.to_label(samples[used] @ path.coef[used] + path.intercept)

    def _mae(self, name: str, predictions: Floats, labels: Floats) -> Floats:
        return np.nanmean(np.abs(predictions - labels[self.target.domains[name], None]), axis=0)


def labelled_domains(domains: Mapping[str, Ints], labels: Floats, min_labels: int) -> list[str]:
    return [name for name, rows in domains.items() if np.isfinite(labels[rows]).sum() >= min_labels]
