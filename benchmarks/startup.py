"""Time a small run beside the import of its libraries: as usual, after an install, and read-only.

Usage: python benchmarks/startup.py [--repeats N]
Needs GNU time. The times are wall seconds, and medians where a run is repeated.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import command, python

import wenda_bio as wb
from wenda_bio.io.write import write, write_csv

LIBRARIES = "import anndata, matplotlib, numba"
WITHOUT_PRIVILEGE = ("setpriv", "--bounding-set=-dac_override")  # or nothing is read-only to root


def install(folder: Path) -> Path:
    """Copy the package as pip leaves it: with bytecode, and with nothing from numba."""
    package = Path(wb.__file__).parent
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=1)
    return folder


def measure(name: str, words: list[object], repeats: int, **how: Any) -> None:
    first = command(*words, **how).wall
    times = [
        (command(*words, **how).wall, python("-c", LIBRARIES, **how).wall) for _ in range(repeats)
    ]
    run, imports = np.median(times, axis=0)
    print(
        f"{name}: the imports {imports:.2f} s; the first run {first:.2f} s, or "
        f"{first / imports:.2f} times; later runs {run:.2f} s, or {run / imports:.2f} times",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as name:
        folder, words = Path(name), ["run", "--force"]
        cohorts = wb.simulate_cohorts(
            656, 96, 353, source_tissues=["whole blood"], target_tissues={"cerebellum": 0.2}
        )
        for side, data in zip(("source", "target"), cohorts, strict=True):
            write(data, matrix := folder / f"{side}.csv")
            write_csv(data.obs.reset_index(), sheet := folder / f"{side}_samples.csv")
            words += [f"--{side}", matrix, f"--{side}-samples", sheet]
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA", "MPL"))}

        env = kept | {"PYTHONPATH": install(folder / "own"), "HOME": folder}
        measure("Own install", [*words, "--out", folder / "out"], repeats, env=env)
        helps = np.median([command("--help", env=env) for _ in range(repeats)], axis=0)
        print(f"--help: {helps[0]:.2f} s")

        fixed, scratch = install(folder / "fixed"), folder / "scratch"
        subprocess.run(["chmod", "-R", "a-w", fixed], check=True)
        scratch.mkdir()
        env = kept | {"PYTHONPATH": fixed, "HOME": fixed, "TMPDIR": scratch}
        under = WITHOUT_PRIVILEGE if os.getuid() == 0 else ()
        measure("Read-only", [*words, "--out", scratch / "out"], repeats, env=env, under=under)
        print(f"Its caches: {sorted(path.name for path in scratch.glob('wenda-bio-*/*'))}")
        subprocess.run(["chmod", "-R", "u+w", fixed], check=True)


if __name__ == "__main__":
    main()
