"""Accuracy in the paper's simulation and on real counts, over repeated splits.

Usage: python benchmarks/counts/accuracy.py simulation [--class-effect SD]
       python benchmarks/counts/accuracy.py tumours|mixtures DATA [--splits N] [--sweeps FIT SCORE]

The choice of what the SVM sees was made on seeds from 100 up; these runs use seeds from 0 up.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.svm import SVC

from wenda_bio.companions.counts import BMDL, simulate_counts
from wenda_bio.companions.counts.svm import FEATURES, fit_svm, margins, svm_features, vote

Rows = Iterator[dict[str, object]]


class Task:
    """A target's counts and labels, split into training and test rows."""

    def __init__(self, X: pd.DataFrame, y: pd.Series, per_class: int, seed: int) -> None:
        rng, self.X, self.seed = np.random.default_rng(seed), X, seed
        self.y = pd.factorize(y, sort=True)[0]
        classes = (np.flatnonzero(self.y == code) for code in np.unique(self.y))
        self.train = np.concatenate([rng.choice(c, per_class, replace=False) for c in classes])
        self.test = np.setdiff1d(np.arange(len(y)), self.train)

    def svm(self, features: pd.DataFrame) -> float:
        values = features.to_numpy()
        svm = SVC(kernel="linear").fit(values[self.train], self.y[self.train])
        return svm.score(values[self.test], self.y[self.test])

    def count_svms(self, per: float) -> Rows:
        logs = np.log1p(self.X.div(self.X.sum(axis=1), axis=0) * per)
        yield {"model": "SVM on log counts", "log": self.svm(logs)}
        yield {"model": "SVM on raw counts", "log": self.svm(self.X)}

    def factors(self, source: pd.DataFrame | None = None, method: str = "bmdl") -> dict[str, float]:
        """Return the accuracy for each input of the SVM, as `BMDLClassifier` would have it."""
        X = pd.concat([self.X.iloc[self.train], source])
        domains = np.where(np.arange(len(X)) < len(self.train), "target", "source")
        model = BMDL(
            target="target", method=method, n_sweeps=options.sweeps[0],
            n_score_sweeps=options.sweeps[1], n_chains=1, random_state=self.seed,
        ).fit(X, domains=domains)  # fmt: skip
        scores, result = model.transform(self.X), {}
        for kind in FEATURES:
            train, test = (
                svm_features(scores[rows], model.components_, kind)
                for rows in (self.train, self.test)
            )
            votes = vote(margins(test, *fit_svm(train, self.y[self.train], 1.0)), self.y.max() + 1)
            result[kind] = np.mean(votes.argmax(axis=1) == self.y[self.test])
        shared = model.shared_factors_["target"]
        return result | {"used": shared["target"], "shared": shared.get("source", np.nan)}


def simulation(seed: int) -> Rows:
    """The target's samples are the same at every overlap, so the comparisons are paired."""
    for n_target, overlaps in ((20, range(0, 51, 10)), (10, [40]), (40, [40])):
        for n_shared in overlaps:
            study, new = simulate_counts(
                n_target=n_target, n_test=200, n_shared=n_shared, seed=seed,
                class_effect=options.class_effect,
            )  # fmt: skip
            source, target = study.to_df()[:200], pd.concat([study.to_df()[200:], new.to_df()])
            labels = pd.concat([study.obs["label"][200:], new.obs["label"]])
            task = Task(target, labels, n_target // 2, seed)
            yield {"model": f"{n_target} targets, {n_shared} shared"} | task.factors(source)
        yield {"model": f"{n_target} targets alone"} | task.factors(method="hgnbp-nbfa")
        totals = np.log(target.sum(axis=1).to_numpy())
        right = (totals < totals[task.train].mean()) == task.y
        yield {"model": f"{n_target} targets, total count", "log": right[task.test].mean()}


def read(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    X = pd.read_csv(options.data / f"{name}.counts.csv.gz", index_col=0)
    return X, pd.read_csv(options.data / f"{name}.samples.csv", index_col=0).loc[X.index]


def tumours(seed: int) -> Rows:
    X, samples = read("lung_tumours")
    task = Task(X, samples["label"], 10, seed)
    yield {"model": "bmdl"} | task.factors()
    yield {"model": "hgnbp-nbfa"} | task.factors(method="hgnbp-nbfa")
    yield from Task(X.iloc[:, :1000], samples["label"], 10, seed).count_svms(1e6)


def mixtures(seed: int) -> Rows:
    X, samples = read("lung_cell_lines")
    target = samples["domain"] == "rnamix_sortseq"
    task = Task(X[target], samples["label"][target], 3, seed)
    related, distant = (
        X[samples["domain"] == name].sample(50, random_state=seed)
        for name in ("rnamix_celseq2", "sc_dropseq")
    )
    for method in ("bmdl", "hgnbp", "hdp-nbfa", "nb-hdp"):
        yield {"model": f"{method}, related"} | task.factors(related, method)
    yield {"model": "bmdl, distant"} | task.factors(distant)
    yield {"model": "hgnbp-nbfa"} | task.factors(method="hgnbp-nbfa")
    yield from task.count_svms(1e4)


if __name__ == "__main__":
    experiments = {run.__name__: run for run in (simulation, tumours, mixtures)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=1, help="the splits to run side by side")
    parser.add_argument("--class-effect", type=float, default=0, help="of the simulation")
    parser.add_argument("--sweeps", type=int, nargs=2, default=(3000, 1000))
    parser.add_argument("--out", type=Path, help="a CSV file for every split's result")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    run = experiments[options.experiment]
    splits = Parallel(options.jobs, prefer="threads", verbose=10)(
        delayed(list)(run(seed)) for seed in range(options.splits)
    )
    table = pd.DataFrame(row for rows in splits for row in rows)
    if options.out:
        table.to_csv(options.out, index=False)
    print(table.groupby("model", sort=False).agg(["mean", "std"]).round(3).to_string())
