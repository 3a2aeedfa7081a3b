import numpy as np
import pandas as pd
import pytest

from wenda_bio import catalogue
from wenda_bio.methylation.exclusions import sex_probes


@pytest.fixture(scope="module")
def sorted_cells(shared_data):
    folder = shared_data / "cohorts" / "blood_sorted_epic"
    sheet = pd.read_csv(folder / "samples.csv", index_col=0)
    return pd.read_csv(folder / "betas.csv.gz", index_col=0)[sheet.index], sheet


def test_sex_probes_are_those_that_differ_between_the_sexes(sorted_cells):
    betas, sheet = sorted_cells
    male = (sheet["sex"] == "male").to_numpy()
    gap = (betas.loc[:, male].median(axis=1) - betas.loc[:, ~male].median(axis=1)).abs()
    known = gap.index.isin(sex_probes().index)
    assert gap[known].median() > 5 * gap[~known].median()


def test_sex_probes_agree_with_a_genomestudio_table(shared_data):
    table = pd.read_excel(shared_data / "formats" / "GSE122909_test.xlsx", engine="calamine")
    stated = table.set_index("TargetID")["CHR"].astype(str)
    expected = stated[stated.isin(["X", "Y"])].to_dict()
    assert expected
    assert sex_probes().reindex(stated.index).dropna().to_dict() == expected


def test_no_probe_of_horvaths_autosomal_clock_is_listed():
    ids = sex_probes().index
    assert ids.is_unique
    assert not ids.isin(catalogue.load_clock("horvath2013").features).any()


def test_the_two_studies_of_blood_cells_agree():
    old, new = (catalogue.cell_references()[array] for array in ("450K", "EPIC"))
    shared = old.index.intersection(new.index)
    assert len(shared) > 50
    closest = [(new.loc[shared].sub(old.loc[shared, c], axis=0) ** 2).sum().idxmin() for c in old]
    assert closest == list(old)
    assert np.all((old > 0) & (old < 1))
    assert "Salas" in new.attrs["citation"]
