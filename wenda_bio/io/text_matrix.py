"""Read a large matrix from separated text, block by block.

Arrow parses the blocks on several threads. A block that it refuses, for a stray line or an odd
spelling, goes through the tolerant parser, which reads it or names the cell at fault.
"""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from wenda_bio.io.cells import MISSING_NUMBER, clean
from wenda_bio.io.delimited import find_separator, split
from wenda_bio.io.files import PathLike, open_text
from wenda_bio.io.header import HEAD_ROWS, Row, find_header, fit_row
from wenda_bio.io.layout import Layout, assemble, find_layout, parse_values
from wenda_bio.io.matrix import Matrix, float_type

BLOCK_SIZE = 1 << 22
_MAX_THREADS = 4
_MAX_ARROW_COLUMNS = 10_000  # Arrow's cost for each column outweighs its speed beyond this
_GAPS = sorted({*MISSING_NUMBER, *map(str.upper, MISSING_NUMBER)})

#: The text columns and the numbers of some rows.
Block = tuple[list[Row], NDArray[np.float64]]


def read_text_matrix(path: PathLike) -> Matrix:
    """Read a CSV, TSV or other separated file."""
    with open_text(path) as stream:
        head = read_head(stream)
        separator = find_separator(head)
        matrix = parse_matrix(head, read_blocks(stream), separator)
    matrix.format = {"\t": "tsv", " ": "text"}.get(separator, "csv")
    return matrix


def read_head(stream: TextIO) -> list[str]:
    """Read enough lines to tell the table's layout."""
    return [*stream.readlines(1 << 17), *islice(stream, 3)]


def read_blocks(stream: TextIO) -> Iterator[str]:
    """Read the rest of the text in blocks of whole lines."""
    while block := stream.read(BLOCK_SIZE):
        yield block + stream.readline()


def parse_matrix(head: list[str], blocks: Iterable[str], separator: str) -> Matrix:
    """Parse a table, given its first lines and the blocks that follow them."""
    rows = [[clean(cell) for cell in row] for row in islice(split(head, separator), HEAD_ROWS)]
    position, names = find_header(rows)
    body = [fit_row(row, len(names), pad=True) for row in rows[position + 1 :] if any(row)]
    layout = find_layout(names, body)
    comma = any("," in row[j] for row in body for j in islice(layout.values, HEAD_ROWS))
    parser = _Parser(layout, separator, "," if comma else ".")
    lines = iter(head)
    deque(islice(split(lines, separator), position + 1), maxlen=0)  # skip past the header

    text: dict[int, Row] = {j: [] for j in layout.text}
    # A bytearray grows in place, so the matrix is never in memory twice.
    buffer, dtype = bytearray(), float_type(0)
    for labels, numbers in _in_threads(parser.parse, chain(["".join(lines)], blocks)):
        for column, cells in zip(text.values(), labels, strict=True):
            column += cells
        if dtype != (needed := float_type(len(text[layout.id]) * len(layout.values))):
            buffer, dtype = bytearray(np.frombuffer(buffer, dtype).astype(needed).data), needed
        buffer += np.ascontiguousarray(numbers, dtype).data
    return assemble(layout, text, np.frombuffer(buffer, dtype).reshape(-1, len(layout.numeric)))


def _in_threads(parse: Callable[[str], Block], blocks: Iterable[str]) -> Iterator[Block]:
    """Map in order, reading only a few blocks ahead."""
    threads = min(pa.cpu_count(), _MAX_THREADS)
    pending: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


@dataclass
class _Parser:
    layout: Layout
    separator: str
    decimal: str

    def parse(self, block: str) -> Block:
        if len(self.layout.names) <= _MAX_ARROW_COLUMNS:
            try:
                labels, numbers = self._with_arrow(block)
                if all(labels[0]):
                    return labels, numbers
            except pa.ArrowInvalid:
                pass
        return self._tolerantly(block)

    def _with_arrow(self, block: str) -> Block:
        layout, data = self.layout, block.encode()
        types = {str(j): pa.string() for j in layout.text}
        types |= {str(j): pa.float64() for j in layout.numeric}
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=[str(j) for j in range(len(layout.names))],
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=_GAPS,
                decimal_point=self.decimal,
            ),
        )
        n_text = len(layout.text)
        labels = [[clean(cell) for cell in column.to_pylist()] for column in table.columns[:n_text]]
        if not len(table):
            return labels, np.empty((0, len(layout.numeric)))
        [batch] = table.select(range(n_text, len(types))).combine_chunks().to_batches()
        return labels, batch.to_tensor(null_to_nan=True).to_numpy()

    def _tolerantly(self, block: str) -> Block:
        layout, numeric = self.layout, self.layout.numeric
        rows = list(split(chain(io.StringIO(block), ["\n"]), self.separator))
        if rows[-1]:
            raise csv.Error
        rows = [fit_row(row, len(layout.names)) for row in rows if any(map(clean, row))]
        labels = [[clean(row[j]) for row in rows] for j in layout.text]
        cells = [row[j] for row in rows for j in numeric]
        return labels, parse_values(cells, labels[0], [layout.names[j] for j in numeric])
