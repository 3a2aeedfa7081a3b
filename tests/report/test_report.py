import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import wenda_bio as wb

HOSTILE = ["<script>document.title='run'</script>", "=1+1", "試料 $x^$ & <b>"]


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if not driver and not os.environ.get("CI"):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
    ):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_the_report_shows_everything_offline_and_text_stays_text(browser, source, target, tmp_path):
    target.obs_names = [*HOSTILE, *target.obs_names[3:]]
    target.obs["tissue"] = target.obs["tissue"].replace({"brain": HOSTILE[2]})
    target.X[0] = np.nan
    result = wb.adapt(source, target)
    wb.write_report(result, tmp_path / "report.html")
    browser.set_window_size(500, 800)
    browser.get((tmp_path / "report.html").as_uri())

    assert browser.find_element(By.TAG_NAME, "h2").text == "Findings"
    assert not browser.find_elements(
        By.CSS_SELECTOR, "script, b, link, a, [src]:not([src^='data:'])"
    )
    assert not browser.get_log("browser")
    assert [
        image.get_property("naturalWidth") > 0
        for image in browser.find_elements(By.TAG_NAME, "img")
    ] == [True] * 4
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    rows = [
        [cell.text for cell in row.find_elements(By.TAG_NAME, "td")]
        for row in browser.find_elements(By.CSS_SELECTOR, "#samples tbody tr")[:3]
    ]
    assert [row[0] for row in rows] == HOSTILE
    assert [row[2] for row in rows] == ["", *(f"{age:.1f}" for age in result.obs["predicted"][1:3])]


@pytest.mark.parametrize(
    ("rows", "columns", "method"),
    [
        (slice(1), ["age"], "auto"),
        (slice(None), [], "en"),
        (slice(2), ["age", "tissue"], "wenda-mar"),
    ],
)
def test_reports_of_unusual_results(source, target, tmp_path, rows, columns, method):
    target = target[rows].copy()
    target.obs = target.obs[columns]
    wb.write_report(wb.adapt(source, target, method=method), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"(method {method})" in page
    assert (">Known<" in page) == ("age" in columns)
    assert " nan" not in page


def test_the_plot_draws_each_prediction_at_its_known_age(source, target):
    result = wb.adapt(source, target)
    for ax, (name, rows) in zip(
        wb.plot_predictions(result).axes, result.obs.groupby("domain"), strict=True
    ):
        points = np.vstack([layer.get_offsets() for layer in ax.collections[1:]])
        assert ax.get_title().startswith(name)
        assert sorted(map(tuple, points)) == sorted(
            zip(rows["observed"], rows["predicted"], strict=True)
        )
