"""Read and write AnnData's h5ad files."""

import warnings
from collections.abc import Mapping
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from numpy.typing import NDArray

from wenda_bio.io.cells import as_text
from wenda_bio.io.files import ContentError, PathLike
from wenda_bio.io.header import table_from_columns
from wenda_bio.io.matrix import (
    SAMPLES_BY_FEATURES,
    Matrix,
    axis,
    choose_assay,
    detection_assay,
    scale_of,
)


def read_h5ad(path: PathLike, assay: str | None) -> Matrix:
    """Read X, or the layer `assay`. Other layers stay on disk."""
    with h5py.File(path, "r") as file:
        obs, var = _read_axis(file, "obs"), _read_axis(file, "var")
        arrays = dict(file.get("layers", {}))
        if "X" in file and file["X"].attrs.get("encoding-type") != "null":
            arrays["X"] = file["X"]
        if not arrays:
            raise ContentError("the file has neither X nor a layer. Save it with its values.")
        name = "X" if assay is None and "X" in arrays else choose_assay(list(arrays), assay)
        p_name = detection_assay(key for key in arrays if key != name)
        return Matrix(
            _dense(arrays[name]),
            obs,
            var,
            orientation=SAMPLES_BY_FEATURES,
            scale=scale_of(name),
            detection_p=_dense(arrays[p_name]) if p_name else None,
        )


def read_h5ad_samples(path: PathLike) -> pd.DataFrame:
    """Read obs as a table of text, with the sample ids first."""
    with h5py.File(path, "r") as file:
        obs = _read_axis(file, "obs")
    return table_from_columns(["", *obs], [list(obs.index), *(as_text(obs[name]) for name in obs)])


def _read_axis(file: h5py.File, name: str) -> pd.DataFrame:
    table = read_elem(file[name]) if name in file else None
    if not isinstance(table, pd.DataFrame):
        raise ContentError("this HDF5 file is not h5ad, or is very old. Save it with anndata.")
    return table.set_axis(axis(as_text(table.index)).index)


def _dense(element: Any) -> NDArray[np.floating]:
    values = read_elem(element)
    values = values.toarray() if hasattr(values, "toarray") else values
    return values if values.dtype.kind == "f" else values.astype(float)


def write_h5ad(data: AnnData, path: PathLike) -> None:
    """Write h5ad with plain strings, which every reader can load. `data` is left as it is."""
    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", False):
        slots = ("uns", "obsm", "varm", "obsp", "varp", "layers")
        plain = AnnData(
            data.X,
            _plain(data.obs),
            _plain(data.var),
            **{slot: _plain(getattr(data, slot)) for slot in slots},
        )
        anndata.io.write_h5ad(path, plain, convert_strings_to_categoricals=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_key(key): _plain(item) for key, item in value.items() if key is not None}
    if isinstance(value, pd.DataFrame):
        index = value.index
        if index.dtype.kind not in "iuf":
            index = pd.Index(index.map(str), dtype=object)
        name = None if value.index.name in value.columns else value.index.name
        columns = {_key(key): _plain_column(column) for key, column in value.items()}
        return pd.DataFrame(columns, index=index.rename(name))
    if isinstance(value, list | tuple | pd.Index | pd.Series):
        array = np.asarray(value)
        return array if array.dtype.kind in "biuf" else _strings(array)
    return value


def _key(name: object) -> str:
    """HDF5 takes a slash for a path, so ``BMI (kg/m2)`` gets one that only looks the same."""
    return str(name).replace("/", "\N{DIVISION SLASH}")


def _strings(values: NDArray) -> NDArray:
    text = ["" if pd.isna(value) else str(value) for value in values.ravel()]
    return np.array(text, dtype=object).reshape(values.shape)


def _plain_column(column: pd.Series) -> Any:
    """Text with gaps becomes categorical, as plain strings cannot be missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        if levels.dtype.kind not in "biuf":
            levels = pd.Index(levels.map(str), dtype=object)
        return pd.Categorical.from_codes(column.cat.codes, levels, column.cat.ordered)
    column = column.infer_objects()
    if column.dtype.kind in "biu":
        return column.array
    if column.dtype.kind == "f":
        return column.to_numpy(dtype=getattr(column.dtype, "type", float), na_value=np.nan)
    text, missing = _strings(column.to_numpy(object)), column.isna().to_numpy()
    if not missing.any():
        return text
    text[missing] = None
    codes, levels = pd.factorize(text)
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
