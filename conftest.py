"""The names that the examples in docstrings take for granted, and a folder for what they write."""

import gc
from importlib.util import find_spec

import pytest

import wenda_bio as wb

if not all(map(find_spec, ("torch", "pyfaidx", "Bio"))):
    collect_ignore = ["wenda_bio/companions/sequences"]


def pytest_collection_finish():
    """Searching the libraries' objects for cycles would take a twentieth of the tests' time."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _examples(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        if "bridge.convert" in request.node.name:
            pytest.importorskip("rpy2", reason="needs the r extra")
        doctest_namespace["wb"] = wb
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
