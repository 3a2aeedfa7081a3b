"""One input matrix, with its probes named consistently and its values on a known scale."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import issparse

from wenda_bio.core.arrays import Floats, feature_blocks
from wenda_bio.errors import InputError, count, examples
from wenda_bio.io.matrix import float_type
from wenda_bio.methylation.probes import canonical_ids, exclusions
from wenda_bio.methylation.scale import LIMITS, SCALE_NAMES, possible_scales, to_betas
from wenda_bio.probes import has_probe_ids
from wenda_bio.workflow.notes import Notes


class Study:
    """Checks a matrix, and serves the values of any of its features as betas.

    Attributes
    ----------
    feature
        Each column's feature. Replicate probes share one.
    excluded
        For each column, why it is not used, or "".
    features
        The usable features, sorted.
    scale
        The file's scale, or ``"none"`` if its values are used as they are.
    """

    def __init__(
        self,
        data: AnnData,
        role: str,
        notes: Notes,
        *,
        scale: str | None,
        manifest: pd.Series | None,
        detection_threshold: float,
        keep_all: bool = False,
    ) -> None:
        if not isinstance(data, AnnData):
            raise InputError(f"The {role} must be an AnnData, as wenda_bio.read returns.")
        self.data = data = data.to_memory() if data.isbacked else data
        self.name, self.sheet = describe(data, role, "file"), describe(data, role, "sheet")
        self.detection_threshold = detection_threshold
        self._check_shape()
        self._X = np.asarray(data.X.toarray() if issparse(data.X) else data.X)
        self._p_values = data.layers.get("detection_p")
        self.n_failed = 0

        self.is_methylation = has_probe_ids(data.var_names)
        self.feature = np.array(data.var_names, dtype=object)
        self.excluded = np.full(data.n_vars, "", dtype=object)
        self.scale = "none"
        if self.is_methylation:
            self.feature = canonical_ids(data.var_names)
            if not keep_all:  # a published clock may well use a probe that we would not
                self.excluded = exclusions(self.feature, *self._chromosomes(manifest))
            self.scale = self._settle_scale(scale)
            if self.scale in ("percent", "m"):
                notes.add(f"{self.name} holds {SCALE_NAMES[self.scale]}, now turned into betas.")
        self.features = (
            pd.Index(self.feature[self.excluded == ""], dtype=object).unique().sort_values()
        )

    def values(self, features: pd.Index) -> Floats:
        """Return samples x ``features``: NaN where missing or failed, replicates averaged."""
        n = self.data.n_obs
        wanted = np.where(self.excluded == "", features.get_indexer(self.feature), -1)
        columns = np.flatnonzero(wanted >= 0)
        columns = columns[np.argsort(wanted[columns], kind="stable")]
        wanted = wanted[columns]
        out = np.full((n, len(features)), np.nan, float_type(n * len(features)))
        for block in feature_blocks(len(features), n):
            part = slice(*wanted.searchsorted([block.start, block.stop]))
            values = self._clean(columns[part])
            present, starts = np.unique(wanted[part], return_index=True)
            if len(present) < values.shape[1]:
                seen = np.add.reduceat(~np.isnan(values), starts, axis=1, dtype=int)
                values = np.add.reduceat(np.nan_to_num(values), starts, axis=1)
                values /= np.where(seen, seen, np.nan)
            out[:, block if len(present) == block.stop - block.start else present] = values
        return out

    def _clean(self, columns: np.ndarray) -> Floats:
        values = (
            self._X.take(columns, axis=1) if self._X.flags.c_contiguous else self._X[:, columns]
        )
        values = values.astype(np.float64, copy=False)
        if self._p_values is not None:
            p_values = self._p_values[:, columns]
            failed = (
                p_values.toarray() if issparse(p_values) else p_values
            ) > self.detection_threshold
            self.n_failed += int((failed & ~np.isnan(values)).sum())
            values[failed] = np.nan
        low, high = LIMITS.get(self.scale, (-1e30, 1e30))
        wrong = (values < low) | (values > high)
        if self.scale == "m":
            wrong &= np.isfinite(values)
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(
                f"{self.name} holds {SCALE_NAMES.get(self.scale, 'ordinary numbers')}, but sample "
                f"'{self.data.obs_names[row]}' has {values[row, column]:g} at "
                f"'{self.data.var_names[columns[column]]}'. Correct it, or write NA for a gap."
            )
        return to_betas(values, self.scale)

    def _check_shape(self) -> None:
        data = self.data
        if data.X is None or not (data.n_obs and data.n_vars) or data.X.dtype.kind not in "biuf":
            raise InputError(f"{self.name} has no numeric values in X.")
        if has_probe_ids(data.obs_names[:1000]) and not has_probe_ids(data.var_names[:1000]):
            raise InputError(f"{self.name} has probes where the samples belong. Transpose it.")
        for ids, noun in ((data.obs_names, "sample"), (data.var_names, "feature")):
            if not ids.is_unique:
                raise InputError(
                    f"{self.name} has duplicate {noun} ids: "
                    f"{examples(ids[ids.duplicated()].unique())}. Keep one of each, or rename them."
                )

    def _chromosomes(self, manifest: pd.Series | None) -> list[pd.Series]:
        var = self.data.var
        found = [
            var[name] for name in var if str(name).lower() in ("chromosome", "chr", "seqnames")
        ]
        if manifest is not None:
            known = manifest.set_axis(canonical_ids(manifest.index))
            found.append(known[~known.index.duplicated()].reindex(self.feature))
            if found[-1].isna().all():
                raise InputError(f"The manifest lists none of the probes of {self.name}.")
        return found

    def _settle_scale(self, stated: str | None) -> str:
        if stated == "none":
            return stated
        possible = possible_scales(self._X)
        declared = self.data.uns.get("input", {}).get("scale")
        if len(possible) != 1:
            stated = stated or (declared if isinstance(declared, str) else None)
            if stated in possible or (stated == "m" and not possible):
                possible = [stated]
        if len(possible) > 1:
            raise InputError(
                f"The values of {self.name} could be percentages or M-values. "
                "Say which with --scale percent or --scale m."
            )
        if not possible:
            known = self._X[np.isfinite(self._X)]
            found = (
                f"they run from {known.min():g} to {known.max():g}" if known.size else "all are NA"
            )
            raise InputError(
                f"The values of {self.name} are not betas, percentages or M-values: {found}. "
                "Give betas, with NA for gaps, or use --scale none if both sides are on one scale."
            )
        self._check_samples_agree(possible[0])
        return possible[0]

    def _check_samples_agree(self, scale: str) -> None:
        """Betas among percentages or M-values break no limit, so they need their own check."""
        if scale == "beta" or self.data.n_vars < 20:
            return
        low, high = np.fmin.reduce(self._X, axis=1), np.fmax.reduce(self._X, axis=1)
        odd = (low >= 0) & (high <= 1) & (high > low)
        if odd.any():
            raise InputError(
                f"{self.name} mixes scales: it holds {SCALE_NAMES[scale]}, but betas for "
                f"{count(odd.sum(), 'sample')} ({examples(self.data.obs_names[odd])}). "
                "Give each study as a matrix of its own."
            )


def describe(data: AnnData, role: str, part: str) -> str:
    """Name a matrix (``part="file"``) or its sheet for a message."""
    record = data.uns.get("input", {})
    names = np.atleast_1d(record.get(part, record.get("file", [])))
    return " + ".join(map(str, names)) if len(names) else f"the {role}"
