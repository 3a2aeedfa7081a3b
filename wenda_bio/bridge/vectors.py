"""R's four kinds of vector as raw buffers.

Numbers are in the machine's byte order, with R's own codes for NA. Strings are UTF-8, each ended by
a zero byte, and NA is the byte 0xFF, which no UTF-8 holds. Values are in R's order, column by
column, and are cut into blocks because R reads and writes at most 2 GB at once.
"""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

Node = dict[str, Any]

_BLOCK = 2**22
_NA_INTEGER = np.iinfo(np.int32).min
_NA_TEXT = b"\xff".decode(errors="surrogateescape")
_R_TYPES = {
    "boolean": "logical",
    "integer": "integer",
    "floating": "double",
    "mixed-integer-float": "double",
}


def encode_array(values: Any) -> Node:
    """Encode a scalar, array or column. What is neither a number nor a truth value becomes text."""
    if isinstance(values, pd.Series | pd.Index) and not isinstance(values.dtype, np.dtype):
        kind = {"b": "logical", "i": "integer", "u": "integer", "f": "double"}
        r_type, values = kind.get(values.dtype.kind, "character"), values.to_numpy(object)
    else:
        values = np.asarray(values, dtype=object if isinstance(values, str) else None)
        r_type = _R_TYPES.get(infer_dtype(values.ravel("K")), "character")
    flat = values.ravel("F")
    if r_type == "integer" and np.abs(flat[~pd.isna(flat)].astype(float)).max(initial=0) >= 2**31:
        r_type = "double"
    starts = range(0, max(len(flat), 1), _BLOCK)
    return {
        "type": r_type,
        "shape": bytearray(np.array(values.shape, np.int32).data),
        "blocks": [_to_bytes(flat[start : start + _BLOCK], r_type) for start in starts],
    }


def _to_bytes(values: np.ndarray, r_type: str) -> bytearray:
    missing = pd.isna(values)
    if r_type == "character":
        cells = (_NA_TEXT if gap else cell for cell, gap in zip(values, missing, strict=True))
        return bytearray("".join(f"{cell}\0" for cell in cells), "utf-8", "surrogateescape")
    numbers = np.full(len(values), np.nan if r_type == "double" else np.int32(_NA_INTEGER))
    numbers[~missing] = values[~missing]
    return bytearray(numbers.data)


def decode_array(node: Node) -> np.ma.MaskedArray:
    """Decode a vector, with its NA masked unless they are NaN. The node loses its blocks."""
    blocks = node.pop("blocks")
    data = blocks[0] if len(blocks) == 1 else bytearray().join(blocks)
    missing: Any = np.ma.nomask
    if node["type"] == "character":
        values = np.array(data.decode(errors="surrogateescape").split("\0")[:-1], dtype=object)
        missing = np.array([cell == _NA_TEXT for cell in values], dtype=bool)
    elif node["type"] == "double":
        values = np.frombuffer(data)
        values[np.isnan(values)] = np.nan  # R's NA is a signalling NaN, which makes numpy warn
    else:
        codes = np.frombuffer(data, np.int32)
        values = codes.astype(bool if node["type"] == "logical" else np.int64)
        missing = codes == _NA_INTEGER
    shape = tuple(np.frombuffer(node["shape"], np.int32))
    return np.ma.MaskedArray(values, missing).reshape(shape, order="F")


def as_column(values: np.ma.MaskedArray) -> Any:
    """Return a table's column, of a nullable type if it needs one."""
    if not np.ma.is_masked(values) or values.dtype == object:
        return as_array(values)
    nullable = pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray
    return nullable(values.data, values.mask)


def as_array(values: np.ma.MaskedArray) -> np.ndarray:
    """Return a plain array, with NaN or None for NA."""
    if not np.ma.is_masked(values):
        return values.data
    gap: Any = None if values.dtype == object else np.nan
    return np.where(values.mask, gap, values.data)
