from pathlib import Path

import pytest

from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture(scope="session")
def data():
    """The folder of published test data, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[4] / "shared" / "companion-data" / "patterns"
    if not folder.is_dir():
        pytest.skip("the test data (../shared/companion-data/patterns) is absent")
    return folder
