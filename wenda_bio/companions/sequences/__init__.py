"""Predict binding from DNA in a species that has no labels, by domain adaptation."""

from importlib.util import find_spec

from wenda_bio.errors import MissingExtraError

if not (find_spec("torch") and find_spec("pyfaidx")):
    raise MissingExtraError("Predicting binding from DNA", "sequences")

from wenda_bio.companions.sequences.bedgraph import write_bedgraph
from wenda_bio.companions.sequences.comparison import compare, summarise
from wenda_bio.companions.sequences.fasta import read_windows, write_windows
from wenda_bio.companions.sequences.fitting import fit
from wenda_bio.companions.sequences.model import BindingModel, read_model, write_model
from wenda_bio.companions.sequences.prediction import predict, scan
from wenda_bio.companions.sequences.settings import METHODS, Settings, settings_for
from wenda_bio.companions.sequences.simulation import simulate
from wenda_bio.companions.sequences.task import Task, read_task
from wenda_bio.companions.sequences.windows import Windows

__all__ = [
    "METHODS",
    "BindingModel",
    "Settings",
    "Task",
    "Windows",
    "compare",
    "fit",
    "predict",
    "read_model",
    "read_task",
    "read_windows",
    "scan",
    "settings_for",
    "simulate",
    "summarise",
    "write_bedgraph",
    "write_model",
    "write_windows",
]
