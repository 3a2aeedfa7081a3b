import pytest

from wenda_bio.bridge.r_install import rpy2_requirement
from wenda_bio.cli.doctor import doctor


@pytest.mark.parametrize(("r", "rpy2"), [("4.2.2", "rpy2==3.5.17"), ("4.10.0", "rpy2")])
def test_an_older_r_needs_an_older_rpy2(r, rpy2):
    assert rpy2_requirement(r) == rpy2


def test_doctor_reports_the_installed_r(run_r, tmp_path, capsys):
    version = run_r("cat(format(getRversion()))", tmp_path)
    doctor()
    assert ["R", version] in [line.split() for line in capsys.readouterr().out.splitlines()]


def test_doctor_names_the_rpy2_for_this_r(monkeypatch, capsys):
    monkeypatch.setattr("wenda_bio.cli.doctor.r_versions", lambda *_: {"base": "4.2.2"})
    monkeypatch.setattr("wenda_bio.cli.doctor._rpy2_starts", lambda: False)
    doctor()
    assert 'For R 4.2.2, run: pip install "rpy2==3.5.17"' in capsys.readouterr().out


def test_doctor_without_r(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("R_HOME", str(tmp_path))
    doctor()
    assert "missing. Only wendaBio" in capsys.readouterr().out
