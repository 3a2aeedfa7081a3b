"""Bring a prepared source and a target onto the same probes, with no gaps."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from wenda_bio.base.arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    Standardised,
    per_feature,
    take_features,
)
from wenda_bio.base.errors import InputError, count, examples
from wenda_bio.base.messages import option
from wenda_bio.base.notes import Notes
from wenda_bio.core.confidence import FULL_TRUST
from wenda_bio.jobs.workspace import Workspace
from wenda_bio.methylation.ids import has_probe_ids, has_site_ids
from wenda_bio.workflow.prepare.gaps import failed_samples, gap_counts, mostly_missing, without_gaps
from wenda_bio.workflow.prepare.source import Prepared
from wenda_bio.workflow.prepare.study import Study
from wenda_bio.workflow.prepare.target import Target

MIN_SHARED = 20


@dataclass(frozen=True)
class Shared:
    """The target at those of a source's features that it can be adapted on."""

    features: pd.Index
    raw_target: Matrix
    """With its gaps."""
    failed: Bools
    """The target samples that are mostly missing."""
    dropped: pd.Series
    """For each feature of the source that is not used, why."""
    target_gaps: Ints
    """Each feature's gaps, in the samples that have not failed."""
    n_failed_detection: int


@dataclass(frozen=True)
class Aligned(Shared):
    """Both sides on ``features``, with their gaps and without."""

    means: Floats
    source: Standardised
    raw_source: Matrix
    target: Matrix
    source_gaps: Ints

    @classmethod
    def of(cls, source: Prepared, shared: Shared) -> Self:
        raw = take_features(source.values, source.reference.var_names.isin(shared.features))
        means, (complete, target) = without_gaps(source.record["impute"], raw, shared.raw_target)
        [gaps] = gap_counts(raw, [np.ones(len(raw), bool)])
        ours: dict[str, Any] = {
            "raw_source": raw,
            "source": Standardised(complete if gaps.any() else raw),
        }
        ours |= {"means": means, "target": target, "source_gaps": gaps}
        return cls(**vars(shared) | ours)

    def screened(self, kept: Bools) -> Self:
        """Drop the features that a pre-screen did not keep."""
        dropped = pd.Series("screened out", self.features[~kept], dtype=object)
        scaling = self.source.mean[kept], self.source.sd[kept]
        vectors = ("features", "means", "source_gaps", "target_gaps")
        matrices = ("raw_source", "target", "raw_target")
        cut: dict[str, Any] = {name: getattr(self, name)[kept] for name in vectors}
        cut |= {name: take_features(getattr(self, name), kept) for name in matrices}
        return replace(
            self,
            source=Standardised(take_features(self.source.X, kept), scaling),
            dropped=pd.concat([self.dropped, dropped]),
            **cut,
        )


def align(source: Prepared, target: Target, notes: Notes, space: Workspace) -> Aligned:
    record, study = source.record, target.study
    shared = share(source.reference.var_names, record["name"], target, notes, space)
    aligned = Aligned.of(source, shared)
    if {study.scale, *record["input_scales"]} != {"beta"} and study.is_methylation:
        _check_same_scale(aligned, record["name"], study)
    if gaps := int(aligned.source_gaps.sum()):
        rule = "its means" if record["impute"] == "mean" else "the nearest probes"
        part = gaps / np.prod(aligned.source.shape)
        notes.add(f"Filled {count(gaps, 'gap')} in the source ({part:.1%}) from {rule}.")
    return aligned


def share(known: pd.Index, name: str, target: Target, notes: Notes, space: Workspace) -> Shared:
    """Read the target at the ``known`` features of the source ``name``, and drop the unusable."""
    study, rows = target.study, np.concatenate(list(target.domains.values()))
    reasons = pd.Series("absent from target", index=known, dtype=object)
    reasons[known.isin(study.features)] = ""
    excluded = pd.Series(study.excluded, study.feature, dtype=object)[study.excluded != ""]
    reasons.update(excluded[~excluded.index.duplicated()])
    features, needed = known[reasons == ""], min(MIN_SHARED, len(known))
    if len(features) < needed:
        raise InputError(
            f"{name} and {study.name} share {count(len(features), 'probe')}, and at least "
            f"{needed} are needed. The source has {examples(known[:3])}; the target has "
            f"{examples(study.first_ids())}. {likely_cause(known, study)}"
        )

    values, n_failed = study.copied(features, space)
    failed = failed_samples(values)
    usable = np.isin(np.arange(len(failed)), rows) & ~failed
    groups = [usable & (target.domain_of == domain) for domain in target.domains]
    groups = [usable, *(members for members in groups if members.sum() >= FULL_TRUST)]
    counts = gap_counts(values, groups)
    sparse = mostly_missing(counts, groups)
    reasons[features[sparse]] = "mostly missing in target"
    if not usable.any() or np.count_nonzero(~sparse) < needed:
        raise InputError(f"{study.name} has too few values at the probes of {name}: most are NA.")
    dropped = reasons[reasons != ""]
    if len(dropped):
        listed = ", ".join(f"{n:,} {why}" for why, n in dropped.value_counts().items())
        notes.add(f"Fitted on {count((~sparse).sum(), 'shared probe')}; left out {listed}.")
    if n_failed:
        notes.add(f"Treated {count(n_failed, 'target value')} that failed detection as gaps.")
    kept = take_features(values, ~sparse)
    return Shared(features[~sparse], kept, failed, dropped, counts[0, ~sparse], n_failed)


def likely_cause(wanted: pd.Index, target: Study) -> str:
    """Guess why a target lacks the ``wanted`` features."""
    ids = target.first_ids(1000)
    if target.data.obs_names.isin(wanted).any():
        return f"The target's samples and features are swapped: set {option('orientation')}."
    if ids.str.fullmatch(r"\d+").all():
        return (
            "The target has row numbers in place of ids. Export it with its ids: "
            "in RnBeads, meth(x, row.names = TRUE)."
        )
    if has_probe_ids(wanted) != has_probe_ids(ids):
        return (
            "Only one side has probe ids: check that the file's first column holds them, unchanged."
        )
    if has_site_ids(wanted) != has_site_ids(ids):
        return (
            f"One side names array probes and the other sequenced sites: give {option('manifest')}."
        )
    if has_site_ids(ids):
        return "Their positions may be of different genome builds."
    return "They may come from different arrays or species, or have been cut to different subsets."


def _check_same_scale(aligned: Aligned, source_name: str, target: Study) -> None:
    """In any two tissues, most probes have much the same level. If not, a scale was mistaken."""
    X, usable, source = aligned.target, ~aligned.failed, aligned.source
    theirs = per_feature(lambda block: X[:, block][usable].mean(axis=0), X)
    spread = np.sqrt(np.mean(source.sd**2) + source.mean.var())
    if np.median(np.abs(theirs - aligned.means)) > (0.3 if target.scale != "none" else 2 * spread):
        raise InputError(
            f"{source_name} and {target.name} cannot be brought to one scale: their probes' "
            "levels are far apart. Give both as betas."
        )


def sharing_record(shared: Shared, probes: pd.DataFrame | None = None) -> dict[str, Any]:
    """What became of the source's probes. ``probes`` lists those that it had lost already."""
    names = shared.dropped.index
    dropped = pd.DataFrame({"probe": names, "feature": names, "action": shared.dropped.to_numpy()})
    return {
        "target": {
            "n_features_used": len(shared.features),
            "n_features_absent": int((shared.dropped == "absent from target").sum()),
            "n_failed_detection": shared.n_failed_detection,
            "n_filled": int(shared.target_gaps.sum()),
        },
        "source_probes": pd.concat([probes, dropped], ignore_index=True).astype(object),
    }
