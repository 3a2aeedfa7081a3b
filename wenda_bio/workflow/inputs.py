"""Read what a job is given as files, and no more of a target than the job needs."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
from anndata import AnnData

from wenda_bio import catalogue
from wenda_bio.base.errors import InputError
from wenda_bio.base.messages import option
from wenda_bio.base.options import Options
from wenda_bio.io.checksums import sha256
from wenda_bio.io.files import PathLike, matrix_format, reading
from wenda_bio.io.read import read_studies
from wenda_bio.io.saved.reference import is_reference, is_shareable, read_reference
from wenda_bio.io.tables.manifest import as_manifest
from wenda_bio.io.tables.tissues import read_similarity, read_tissue_map
from wenda_bio.methylation.ids import has_site_ids


@dataclass(frozen=True)
class Files:
    """A matrix that is still on disk, with its sheet. The fields are the options of :func:`read`.

    A job that is given one reads only what it needs of it: for :func:`predict`, a few thousand
    probes of a whole array.

    Examples
    --------
    >>> wb.simulate_cohorts(20, 4, 30)[1].to_df().to_csv("betas.csv")
    >>> clock = wb.Clock(tuple(wb.read("betas.csv").var_names[:2]), (40.0, 40.0), 5.0, "none")
    >>> len(wb.predict(clock, wb.Files("betas.csv")))
    4
    """

    path: PathLike | Sequence[PathLike]
    samples: Any = None
    detection_p: Any = None
    orientation: str | None = None
    assay: str | None = None
    id_column: str | None = None
    worksheet: str | None = None
    backed: bool | PathLike = True

    def paths(self) -> list[Path]:
        return _paths(self.path)

    def all_paths(self) -> list[Path]:
        return _paths([self.path, self.samples, self.detection_p])

    def is_sequencing(self) -> bool:
        with reading(first := self.paths()[0]):
            return matrix_format(first).name == "sequencing"


Data: TypeAlias = AnnData | Files | PathLike
Source: TypeAlias = Data | Sequence[Data]


class Inputs(NamedTuple):
    """What a run has read. It has studies, a reference or neither."""

    sources: list[AnnData]
    reference: AnnData | None
    target: AnnData
    compared: dict[str, Any] | None
    options: Options

    def with_samples(self) -> list[AnnData]:
        """The studies, or a reference that keeps its samples."""
        is_full = self.reference is not None and not is_shareable(self.reference)
        return [self.reference] if is_full else self.sources


def with_tables(options: Options) -> Options:
    """Read the tables that options name as files, and keep their checksums for the record."""
    readers: dict[str, Callable[[Any], Any]] = {
        "similarity": read_similarity,
        "tissue_map": read_tissue_map,
    }
    read = {name: readers[name](path) for name in readers if _paths(path := getattr(options, name))}
    if options.manifest is not None:
        read["manifest"] = as_manifest(options.manifest)
    paths = _paths([options.similarity, options.tissue_map, options.manifest])
    return replace(with_checksums(options, paths), **read)


def with_checksums(options: Options, paths: Iterable[Path]) -> Options:
    return replace(options, checksums={**options.checksums, **{p.name: sha256(p) for p in paths}})


def load(data: Any, role: str, options: Options, features: Any = None) -> list[AnnData]:
    """Return the studies of one side. Of files, read only ``features`` if they are given."""
    if isinstance(data, list | tuple):
        return [study for each in data for study in load(each, role, options, features)]
    if isinstance(data, AnnData):
        return [data]
    if not isinstance(files := as_files(data), Files):
        raise InputError(f"The {role} must be an AnnData, as wenda_bio.read returns, or a file.")
    return read_studies(
        **vars(files), features=features, manifest=options.manifest, min_depth=options.min_depth
    )


def load_one(
    data: Any, role: str, options: Options, features: Any = None, whole: bool = False
) -> AnnData:
    """With ``whole``, only sequencing files are cut down to ``features``."""
    features = features if _is_sequencing(data) or not whole else None
    if len(studies := load(data, role, options, features)) != 1:
        raise InputError(f"Give one matrix as the {role}. wenda_bio.read joins several.")
    return studies[0]


def load_sides(
    source: Any, target: Any, options: Options, needed: Callable[[], pd.Index]
) -> tuple[list[AnnData], AnnData]:
    """Read both sides. Of whole genomes, keep the other side's sites and the ``needed`` probes."""
    if not _is_sequencing(target):
        data = load_one(target, "target", options)
        return load(
            source, "source", options, data.var_names if _is_sequencing(source) else None
        ), data
    sources = load(source, "source", options)
    wanted = sources[0].var_names
    wanted = wanted if has_site_ids(wanted) else wanted.append(needed())
    return sources, load_one(target, "target", options, wanted)


def load_reference(reference: Any, options: Options) -> tuple[AnnData, Options]:
    """Open a reference that is given as a built-in one's name, as a file or as it is."""
    if is_reference(reference):
        return reference, options
    if not (paths := _paths(reference)):
        raise InputError(f"{option('reference')} must be a reference, its file or its name.")
    if not paths[0].is_file() and (entry := catalogue.find(str(reference))):
        if entry.kind != "reference":
            raise InputError(
                f"'{entry.name}' is a published clock, which cannot be refitted. "
                f"Give it as {option('compare', entry.name)}."
            )
        return read_reference(entry.path), options
    return read_reference(paths[0], backed=True), with_checksums(options, paths)


def as_files(data: Any) -> Any:
    return Files(data) if isinstance(data, str | os.PathLike) else data


def _is_sequencing(data: Any) -> bool:
    return isinstance(files := as_files(data), Files) and files.is_sequencing()


def _paths(values: Any) -> list[Path]:
    """Find the paths among values, or nested lists of them."""
    if isinstance(values, str | os.PathLike):
        return [Path(values).expanduser()]
    listed = values if isinstance(values, list | tuple) else []
    return [path for each in listed for path in _paths(each)]
