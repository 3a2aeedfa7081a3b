"""Target auROC of the sequence methods, with the default settings, over seeds 0 to 2.

python benchmarks/sequences/accuracy.py simulated
python benchmarks/sequences/accuracy.py real [--methods dan,mcc] [--data FOLDER]
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from wenda_bio.companions import sequences as sq

SEEDS = range(3)
DATA = Path(__file__).resolve().parents[3] / "shared" / "companion-data" / "sequences"
OTHER_FACTOR = {"human": "mafk", "mouse": "p300"}


def shuffled(sequence: str, rng: np.random.Generator) -> str:
    """Draw a sequence with the same dinucleotide counts: a random Eulerian path."""
    following: dict[str, list[str]] = {base: [] for base in "ACGT"}
    for base, successor in pairwise(sequence):
        following[base].append(successor)
    while True:
        unused = {base: rng.permutation(bases).tolist() for base, bases in following.items()}
        path = [sequence[0]]
        while unused[path[-1]]:
            path.append(unused[path[-1]].pop())
        if len(path) == len(sequence):
            return "".join(path)


def real_task(folder: Path, source: str, target: str, negatives: str) -> sq.Task:
    """Halve the target: one half is unlabelled, and the other is the test set."""
    rng = np.random.default_rng(0)

    def classes(species: str) -> list[list[str]]:
        def read(factor: str) -> list[str]:
            return rng.permutation(sq.read_windows(folder / f"{species}_{factor}.fa").sequences())

        bound = read("oct4").tolist()
        if negatives == "shuffles":  # in the same order, so that a pair stays in one half
            return [bound, [shuffled(sequence, rng) for sequence in bound]]
        return [bound, read(OTHER_FACTOR[species]).tolist()]

    (positive, negative), (bound, unbound) = classes(source), classes(target)
    return sq.read_task(
        positive=positive, negative=negative, target=bound[::2] + unbound[::2],
        test_positive=bound[1::2], test_negative=unbound[1::2],
    )  # fmt: skip


def show(title: str, table: pd.DataFrame) -> None:
    auroc = table.groupby("method", sort=False)["target_auroc"]
    summary = sq.summarise(table).assign(least=auroc.min(), most=auroc.max())
    print(f"\n{title}\n{summary.round(3).to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["simulated", "real"])
    parser.add_argument("--methods", default=",".join(sq.METHODS))
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    if options.task == "simulated":
        tables = (sq.compare(sq.simulate(seed=s), methods=options.methods, seed=s) for s in SEEDS)
        show("Simulated", pd.concat(tables))
        return
    for negatives in ("other factor", "shuffles"):
        for source, target in (("human", "mouse"), ("mouse", "human")):
            task = real_task(options.data, source, target, negatives)
            table = sq.compare(task, methods=options.methods, repeats=len(SEEDS))
            show(f"{source} to {target}, against {negatives}", table)


if __name__ == "__main__":
    main()
