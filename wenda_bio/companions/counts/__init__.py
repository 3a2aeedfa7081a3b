"""Bayesian multi-domain learning (BMDL): classify a small study's counts with help from others.

The method is that of Hajiramezanali et al. (2018). It needs the ``counts`` extra.
"""

from wenda_bio.companions.counts.bmdl import BMDL
from wenda_bio.companions.counts.classifier import BMDLClassifier
from wenda_bio.companions.counts.files import read_counts, read_model, write_model
from wenda_bio.companions.counts.simulate import simulate_counts
from wenda_bio.companions.counts.state import Priors
from wenda_bio.companions.counts.study import fit_counts, predict_counts, prediction_table

__all__ = [
    "BMDL",
    "BMDLClassifier",
    "Priors",
    "fit_counts",
    "predict_counts",
    "prediction_table",
    "read_counts",
    "read_model",
    "simulate_counts",
    "write_model",
]
