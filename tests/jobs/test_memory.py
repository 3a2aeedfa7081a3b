import pytest

import wenda_bio as wb
from wenda_bio.jobs.memory import Job, parse_budget

BIOBANK = (100_000, 1000, 935_000)


def test_a_job_that_cannot_fit_is_refused_with_its_estimate(source, target, monkeypatch):
    with pytest.raises(wb.InputError, match=r"needs an estimated \d+ MB .* `memory` is 100 MB"):
        wb.adapt(source, target, memory="100MB")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    with pytest.raises(wb.InputError, match="and the SLURM job has 100 MB"):
        wb.adapt(source, target)


def test_a_biobank_fits_a_node_unless_its_spectrum_must_be_exact():
    assert Job(40_000, 1001, 40_000, n_domains=10, threads=2).plan("8GB") == (True, 2)
    assert Job(*BIOBANK, threads=16).plan("32GB") == (True, 16)
    assert Job(*BIOBANK, threads=16, method="wenda-cv", rank=512).plan("32GB").on_disk
    for method in ("wenda-cv", None):
        with pytest.raises(wb.InputError, match=r"100,000 x 100,000.* truncate it with rank=512"):
            Job(*BIOBANK, method=method).plan("64GB")


def test_a_tight_budget_takes_the_disk_and_then_threads():
    job = Job(1866, 1001, 12_980, threads=32)
    assert job.plan("100GB") == (False, 32)
    assert job.plan(job.peak(on_disk=True)) == (True, 32)
    assert 1 <= job.plan("2GB").threads < 32


def test_a_small_job_takes_one_thread_unless_it_is_given_more(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert Job(656, 96, 353).plan("32GB").threads == 1
    assert Job(656, 96, 353, threads=4).plan("32GB").threads == 4
    assert Job(656, 96, 353, impute="neighbours").plan("32GB").threads == 8
    assert Job(656, 96, 353, engine="reference").plan("32GB").threads == 8
    assert Job(1866, 1001, 12_980).plan("32GB").threads == 8


@pytest.mark.parametrize(
    "text", ["4GB", "4 gb", "4G", "4000M", "4", 4, 4e9, "4e9", "4000000000", ".004TB", "3906250KiB"]
)
def test_sizes_as_people_write_them(text):
    assert parse_budget(text) == pytest.approx(4e9)


@pytest.mark.parametrize("text", ["lots", "-1", "", "4,5GB", "4 iB", "nan"])
def test_other_sizes_are_refused(text):
    with pytest.raises(wb.InputError, match="`memory` must be a size"):
        parse_budget(text)
