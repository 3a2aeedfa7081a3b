"""Polygenic scores: penalised regression on genotypes, with cross-model selection and averaging."""

from wenda_bio.companions.genotypes.cohort import read_plink, write_plink
from wenda_bio.companions.genotypes.estimators import PolygenicClassifier, PolygenicRegressor
from wenda_bio.companions.genotypes.factors import p_value_factors
from wenda_bio.companions.genotypes.fitting import fit
from wenda_bio.companions.genotypes.model import (
    PolygenicModel,
    read_model,
    write_model,
    write_scoring_file,
)
from wenda_bio.companions.genotypes.scoring import predict
from wenda_bio.companions.genotypes.settings import Settings
from wenda_bio.companions.genotypes.simulate import simulate_genotypes

__all__ = [
    "PolygenicClassifier",
    "PolygenicModel",
    "PolygenicRegressor",
    "Settings",
    "fit",
    "p_value_factors",
    "predict",
    "read_model",
    "read_plink",
    "simulate_genotypes",
    "write_model",
    "write_plink",
    "write_scoring_file",
]
