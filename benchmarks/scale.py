"""Run large studies from Zarr: a whole array, growing sources, and the truncated spectrum.

Usage: python benchmarks/scale.py FOLDER [PART ...] [--threads N] [--release PATH]
FOLDER takes the simulated stores (13 GB), the working copies (7 GB) and the results. PATH is a
checkout of 0.1.0, to run the whole array beside. Needs GNU time, and Dask for the part `cluster`.
"""

import argparse
import os
import signal
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import TISSUES, Cost, command, cpu_timed, stored_study, timed
from scipy.linalg.blas import dsyrk

import wenda_bio as wb
from wenda_bio.base.threads import thread_limit
from wenda_bio.core import spectrum
from wenda_bio.core.engines import fast
from wenda_bio.core.spectrum import RANK
from wenda_bio.jobs.memory import Job

Size = tuple[int, int, int]

ARRAY = (1866, 1001, 466_094)
SAMPLES = [(n, 1001, 40_000) for n in (10_000, 40_000)]
COMPARED = [(n, 1000, 12_980) for n in (6000, 12_000)]
SHARED = (2000, 200, 12_980)
FIVE_DOMAINS = TISSUES | {"target_tissues": {f"tissue {i + 19}": i * 0.075 for i in range(5)}}


def run(options: argparse.Namespace, size: Size, name: str, *words: object, **how: object) -> Cost:
    source, target = stored_study(options.folder, *size)
    sides = ("--source", source, "--target", target, "--out", options.folder / name, "--force")
    return command("run", *sides, "--threads", options.threads, *words, **how)


def report(options: argparse.Namespace, size: Size, name: str, cost: Cost, **job: object) -> None:
    estimate = Job(*size, threads=options.threads, **job).peak(on_disk=True) / 1e9
    error = pd.read_csv(options.folder / name / "predictions.csv")["difference"].abs().mean()
    print(f"{name} {size}: {cost}, estimated {estimate:.2f}; MAE {error:.3f}", flush=True)


def array(options: argparse.Namespace) -> None:
    ours = run(options, ARRAY, "array")
    report(options, ARRAY, "array", ours, n_domains=10)
    n, _, p = ARRAY
    block = np.asfortranarray(np.random.default_rng(0).normal(size=(n, p // 50)))
    with thread_limit(options.threads):
        gram = 50 * np.median([timed(lambda: dsyrk(1.0, block))[0] for _ in range(5)])
    print(f"One Gram matrix: {gram:.1f} s; the run takes {ours.wall / gram:.1f} times that")
    if options.release:
        theirs = run(options, ARRAY, "release", env=os.environ | {"PYTHONPATH": options.release})
        report(options, ARRAY, "release", theirs, n_domains=10)
        print(
            f"Of its time: {ours.wall / theirs.wall:.2f}; of its CPU: {ours.cpu / theirs.cpu:.2f}"
        )


def samples(options: argparse.Namespace) -> None:
    for size in SAMPLES:
        report(options, size, "auto", run(options, size, "auto"), n_domains=10)


def truncated(options: argparse.Namespace) -> None:
    for size in SAMPLES:
        words = "--method", "wenda-cv", "--rank", RANK, "--domain", "none"
        report(
            options, size, "cut", run(options, size, "cut", *words), method="wenda-cv", rank=RANK
        )


def unabridged(options: argparse.Namespace) -> None:
    """Run `auto` as it is, and then with every probe scored by an exact spectrum."""
    for size, tissues in ((ARRAY, TISSUES), (COMPARED[0], FIVE_DOMAINS)):
        sides = stored_study(options.folder, *size, tissues)
        usual = wb.adapt(*sides, threads=options.threads).obs
        with (
            patch.object(fast, "LARGE_SOURCE", np.inf),
            patch.object(spectrum, "MAX_EXACT", np.inf),
        ):
            whole = wb.adapt(*sides, threads=options.threads)
        scored = np.isfinite(whole.varm["confidence"]).mean()
        apart = (usual["predicted"] - whole.obs["predicted"]).abs().max()
        print(
            f"{size}, with {scored:.1%} of the probes scored: ages differ by at most {apart:.1e} "
            f"years; same verdict {(usual['verdict'] == whole.obs['verdict']).mean():.1%}",
            flush=True,
        )


def wenda(options: argparse.Namespace, size: Size) -> partial:
    sides = stored_study(options.folder, *size, FIVE_DOMAINS)
    return partial(wb.adapt, *sides, method="wenda-cv", threads=options.threads)


def compared(options: argparse.Namespace) -> None:
    for size in COMPARED:
        adapt = wenda(options, size)
        (short, cut), (long, exact) = (cpu_timed(partial(adapt, rank=r)) for r in (RANK, None))
        errors = [r.obs["difference"].abs().groupby(r.obs["tissue"]).mean() for r in (cut, exact)]
        print(
            f"{size}: truncated {short:.0f} s of CPU, exact {long:.0f} s; MAE "
            f"{errors[0].mean():.3f} and {errors[1].mean():.3f}, by domain "
            f"{(errors[0] / errors[1]).round(3).to_dict()}; same verdict "
            f"{(cut.obs['verdict'].to_numpy() == exact.obs['verdict'].to_numpy()).mean():.1%}",
            flush=True,
        )


def cluster(options: argparse.Namespace) -> None:
    from distributed import Client, LocalCluster

    adapt = partial(wenda(options, SHARED), rank=RANK)
    local = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with local, Client(local) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_one(stage: str, done: int, total: int) -> None:
            if "pass 2" in stage and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        shared = adapt(scheduler=local.scheduler_address, progress=kill_one)
    apart = (shared.obs["predicted"] - adapt().obs["predicted"]).abs().max()
    print(f"With {1 - len(victims)} of 2 workers killed, ages differ by at most {apart:.1e} years")


def main() -> None:
    parts = {
        part.__name__: part for part in (array, samples, truncated, unabridged, compared, cluster)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--release")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    wb.adapt(*wb.simulate_cohorts(600, 30, 2000))  # so that no timed run has to compile
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
