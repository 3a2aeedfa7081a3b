from typing import NamedTuple

import pytest

from wenda_bio.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(line):
        with pytest.raises(SystemExit) as exit_:
            main(line.split())
        return Done(exit_.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def folder(tmp_path, monkeypatch, source, target):
    """The working directory, with both cohorts as CSV files."""
    monkeypatch.chdir(tmp_path)
    for name, data in (("source", source), ("target", target)):
        data.to_df().T.to_csv(f"{name}.csv", index_label="ID")
        data.obs.to_csv(f"{name}_sheet.csv", index_label="sample_id")
    return tmp_path
