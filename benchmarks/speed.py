"""Time wenda-bio beside GPy and R's cv.glmnet, at the paper's size and on the same threads.

Usage: python benchmarks/speed.py [--threads N]
Needs the `reference` extra, and R with glmnet (and doParallel for more than one thread).
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from anndata import AnnData
from scipy.linalg import helmert

import wenda_bio as wb
from wenda_bio.core.arrays import Floats, Standardised
from wenda_bio.core.cross_validation import cross_validate
from wenda_bio.core.elastic_net import MIN_RATIO, N_LAMBDAS, Problem, normalise_weights
from wenda_bio.core.threads import thread_limit
from wenda_bio.io.write import write, write_csv
from wenda_bio.methylation.age import transform_age
from wenda_bio.reference.engine import fit_gaussian_process

T = TypeVar("T")
GPY_FEATURES = 2


def paper_sized() -> tuple[AnnData, AnnData]:
    """1,866 x 12,980 from 19 tissues, and 1,001 targets in 10 domains, up to 30% altered."""
    sources = [f"tissue {i}" for i in range(19)]
    targets = {f"new tissue {i}": i / 30 for i in range(10)}
    return wb.simulate_cohorts(1866, 1001, 12_980, source_tissues=sources, target_tissues=targets)


def timed(function: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    value = function()
    return time.perf_counter() - start, value


def command(*arguments: object) -> tuple[float, float]:
    """Run wenda-bio in a process of its own. Returns seconds and peak memory in GB."""
    start = time.perf_counter()
    words = [sys.executable, "-m", "wenda_bio", *map(str, arguments)]
    # GNU time's own child starts small; a child of this process would inherit its peak.
    done = subprocess.run(["time", "-f", "%M", *words], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e9


def feature_models(source: AnnData, threads: int) -> None:
    ours, models = timed(lambda: wb.FeatureModels(threads=threads).fit(source.X))
    contrasts = helmert(source.n_obs) @ Standardised(source.X)[:]
    with thread_limit(threads):
        gpy, fits = timed(lambda: [fit_gaussian_process(contrasts, f) for f in range(GPY_FEATURES)])
    lead = min(models.log_likelihood_[f] - fit.log_likelihood() for f, fit in enumerate(fits))
    print(
        f"Feature models: {ours:.1f} s; GPy {gpy / GPY_FEATURES:.1f} s a feature; "
        f"{gpy / GPY_FEATURES * source.n_vars / ours:,.0f} times faster; "
        f"log-likelihood less GPy's, at worst: {lead:+.1e}"
    )


def cv_path(name: str, X: Floats, y: Floats, weights: Floats, threads: int) -> float:
    """Race all 100 lambdas, with no early stop. Returns cv.glmnet's seconds."""
    scaled, y = Standardised(X), (y - y.mean()) / y.std()
    folds, weights = np.arange(len(y)) % 10, normalise_weights(weights, len(weights))

    def problem() -> Problem:
        return Problem(scaled, y, family="gaussian", l1_ratio=0.8, threads=threads)

    lambdas = problem().lambda_max(weights) * np.geomspace(1, MIN_RATIO, N_LAMBDAS)
    cross_validate(problem(), weights, folds, lambdas[:3])  # loads the compiled kernels
    ours, cv = timed(lambda: cross_validate(problem(), weights, folds, lambdas))
    with tempfile.TemporaryDirectory() as folder:
        for file, values in {"X": scaled[:].T, "y": y, "w": weights, "lambda": lambdas}.items():
            values.tofile(Path(folder, file))
        script = Path(__file__).with_name("cv_glmnet.R")
        printed = subprocess.check_output(
            ["Rscript", script, str(threads)], cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"}
        )
    glmnet, *objective = map(float, printed.split())
    excess = cv.objective / np.reshape(objective, (11, -1)) - 1
    print(
        f"10-fold path, {name}: {ours:.1f} s; cv.glmnet {glmnet:.1f} s; {glmnet / ours:.1f} times "
        f"faster; objective relative to glmnet's, over all folds: {excess.min():+.1e} to "
        f"{excess.max():+.1e}"
    )
    return glmnet


def whole_runs(source: AnnData, target: AnnData, threads: int, glmnet: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, arguments = Path(name), []
        for side, data in (("source", source), ("target", target)):
            matrix, sheet = folder / f"{side}.csv", folder / f"{side}_samples.csv"
            write(data, matrix)
            write_csv(data.obs.reset_index(), sheet)
            arguments += [f"--{side}", matrix, f"--{side}-samples", sheet]
        command("demo", "--out", folder / "warm")
        for method in ("wenda-cv", "auto"):
            options = ("--out", folder / method, "--method", method, "--threads", threads)
            seconds, memory = command("run", *arguments, *options)
            print(
                f"Whole run from CSV, {method}: {seconds:.1f} s, or {seconds / glmnet:.2f} "
                f"cv.glmnet calls; {memory:.2f} GB"
            )
        print(f"--help: {command('--help')[0]:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    threads = parser.parse_args().threads
    source, target = paper_sized()
    wb.FeatureModels().fit(source.X[:50, :100])  # loads the compiled kernel
    feature_models(source, threads)
    y = transform_age(source.obs["age"])
    glmnet = cv_path("equal weights", source.X, y, np.ones(source.n_vars), threads)
    confidence = wb.FeatureModels().fit(source.X).confidence(target.X[9::10]).mean(axis=0)
    cv_path("a shifted domain's weights", source.X, y, (1 - confidence) ** 3, threads)
    whole_runs(source, target, threads, glmnet)


if __name__ == "__main__":
    main()
