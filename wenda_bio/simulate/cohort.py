"""A multi-tissue methylation study in which some target tissues differ from the source."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import expit

from wenda_bio.methylation.age import transform_age

SOURCE_TISSUES = ("whole blood", "lung", "liver", "skin")
TARGET_TISSUES = {"whole blood": 0.0, "lung": 0.0, "cerebellum": 0.3}

_CPGS_PER_REGION = 5
_CELL_TYPES = 12
_COPIES = 4


def simulate_cohorts(
    n_source: int = 400,
    n_target: int = 150,
    n_probes: int = 3000,
    *,
    source_tissues: Sequence[str] = SOURCE_TISSUES,
    target_tissues: Mapping[str, float] = TARGET_TISSUES,
    batch: float = 0.0,
    near_duplicates: int = 0,
    acceleration: float = 0.0,
    seed: int = 0,
    part: int | None = None,
) -> tuple[AnnData, AnnData]:
    """Simulate a source and a target cohort of betas, with ``age`` and ``tissue`` in ``obs``.

    On the logit scale a CpG is its own baseline, plus a tissue offset, cell composition, a
    signal that it shares with its neighbours, noise and, for one CpG in five, an effect of
    biological age. Biological age differs from the recorded age by about 2.5 years.

    ``target_tissues`` gives each tissue's share of altered CpGs. In that tissue these CpGs stop
    following age and their neighbours, and sit at a level of their own.

    ``batch`` is the strength of a platform effect in the target (0.1 is marked), which pulls betas
    toward the middle and offsets each CpG. The last ``near_duplicates`` CpGs are near copies of
    others, four to a block, and shift with them. ``acceleration`` adds that many years of
    biological age to every other sample of each target tissue, as ``obs["accelerated"]`` marks.

    Calls that differ only in ``part`` (0 to 999) give different probes of the same samples, so
    that a whole array can be written piece by piece.
    """
    people = np.random.default_rng(seed)
    rng = people if part is None else np.random.default_rng([seed, part + 1])
    p = n_probes
    baseline = rng.choice([-2.0, 0.0, 1.8], p, p=[0.35, 0.3, 0.35]) + rng.normal(0, 0.5, p)
    region = np.arange(p) // _CPGS_PER_REGION
    region_loading = rng.uniform(0.05, 0.3, p)
    cell_loading = rng.normal(0, 0.15, (_CELL_TYPES, p)) / np.arange(1, _CELL_TYPES + 1)[:, None]
    age_slope = rng.laplace(0, 0.08, p) * (rng.random(p) < 0.2)
    noise = rng.uniform(0.08, 0.25, p)
    tissues = dict.fromkeys([*source_tissues, *target_tissues])
    offset = {tissue: rng.normal(0, 0.1, p) for tissue in tissues}
    numbers = np.sort(
        rng.choice(10**8, p, replace=False)
        if part is None
        else rng.choice(10**5, p, replace=False) * 1000 + part
    )
    probes = [f"cg{number:08d}" for number in numbers]

    def draw(
        prefix: str, n: int, altered_share: Mapping[str, float], batch: float, years: float
    ) -> AnnData:
        tissue = np.resize(list(altered_share), n)
        age = people.uniform(1, 90, n).round(1)
        accelerated = np.arange(n) // len(altered_share) % 2 == 1
        biological = transform_age(age + years * accelerated) + people.normal(0, 0.12, n)
        logits = np.empty((n, p))
        for name, share in altered_share.items():
            rows = tissue == name
            m = rows.sum()
            altered = rng.random(p) < share
            signal = np.outer(biological[rows] - 1, age_slope)
            signal += rng.normal(size=(m, region[-1] + 1))[:, region] * region_loading
            signal[:, altered] = rng.normal(0, 1.0, altered.sum())
            signal += people.normal(size=(m, _CELL_TYPES)) @ cell_loading
            signal += rng.normal(size=(m, p)) * noise
            logits[rows] = baseline + offset[name] + signal
        if batch:
            logits = (1 - batch) * logits + rng.normal(0, 2 * batch, p)
        if near_duplicates:
            originals = logits[:, np.arange(near_duplicates) // _COPIES]
            logits[:, -near_duplicates:] = originals + rng.normal(0, 0.03, originals.shape)
        ids = [f"{prefix}{i:04d}" for i in range(1, n + 1)]
        obs = pd.DataFrame({"age": age, "tissue": tissue}, index=ids)
        if years:
            obs["accelerated"] = accelerated
        return AnnData(expit(logits).round(5), obs=obs, var=pd.DataFrame(index=probes))

    source = draw("S", n_source, dict.fromkeys(source_tissues, 0.0), 0, 0)
    return source, draw("T", n_target, target_tissues, batch, acceleration)
