"""One cohort, saved in each way that pipelines save it, must give one set of predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wenda_bio as wb

R_WRITERS = """
suppressMessages(library(SummarizedExperiment))
betas <- as.matrix(read.csv("target.csv", row.names = 1, check.names = FALSE))
sheet <- read.csv("sheet.csv")
write.csv(betas, gzfile("bmiq.csv.gz"))
write.table(t(betas), "wide.txt")
write.csv2(data.frame(betas), "mangled.csv")
write.csv2(sheet, "sheet2.csv")
sites <- data.frame(
  ID = rownames(betas), Chromosome = "chr1", Start = 1:120, End = 2:121, Strand = "+")
write.csv(cbind(sites, betas), "betas_1.csv", quote = FALSE, row.names = FALSE)
saveRDS(100 * betas, "percent.rds")
assays <- list(CN = betas + 9, M = log2(betas / (1 - betas)))
saveRDS(SummarizedExperiment(assays, colData = DataFrame(sheet, row.names = sheet$id)), "set.rds")
save(betas, file = "betas.RData")
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory, run_r, _cohorts):
    folder, target = tmp_path_factory.mktemp("formats"), _cohorts[1]
    ids = [f"2018685001{i // 8}0_R0{i % 8 + 1}C01" for i in range(target.n_obs)]
    betas = target.to_df().set_axis(ids).T
    sheet = pd.DataFrame({"Tissue": target.obs["tissue"].to_numpy(), "id": ids})[::-1]
    betas.to_csv(folder / "target.csv", index_label="ID")
    betas.rename_axis("ID").reset_index().to_parquet(folder / "target.parquet")
    sheet[::-1].to_csv(folder / "sheet.csv", index=False)
    sheet.to_excel(folder / "sheet.xlsx", index=False)
    run_r(R_WRITERS, folder)

    sentrix = (
        sheet["id"].str.split("_", expand=True).set_axis(["Sentrix_ID", "Sentrix_Position"], axis=1)
    )
    rows = sheet[["Tissue"]].join(sentrix).to_csv(index=False)
    (folder / "illumina.csv").write_text(f"[Header],,\nDate,2024-01-05,\n,,\n[Data],,\n{rows}")
    body = betas.to_csv(sep=";", decimal=",", index_label="ID", lineterminator="\r\n")
    (folder / "excel.csv").write_bytes(f"\ufeffBetas, batch 7\r\n\r\n{body};;\r\n".encode())
    fields = {
        "geo_accession": ids,
        "characteristics_ch1": "tissue: " + target.obs["tissue"].astype(str),
    }
    head = "".join(
        f"!Sample_{key}\t" + "\t".join(f'"{v}"' for v in values) + "\n"
        for key, values in fields.items()
    )
    table = betas.to_csv(sep="\t", index_label="ID_REF")
    (folder / "series_matrix.txt").write_text(
        f'!Series_title\t"A study"\n{head}'
        f"!series_matrix_table_begin\n{table}!series_matrix_table_end\n"
    )
    return folder


@pytest.mark.parametrize(
    ("matrix", "sheet"),
    [
        ("bmiq.csv.gz", "sheet.xlsx"),
        ("wide.txt", "illumina.csv"),
        ("mangled.csv", "sheet2.csv"),
        ("betas_1.csv", "illumina.csv"),
        ("percent.rds", "sheet.csv"),
        ("betas.RData", "sheet.csv"),
        ("target.parquet", "sheet.csv"),
        ("excel.csv", "sheet.csv"),
        ("set.rds", None),
        ("series_matrix.txt", None),
    ],
)
def test_each_form_gives_the_same_predictions(saved, source, expected, matrix, sheet):
    target = wb.read(saved / matrix, sheet and Path(saved, sheet))
    np.testing.assert_allclose(wb.adapt(source, target).obs["predicted"], expected, atol=1e-6)
