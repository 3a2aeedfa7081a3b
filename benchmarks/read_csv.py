"""Time wenda-bio's CSV reader against pandas.read_csv's default, each in its own process.

    python benchmarks/read_csv.py [--probes 485000] [--samples 200] [--decimals 6] [--file CSV]

The time is that of the call, which for wenda-bio includes the file's checksum. The memory is the
peak resident size of the whole process, imports included.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIDES = ("pandas", "wenda-bio")


def write_betas(path: Path, probes: int, samples: int, decimals: int) -> None:
    """Write seeded beta values with a row for each probe. One cell in a thousand is empty."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)
    names = ["ID", *(f"GSM{j:07d}" for j in range(samples))]
    with path.open("wb") as stream:
        for start in range(0, probes, 10_000):
            ids = [f"cg{i:08d}" for i in range(start, min(start + 10_000, probes))]
            betas = (np.sin(rng.random((samples, len(ids))) * np.pi / 2) ** 2).round(decimals)
            columns = [pa.array(row, mask=rng.random(len(ids)) < 0.001) for row in betas]
            options = pyarrow.csv.WriteOptions(include_header=not start, quoting_style="none")
            pyarrow.csv.write_csv(pa.table([ids, *columns], names=names), stream, options)


def measure(side: str, path: Path) -> dict[str, float]:
    """Read the file in this process."""
    import numpy as np

    if side == "pandas":
        from pandas import read_csv as read
    else:
        from wenda_bio.io.read import read

    start, cpu = time.perf_counter(), time.process_time()
    data = read(path)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    values = data.iloc[:, 1:].to_numpy() if side == "pandas" else data.X
    return {
        "seconds": seconds,
        "cpu": cpu,
        "peak": peak * (1 if sys.platform == "darwin" else 1024),
        "cells": values.size,
        "sum": float(np.nansum(values, dtype=np.float64)),
    }


def compare(path: Path, repeats: int) -> None:
    """Run the sides in turn, and print each one's fastest run."""
    runs: dict[str, list[dict[str, float]]] = {side: [] for side in SIDES}
    for side in SIDES * repeats:
        command = [sys.executable, __file__, "--side", side, "--file", str(path)]
        runs[side].append(json.loads(subprocess.check_output(command)))
    theirs, ours = (min(runs[side], key=lambda run: run["seconds"]) for side in SIDES)
    if ours["cells"] != theirs["cells"] or abs(ours["sum"] / theirs["sum"] - 1) > 1e-7:
        sys.exit("The two readers disagree.")
    matrix = 4 * ours["cells"]
    print(f"file {path.stat().st_size / 1e6:,.0f} MB, float32 matrix {matrix / 1e6:,.0f} MB")
    for side, run in zip(SIDES, (theirs, ours), strict=True):
        peak = max(run["peak"] for run in runs[side])
        print(
            f"{side:>9}: {run['seconds']:5.2f} s, {run['cpu']:5.2f} CPU s, "
            f"peak {peak / 1e6:5,.0f} MB = {peak / matrix:.2f} x the matrix"
        )
    print(f"wenda-bio is {theirs['seconds'] / ours['seconds']:.2f} times as fast as pandas")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--probes", type=int, default=485_000)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--decimals", type=int, default=6)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--file", type=Path, help="the CSV to read; written first if it is absent")
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.side:
        print(json.dumps(measure(args.side, args.file)))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = args.file or Path(folder) / "betas.csv"
        if not path.exists():
            write_betas(path, args.probes, args.samples, args.decimals)
        compare(path, args.repeats)


if __name__ == "__main__":
    main()
