"""Time wenda() in R beside adapt() in Python, at the paper's size, and compare their memory.

Usage: python benchmarks/from_r.py [--threads N] [--repeats N] [--small]
Needs Linux, and wendaBio installed in R. Each call has a process of its own, which has loaded the
cohorts and made one small call. Memory is the peak during the call, less what was held before it.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np

import wenda_bio as wb


def memory(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def python_call(threads: int) -> None:
    """Print what from_r.R prints: seconds, bytes and the predictions."""
    source, target = (anndata.read_h5ad(f"{side}.h5ad") for side in ("source", "target"))
    wb.adapt(*wb.simulate_cohorts(100, 60, 200), threads=threads)
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
    before, start = memory("VmRSS"), time.perf_counter()
    result = wb.adapt(source, target, threads=threads)
    print(time.perf_counter() - start, memory("VmHWM") - before, *result.obs["predicted"])


def compare(threads: int, repeats: int, small: bool) -> None:
    from common import paper_sized

    cohorts = wb.simulate_cohorts() if small else paper_sized()
    script = Path(__file__).resolve()
    commands = {
        "Python": [sys.executable, script, "--child", "--threads", str(threads)],
        "R": ["Rscript", script.with_suffix(".R"), str(threads)],
    }
    runs: dict[str, list[np.ndarray]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        for side, data in zip(("source", "target"), cohorts, strict=True):
            wb.write_h5ad(data, Path(folder, f"{side}.h5ad"))
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
        for name in [*commands] * repeats:
            printed = subprocess.check_output(commands[name], cwd=folder, env=environment)
            runs[name].append(np.array(printed.split(), dtype=float))

    python, r = (np.median(found, axis=0) for found in runs.values())
    for name, (seconds, peak, *_) in (("Python", python), ("R", r)):
        print(f"{name}: {seconds:.1f} s, {peak / 1e6:.0f} MB (median of {repeats})")
    size = sum(data.X.nbytes for data in cohorts)
    print(
        f"From R: {r[0] / python[0]:.2f} times as long; adds {(r[1] - python[1]) / size:.2f} "
        f"copies of both matrices ({size / 1e6:.0f} MB); predictions differ by at most "
        f"{np.abs(r[2:] - python[2:]).max():.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--small", action="store_true", help="use the demo's size")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        python_call(options.threads)
    else:
        compare(options.threads, options.repeats, options.small)


if __name__ == "__main__":
    main()
