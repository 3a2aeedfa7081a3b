"""``wenda-bio doctor``."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version

from wenda_bio._version import __version__
from wenda_bio.bridge.r_install import r_versions, rpy2_advice

_LIBRARIES = ("numpy", "scipy", "pandas", "anndata", "scikit-learn", "numba")
_EXTRAS = {
    "reference": ("GPy", "python-glmnet"),
    "cluster": ("distributed",),
    "genotypes,patterns": ("bed-reader",),
    "counts": ("arviz",),
    "sequences": ("torch", "pyfaidx"),
}
_R_PACKAGES = {
    "SummarizedExperiment": 'In R, run: BiocManager::install("SummarizedExperiment")',
    "reticulate": 'In R, run: install.packages("reticulate")',
    "wendaBio": "In a clone of wenda-bio, run: scripts/setup-r",
}


def doctor() -> None:
    """Show what is installed, and how to get the rest."""
    for name, finding in (*_python(), *_r()):
        print(f"{name:<22}{finding}")


def _python() -> Iterator[tuple[str, str]]:
    yield "wenda-bio", __version__
    yield "Python", f"{platform.python_version()} ({sys.executable})"
    wanted = dict.fromkeys(_LIBRARIES, ".")
    wanted |= {name: f'".[{extra}]"' for extra, names in _EXTRAS.items() for name in names}
    for name, what in wanted.items():
        yield name, _version(name) or f"missing. In a clone of wenda-bio, run: pip install {what}"


def _r() -> Iterator[tuple[str, str]]:
    found = r_versions(*_R_PACKAGES)
    yield "R", found.get("base", "missing. Only wendaBio, rpy2 and 'run --rds' need it.")
    if found:
        for name, advice in _R_PACKAGES.items():
            yield name, found.get(name, f"missing. {advice}")
    installed, advice = _version("rpy2"), rpy2_advice(found.get("base"))
    if not installed:
        yield "rpy2", f"missing. {advice}"
    else:
        yield (
            "rpy2",
            installed if _rpy2_starts() else f"{installed}, which cannot start R. {advice}",
        )


def _version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None


def _rpy2_starts() -> bool:
    """Try it in another process, since a mismatch with R can crash."""
    code = "from rpy2 import rinterface; rinterface.initr()"
    return not subprocess.run([sys.executable, "-c", code], capture_output=True).returncode
