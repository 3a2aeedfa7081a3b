import json
import os
import subprocess
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest

import wenda_bio as wb

SOURCE = "--source source.csv --source-samples source_sheet.csv"
TARGET = "--target target.csv --target-samples target_sheet.csv"
RUN = f"run {SOURCE} {TARGET}"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def predictions(folder):
    return pd.read_csv(Path(folder, "predictions.csv"), index_col="sample_id")["predicted"]


def edit(name, change):
    Path(name).write_text(change(Path(name).read_text()))


def test_run_writes_what_the_library_returns(cli, folder, expected):
    done = cli(f"{RUN} --out new/out")
    assert done.status == 0
    assert "brain" in done.out
    np.testing.assert_allclose(predictions("new/out"), expected, atol=1e-9)
    features = pd.read_csv("new/out/features.csv")
    assert list(features)[:5] == ["feature", "domain", "confidence", "weight", "coefficient"]
    assert len(features) == 2 * 120
    result = anndata.read_h5ad("new/out/result.h5ad")
    np.testing.assert_allclose(result.obs["predicted"], expected, atol=1e-9)
    assert len(result.uns["wenda"]["target"]["input"]["sha256"]) == 64


def test_fit_predict_and_export_agree_with_run(cli, folder, expected):
    assert cli(f"fit {SOURCE} --out reference.h5ad").status == 0
    assert cli(f"run --reference reference.h5ad {TARGET} --out run").status == 0
    assert cli(f"predict --clock run/clocks {TARGET} --out all").status == 0
    assert cli("export run/clocks/brain.json --out brain.csv").status == 0
    assert cli("predict --clock brain.csv --target target.csv --out brain").status == 0
    for found in (predictions("run"), predictions("all"), predictions("brain")[1::2]):
        np.testing.assert_allclose(found, expected[found.index], atol=1e-6)


def test_repeated_sources_are_joined(cli, folder, source, target):
    for name, part in (("a", source[:30]), ("b", source[30:])):
        part.to_df().to_csv(f"{name}.csv")
    sources = "--source a.csv --source b.csv --source-samples source_sheet.csv"
    assert cli(f"run {sources} {TARGET} --out out").status == 0
    expected = wb.adapt([source[:30], source[30:]], target).obs["predicted"]
    np.testing.assert_allclose(predictions("out"), expected, atol=1e-6)


def test_inspect_and_convert(cli, folder, target):
    target.X[0, :3] = np.nan
    (100 * target.to_df()).to_csv("wide.csv")
    facts = json.loads(cli("inspect wide.csv --json").out)
    assert list(facts.values())[1:6] == ["samples_by_features", "percent", 30, 120, 3]
    assert cli("convert target.csv t.h5ad --samples target_sheet.csv").status == 0
    assert cli("convert t.h5ad t.parquet").status == 0
    assert pd.read_csv("t.samples.csv").equals(pd.read_csv("target_sheet.csv"))
    np.testing.assert_allclose(
        pd.read_parquet("t.parquet").set_index("ID"), pd.read_csv("target.csv", index_col=0)
    )
    assert "is an input" in cli("convert t.h5ad t.h5ad --force").err


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("source.csv", None, "source.csv: there is no such file"),
        (
            "source_sheet.csv",
            lambda t: t.replace("age", "size"),
            "source_sheet.csv has no column 'age'",
        ),
        ("source_sheet.csv", lambda t: t.replace("S0002,", "S0002,about "), "not numbers ('about "),
        ("target.csv", lambda t: t.replace("T0002", "T0001"), "duplicate"),
        ("target.csv", lambda t: t + t.splitlines()[1], "duplicate"),
        ("target.csv", lambda t: "\n".join(t.splitlines()[:6]), "share 5 probes"),
        (
            "source_sheet.csv",
            lambda t: "\n".join(t.splitlines()[:8]),
            "too few samples for 10 folds",
        ),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_output(cli, folder, name, change, message):
    edit(name, change) if change else Path(name).unlink()
    before = snapshot(folder)
    done = cli(f"{RUN} --out out")
    [error] = [line for line in done.err.splitlines() if not line.startswith("Note: ")]
    assert done.status == 2
    assert message in error
    assert snapshot(folder) == before


@pytest.mark.once
def test_only_force_replaces_a_result_and_only_its_own_files(cli, folder):
    assert cli(f"{RUN} --out .").status == 0
    Path("clocks/notes.txt").write_text("mine")
    before = snapshot(folder)
    assert "--force" in cli(f"{RUN} --out . --method en").err
    assert snapshot(folder) == before
    assert cli(f"{RUN} --out . --method en --force").status == 0
    after = snapshot(folder)
    assert set(after) == set(before)
    changed = {path.name for path in before if before[path] != after[path]}
    assert {"predictions.csv", "features.csv", "result.h5ad", "brain.json"} <= changed
    assert "notes.txt" not in changed


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.once
def test_force_removes_what_the_earlier_run_wrote_and_nothing_else(cli, folder, released):
    assert cli(f"{RUN} --out out").status == 0
    Path("out/clocks/kept.json").write_bytes(Path("out/clocks/lung.json").read_bytes())
    Path("out/contrasts.csv").write_text("mine")
    if released:  # 0.1.0 kept no list of its files
        Path("out/run.json").unlink()
    assert cli(f"{RUN} --out out --force --domain none").status == 0
    assert {path.name for path in Path("out/clocks").iterdir()} == {"kept.json", "target.json"}
    assert Path("out/contrasts.csv").read_text() == "mine"


@pytest.mark.once
def test_predict_into_its_runs_folder_keeps_the_clocks(cli, folder):
    assert cli(f"{RUN} --out out").status == 0
    before = snapshot(folder / "out/clocks")
    assert cli(f"predict --clock out/clocks {TARGET} --out out --force").status == 0
    assert snapshot(folder / "out/clocks") == before


def test_strict_exits_3_and_still_writes(cli, folder, target):
    target.X[0] = 0.5
    target.to_df().T.to_csv("target.csv", index_label="ID")
    assert cli(f"{RUN} --out out --strict").status == 3
    assert json.loads(Path("out/run.json").read_text())["passed"] is False


@pytest.mark.parametrize("name", ["features.csv", "clocks/brain.json"])
@pytest.mark.once
def test_not_even_force_replaces_an_input(cli, folder, name):
    Path("clocks").mkdir()
    Path("target.csv").rename(name)
    before = snapshot(folder)
    done = cli(f"{RUN.replace('target.csv', name)} --out . --force")
    assert (done.status, "is an input" in done.err) == (2, True)
    assert snapshot(folder) == before


@pytest.mark.once
def test_a_kill_while_writing_leaves_the_earlier_result_whole(cli, folder):
    cli(f"{RUN} --out out")
    before = snapshot(folder / "out")
    code = f"""
import os
from wenda_bio.cli import main
from wenda_bio.report import files
def die(_, path):
    open(path, "w").write("half")
    os._exit(9)
files.write_h5ad = die
main("{RUN} --out out --method en --force".split())
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert before.items() <= snapshot(folder / "out").items()


def test_results_hold_nothing_of_a_source_sample(cli, folder, source):
    source.obs["age"] += np.random.default_rng(0).uniform(0, 0.1, source.n_obs)
    source.obs.iloc[0, 0] = source.X[1, 5:] = np.nan
    source.X[:] += np.random.default_rng(0).uniform(0, 1e-5, source.shape)
    source.obs["donor"] = "donor-" + source.obs_names
    source.write_h5ad("source.h5ad")
    done = cli(f"run --source source.h5ad {TARGET} --out out --impute neighbours")
    assert "S0001" in done.err
    assert "S0002" in done.err

    numbers = []

    def collect(_, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind == "f":
            numbers.extend(np.ravel(item[()]))

    with h5py.File("out/result.h5ad") as file:
        file.visititems(collect)
    secrets = np.append(source.X, source.obs["age"])
    assert len(numbers) > 3600
    assert not np.isin(numbers, secrets).any()
    for content in filter(None, snapshot(folder / "out").values()):
        assert not any(name.encode() in content for name in source.obs_names)
        assert not any(f"{age:.6f}"[:-1].encode() in content for age in source.obs["age"][1:])


def test_users_text_stays_text_and_cannot_leave_the_folder(cli, folder):
    for name in ("target.csv", "target_sheet.csv"):
        edit(name, lambda text: text.replace("T0001", "=1+1").replace("brain", "../[b]/x"))
    done = cli(f"{RUN} --out out")
    assert "../[b]/x" in done.out
    assert predictions("out").index[0] == "'=1+1"
    assert {path.name for path in Path("out/clocks").iterdir()} == {"b_x.json", "lung.json"}


@pytest.mark.once
def test_a_name_that_the_terminal_cannot_show_is_escaped(folder, target):
    target.obs.assign(tissue="肺").to_csv(folder / "target_sheet.csv")
    command = [sys.executable, "-m", "wenda_bio", *f"{RUN} --out out --method en".split()]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert done.returncode == 0
    assert rb"\u80ba" in done.stdout


def imported_by(words):
    command = [sys.executable, "-X", "importtime", "-m", "wenda_bio", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_numerical_library():
    assert "typer" in (imported := imported_by("run --help"))
    assert not imported & {"numpy", "scipy", "pandas", "numba", "sklearn", "anndata", "pyarrow"}


@pytest.mark.once
def test_a_run_with_no_source_loads_no_compiler(folder):
    wb.simulate_plate(8).to_df().to_csv("plate.csv")
    assert "anndata" in (imported := imported_by("run --target plate.csv --out out"))
    assert not imported & {"numba", "sklearn", "statsmodels", "scipy.stats"}


@pytest.mark.parametrize("start", ["predict --clock horvath2013", "run --reference blood"])
def test_a_folder_of_results_does_not_hide_the_catalogues_name(cli, folder, start):
    wb.simulate_plate(8).to_df().to_csv("plate.csv")
    Path(name := start.split()[-1]).mkdir()
    Path(name, "run.json").write_text("{}")
    assert cli(f"{start} --target plate.csv --out {name} --force").status == 0
    assert len(predictions(name)) == 8


def test_a_table_that_is_not_there_is_named_as_such(cli, folder):
    assert "no such file" in cli(f"predict --clock c.csv --transform none {TARGET} --out o").err
