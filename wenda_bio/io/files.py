"""Open input files, tell their format, and turn every failure into one plain message."""

import csv
import errno
import io
import math
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import charset_normalizer
from xopen import xopen

from wenda_bio.base.errors import InputError, UserError
from wenda_bio.io import limits
from wenda_bio.io.formats import FORMATS, Format

PathLike = str | os.PathLike[str]

STORES = ("h5ad", "zarr")
"""The formats in which AnnData is saved."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class ContentError(UserError):
    """What is wrong with the file that is being read. `reading` adds the file's name."""


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Report whatever goes wrong inside the block as an `InputError` about `path`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # each parser has exceptions of its own for a damaged file
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise  # from a temporary file, and no fault of this one
        raise InputError(f"{path}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    match error:
        case ContentError():
            return error.message.cause
        case FileNotFoundError() | NotADirectoryError():
            return "there is no such file. Check the path."
        case IsADirectoryError():
            return "this is a folder. Name a file inside it."
        case PermissionError():
            return "you have no permission to read this file."
        case UnicodeError():
            return "the text is in an unknown or mixed encoding. Save it as UTF-8."
        case csv.Error():
            return "a quotation mark is opened and never closed. Remove it, or close it."
    return "the file is damaged, cut short or not what its name says. Copy or export it again."


def detect_format(path: PathLike) -> str:
    """Name a file's format from its first bytes, after any decompression."""
    if Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()):
        raise ContentError("this is a pipe or a device. Save the data to a file first.")
    if marked := [name for name, entry in FORMATS.items() if _is_marked(path, entry)]:
        return marked[0]
    with xopen(path, "rb", threads=0) as stream:
        start = stream.read(4096)
    if not start.strip():
        raise ContentError("the file is empty. Export it again.")
    if re.match(rb"IDAT[\0-\x09]\0", start):
        raise ContentError(
            "this is a raw IDAT file. Make beta values from it first, with RnBeads or minfi."
        )
    signed = (f.name for f in FORMATS.values() if f.signature and re.match(f.signature, start))
    return next(signed, "text")


def matrix_format(path: PathLike) -> Format:
    """Tell a matrix's format. Unlike `detect_format`, tell kinds of text and of folder apart."""
    name = "text" if Path(path).is_dir() and not is_zarr(path) else detect_format(path)
    for entry in FORMATS.values() if name == "text" else ():
        if not (entry.signature or entry.markers) and entry.load().recognises(path):
            return entry
    return FORMATS[detect_format(path)]


def _is_marked(path: PathLike, entry: Format) -> bool:
    return any(Path(path, name).is_file() for name in entry.markers)


def is_zarr(path: PathLike) -> bool:
    return _is_marked(path, FORMATS["zarr"])


def open_text(path: PathLike, *, long_lines: bool = False) -> TextIO:
    """Open a text file, compressed or not, with universal line ends and a limit to their length."""
    with xopen(path, "rb", threads=0) as stream:
        start = stream.read(1 << 20)
        rest_of_line = stream.readline(1 << 20)
        start += rest_of_line[: len(rest_of_line) // 4 * 4]  # whole UTF-16 and -32 units
    # Tables are not prose. Judged as prose, valid UTF-8 with an odd sign loses to Windows-1252.
    text = charset_normalizer.from_bytes(
        start,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise ContentError(
            "this is not a format that wenda-bio reads. "
            "Give UTF-8 text, or an xlsx, Parquet, h5ad, rds or RData file."
        )
    stream = xopen(path, "rb", threads=0)
    encoding = "utf_8_sig" if text.encoding == "utf_8" else text.encoding
    return io.TextIOWrapper(stream if long_lines else cast(BinaryIO, _ShortLines(stream)), encoding)


def check_limit(number: int, limit: int, what: str) -> None:
    if number > limit:
        raise ContentError(
            f"this has more than {limit:,} {what}, which is the limit. "
            "Check that it is the right file, or split it."
        )


class _ShortLines(io.BufferedIOBase):
    """What a TextIOWrapper reads from. It fails as soon as a line is too long."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._line_bytes = stream, 0

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        # TextIOWrapper asks for 8 kB at a time, and takes more.
        data = self._stream.read(max(size, 1 << 16))
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1
        self._line_bytes = len(data) - end + (0 if end else self._line_bytes)
        check_limit(self._line_bytes, limits.MAX_LINE_BYTES, "bytes in one line")
        return data

    def read(self, size: int | None = -1) -> bytes:
        """TextIOWrapper calls this only for all that is left."""
        return b"".join(iter(self.read1, b""))

    def close(self) -> None:
        self._stream.close()
        super().close()
