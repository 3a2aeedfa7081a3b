import subprocess
import sys
from importlib.util import find_spec

import pandas as pd
import pytest

import wenda_bio as wb

RUN = ["run", "--source", "source.h5ad", "--target", "target.h5ad", "--out", "out", "--rds"]


@pytest.fixture
def run(tmp_path, source, target):
    wb.write_h5ad(source, tmp_path / "source.h5ad")
    wb.write_h5ad(target, tmp_path / "target.h5ad")

    def command(before="pass"):
        code = f"import sys; {before}; from wenda_bio.cli import main; main({RUN})"
        words = [sys.executable, "-c", code]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return command


@pytest.mark.skipif(not find_spec("rpy2"), reason="needs the r extra")
def test_a_colleague_with_only_r_reads_the_result(run, run_r, tmp_path, expected):
    done = run()
    assert done.returncode == 0, done.stderr
    run_r(
        """
        library(SummarizedExperiment)
        x <- readRDS("out/result.rds")
        stopifnot(
          class(x) == "SummarizedExperiment", assayNames(x) == "Beta",
          identical(colnames(rowData(x)$coefficient), c("brain", "lung")),
          metadata(x)$wenda$parameters$method == "auto", !"wendaBio" %in% loadedNamespaces()
        )
        write.csv(colData(x), "from_r.csv")
        """,
        tmp_path,
    )
    found = pd.read_csv(tmp_path / "from_r.csv", index_col=0)["predicted"]
    assert found.to_dict() == pytest.approx(expected.to_dict())
    assert "result.rds" in done.stdout


@pytest.mark.once
def test_without_rpy2_the_run_stops_at_once(run, tmp_path):
    done = run("sys.modules['rpy2'] = None")
    assert done.returncode == 2
    assert "pip install" in done.stderr
    assert not (tmp_path / "out").exists()
