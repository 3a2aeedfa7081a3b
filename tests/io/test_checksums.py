import hashlib

import pytest

from wenda_bio.io import checksums


@pytest.mark.parametrize("size", [0, 63, 64, 1000])
def test_a_file_of_any_number_of_blocks(tmp_path, monkeypatch, size):
    monkeypatch.setattr(checksums, "_BLOCK_SIZE", 64)
    (path := tmp_path / "file").write_bytes(content := bytes(i % 251 for i in range(size)))
    checksums.begin(path)
    assert checksums.in_background(path).result() == hashlib.sha256(content).hexdigest()


def test_a_file_that_changed_since_its_checksum_began_is_read_again(tmp_path):
    (path := tmp_path / "file").write_bytes(b"before")
    checksums.begin(path)
    path.write_bytes(b"and afterwards")
    assert checksums.in_background(path).result() == hashlib.sha256(b"and afterwards").hexdigest()


def test_a_fault_reaches_the_reader(tmp_path):
    checksums.begin(tmp_path / "absent")
    with pytest.raises(FileNotFoundError):
        checksums.in_background(tmp_path, [tmp_path / "absent"]).result()
