"""Tell a table's columns apart: ids, annotation, values and detection p-values."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wenda_bio.errors import examples
from wenda_bio.io.cells import as_text, is_id_name, is_row_numbers, parse_numbers, squash
from wenda_bio.io.files import ContentError
from wenda_bio.io.header import HEAD_ROWS, Row, columns_named, table_from_columns
from wenda_bio.io.matrix import Matrix, axis, float_type
from wenda_bio.probes import has_probe_ids, is_probe_id

logger = logging.getLogger(__name__)

CHROMOSOME = ("chromosome", "chr", "chrom", "seqnames", "cpgchrm", "chrhg38")
_ANNOTATION = {
    *CHROMOSOME,
    *("start", "end", "strand", "width", "pos", "position", "mapinfo", "cpgbeg", "cpgend", "index"),
    *("gene", "symbol", "genesymbol", "entrezid", "ucscrefgenename", "genomebuild", "comment"),
    *("comments", "note", "notes"),
}
_DETECTION = re.compile(r"(.*?)[ ._]*det(?:ection)?[ ._]*p(?:[ ._-]?val(?:ue)?s?)?[._\d]*", re.I)
_BETA = re.compile(r"(.+?)[ ._]+(?:avg[ ._]beta|beta(?:[ ._]?values?)?)", re.I)
_SIGNAL = re.compile(r".*(signal[ ._][ab]|methylated[ ._]signal|intensity)[._\d]*", re.I)
_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "grandtotal"}


@dataclass
class Layout:
    """The role of each column, by position."""

    names: Row
    id: int
    annotation: list[int]
    #: The id that each column of values stands for.
    values: dict[int, str]
    #: For each column of values, in order, the column of its p-values. Empty if there are none.
    detection: list[int] = field(default_factory=list)
    scale: str | None = None

    @property
    def text(self) -> list[int]:
        return [self.id, *self.annotation]

    @property
    def numeric(self) -> list[int]:
        return [*self.values, *self.detection]


def find_layout(names: Row, head: Sequence[Row]) -> Layout:
    """Work out the columns' roles from the header and the first rows."""
    if not head:
        raise ContentError("the table has a header but no rows. Export it again.")
    cells = np.array(head, dtype=object)
    probes = is_probe_id(names)
    if probes.sum() > max(1, len(names) / 2) or (probes.any() and not _probe_columns(cells[:, :9])):
        others = np.flatnonzero(~probes).tolist()
        id_column = _id_column(names, cells, others)
        others = [j for j in others if j != id_column and names[j]]
        return Layout(
            names, id_column, others, {j: names[j] for j in np.flatnonzero(probes).tolist()}
        )

    with_probes = _probe_columns(cells)
    id_column = with_probes[0] if with_probes else _id_column(names, cells, range(len(names)))
    numbers, words = parse_numbers(cells.ravel().tolist())
    numbers, words = numbers.reshape(cells.shape), words.reshape(cells.shape)
    if probes[id_column] or (_has_fractions(parse_numbers(names)[0]) and not _is_corner(names[0])):
        raise ContentError("the table has no header. Add a first row that names the columns.")
    is_text = words.sum(axis=0) > (~np.isnan(numbers)).sum(axis=0)
    if with_probes and _has_fractions(numbers):  # positions and addresses are not methylation
        whole = ~(np.abs(numbers - numbers.round()) > 0).any(axis=0)
        is_text |= whole & (numbers > 100).any(axis=0) & ~(numbers < 0).any(axis=0)

    annotation, data = [], []
    for j, name in enumerate(names):
        if j == id_column or _SIGNAL.fullmatch(name):
            continue
        if not name and _has_fractions(numbers[:, j]):
            raise ContentError(f"column {j + 1} has values but no name. Name it in the header.")
        counts_rows = j < id_column and is_row_numbers(cells[:, j])
        if is_text[j] or counts_rows or not name or squash(name) in _ANNOTATION:
            annotation.append(j)
        else:
            data.append(j)
    layout = _pair_detection(Layout(names, id_column, annotation, {}), data)
    if not layout.values:
        found = cells[:, 1:][words[:, 1:]]
        raise ContentError(
            "no column holds plain numbers such as beta values"
            + (f" (one cell reads '{found[-1][:40]}')" if len(found) else "")
            + ". Give a matrix with a row or a column for each sample."
        )
    if other := [names[j] for j in annotation if names[j] and squash(names[j]) not in _ANNOTATION]:
        logger.info("Took these columns as annotation, not as values: %s.", examples(other))
    return layout


def _is_corner(name: str) -> bool:
    return not name or is_id_name(name)


def _has_fractions(numbers: NDArray[np.float64]) -> bool:
    return bool((np.abs(numbers - numbers.round()) > 0).any())


def _probe_columns(cells: NDArray) -> list[int]:
    maybe = np.flatnonzero(is_probe_id(cells[0]) | is_probe_id(cells[len(cells) // 2]))
    return [int(j) for j in maybe if has_probe_ids(cells[:, j])]


def _id_column(names: Row, cells: NDArray, candidates: Sequence[int]) -> int:
    """Prefer row names, then a column that is named as ids, then the first that could be."""
    usable = [
        j
        for j in [*candidates[:HEAD_ROWS], *candidates[HEAD_ROWS:][-1:]]
        if any(cells[:, j])
        and (_is_corner(names[j]) or not _has_fractions(parse_numbers(cells[:, j].tolist())[0]))
    ]
    if not usable:
        raise ContentError("no column holds the rows' ids. Add them as the first column.")
    first = usable[0]
    if not names[first] and not is_row_numbers(cells[:, first]):
        return first
    named = [j for j in usable if is_id_name(names[j])]
    distinct = [
        j
        for j in usable
        if len(set(cells[:, j])) == len(cells) and parse_numbers(cells[:, j].tolist())[1].all()
    ]
    if named or distinct:
        return (named or distinct)[0]
    if first > 0 or columns_named([names[first]], "age"):
        raise ContentError("no column holds the rows' ids. Add them as the first column.")
    return first


def _pair_detection(layout: Layout, data: list[int]) -> Layout:
    """Split the data columns into values and the p-values that name or follow them."""
    names = layout.names
    p_values = {j: found[1] for j in data if (found := _DETECTION.fullmatch(names[j]))}
    layout.values = {j: names[j] for j in data if j not in p_values}
    betas = {j: found[1] for j in layout.values if (found := _BETA.fullmatch(names[j]))}
    if betas and (len(betas) == len(layout.values) or "avg" in names[min(betas)].lower()):
        layout.values, layout.scale = betas, "beta"
    if not layout.values and not layout.scale and len(p_values) == len(data):
        if not any(map(_SIGNAL.fullmatch, names)):  # a file of p-values alone
            layout.values = {j: sample or names[j] for j, sample in p_values.items()}
    elif p_values:
        by_name = {sample: j for j, sample in p_values.items()}
        for j, sample in layout.values.items():
            partner = by_name.get(sample, j + 1)
            if partner not in p_values or p_values[partner] in {*layout.values.values()} - {sample}:
                raise ContentError(
                    f"sample '{sample}' has no detection p-values, but others do. "
                    "Give them for every sample or for none."
                )
            layout.detection.append(partner)
    return layout


def parse_values(cells: Sequence[str], ids: Sequence[str], names: Row) -> NDArray[np.float64]:
    """Parse the cells of the rows `ids` and the columns `names`, which come row by row."""
    values, not_number = parse_numbers(cells)
    if not_number.any():
        first = int(not_number.argmax())
        row, column = divmod(first, len(names))
        raise ContentError(
            f"'{cells[first][:40]}' in row '{ids[row]}', column '{names[column]}', is not a plain "
            "number. Correct it, or write NA for a missing value."
        )
    return values.reshape(len(ids), len(names))


def assemble(layout: Layout, text: Mapping[int, Row], numbers: NDArray[np.floating]) -> Matrix:
    """Build the matrix from the table's text columns and its numeric ones."""
    ids = text[layout.id]
    rows = table_from_columns(
        [layout.names[j] for j in layout.annotation], [text[j] for j in layout.annotation]
    )
    site = [columns_named(rows, *names)[:1] for names in (CHROMOSOME, ["start"], ["end"])]
    if all(site) and (is_row_numbers(ids[:HEAD_ROWS]) or layout.names[layout.id] in site[0]):
        ids = ["_".join(parts) for parts in zip(*(rows[name] for [name] in site), strict=True)]
    rows = rows.set_axis(axis(ids).index) if len(rows.columns) else axis(ids)
    if len(ids) > 1 and squash(ids[-1]) in _SUMMARY_ROWS:
        logger.warning("Left out the table's last row, '%s', which is a summary.", ids[-1])
        rows, numbers = rows.iloc[:-1], numbers[:-1]
    width = len(layout.values)
    return Matrix(
        numbers[:, :width],
        rows,
        axis(layout.values.values()),
        scale=layout.scale,
        detection_p=numbers[:, width:] if layout.detection else None,
    )


def matrix_from_columns(names: Row, columns: Sequence[NDArray]) -> Matrix:
    """Build the matrix from a table whose columns are already in memory."""
    n_rows = len(columns[0]) if columns else 0
    n_head = min(n_rows, HEAD_ROWS, 3 + 50_000 // max(len(names), 1))
    layout = find_layout(names, [as_text(column[i] for column in columns) for i in range(n_head)])
    text = {j: as_text(columns[j]) for j in layout.text}
    shape = len(layout.numeric), n_rows
    numbers = np.empty(shape, dtype=float_type(n_rows * len(layout.values)))
    for out, j in zip(numbers, layout.numeric, strict=True):
        if columns[j].dtype.kind in "biuf":
            out[:] = columns[j]
        else:
            out[:] = parse_values(as_text(columns[j]), text[layout.id], [names[j]])[:, 0]
    return assemble(layout, text, numbers.T)


def matrix_from_table(table: pd.DataFrame) -> Matrix:
    """Build the matrix from a table of text."""
    return matrix_from_columns(list(table), list(table.to_numpy().T))
