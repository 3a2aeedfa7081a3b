"""Compare the methods' errors, intervals and verdicts, and print the tables as Markdown.

Usage: python benchmarks/accuracy [paper] [realistic] [real] [--data ../shared/data]
Needs the `benchmarks` extra. With no part named, all three run.
"""

import argparse
import logging
from pathlib import Path

import paper
import real
import realistic

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["real", "realistic", "paper"])
parser.add_argument("--data", type=Path, default=Path(__file__).parents[3] / "shared" / "data")
arguments = parser.parse_args()
logging.disable(logging.WARNING)
parts = {
    "paper": paper.main,
    "realistic": realistic.main,
    "real": lambda: real.main(arguments.data),
}
for part in arguments.parts:
    parts[part]()
