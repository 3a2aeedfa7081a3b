"""Find out about the installed R, without starting it in this process."""

import os
import shutil
import subprocess
from pathlib import Path

_REPORT = """
for (name in c("base", commandArgs(TRUE))) if (nzchar(system.file(package = name)))
  writeLines(paste(name, packageVersion(name)))
"""


def r_versions(*packages: str) -> dict[str, str]:
    """Return the versions of R, as ``base``, and of those ``packages`` that it has."""
    home = os.environ.get("R_HOME")
    rscript = shutil.which(Path(home, "bin", "Rscript") if home else "Rscript")
    if not rscript:
        return {}
    done = subprocess.run([rscript, "-", *packages], input=_REPORT, capture_output=True, text=True)
    lines = (line.partition(" ") for line in done.stdout.splitlines())
    return {name: version for name, _, version in lines if name in ("base", *packages)}


def rpy2_requirement(r_version: str) -> str:
    """Name the rpy2 for this R. The newest installs on R before 4.5, but then cannot load."""
    return "rpy2==3.5.17" if tuple(map(int, r_version.split(".")[:2])) < (4, 5) else "rpy2"


def rpy2_advice(r_version: str | None) -> str:
    """Say how to get an rpy2 that works."""
    if r_version is None:
        return 'Install R. Then, in a clone of wenda-bio, run: pip install ".[r]"'
    return f'For R {r_version}, run: pip install "{rpy2_requirement(r_version)}"'
