"""The lightbulb screen: score only the pairs whose random codes match on a few bits."""

from collections.abc import Iterator

import numpy as np

from wenda_bio.companions.patterns.pairs import Best, score_some
from wenda_bio.companions.patterns.result import Progress
from wenda_bio.core.arrays import Floats, Ints
from wenda_bio.core.solver.kernels import kernel

#: Candidates are scored when there are this many. A pair may be scored again in a later lot.
_LOT = 2**24
#: A round with more matches than this many for each marker is abandoned.
_MAX_MATCHES = 16

#: For each pass, the number of bits that each of its completed rounds compared.
Widths = list[list[int]]


def screen(
    units: Floats,
    split: int,
    best: Best,
    bits: int,
    rounds: int,
    rng: np.random.Generator,
    progress: Progress | None,
) -> Widths:
    """Look for pairs that agree in one class and disagree in the other, in a pass for each way."""
    codes = np.vstack([_codes(half, bits, rng) for half in (units[:, :split], units[:, split:])])
    widths: Widths = [[], []]
    lot, held = [], 0
    for way, in_pass in enumerate(widths):
        inverted = (np.arange(2 * bits) >= bits) != way
        for done, (width, pairs) in enumerate(_rounds(codes, len(units), inverted, rounds, rng)):
            if pairs is not None:
                in_pass.append(width)
                lot.append(pairs)
                held += len(pairs)
            if held > _LOT:
                score_some(units, split, best, np.concatenate(lot))
                lot, held = [], 0
            if progress:
                progress("Rounds", way * rounds + done + 1, 2 * rounds)
    if lot:
        score_some(units, split, best, np.concatenate(lot))
    return widths


def chance_of_finding(first: Floats, second: Floats, widths: Widths) -> Floats:
    """Return the chance that these rounds find a pair with these correlations in the classes."""
    lead = (np.arccos(second) - np.arccos(first)) / (2 * np.pi)
    missed = np.ones(len(lead))
    for bit_matches, in_pass in zip((0.5 + lead, 0.5 - lead), widths, strict=True):
        for width, repeats in zip(*np.unique(in_pass, return_counts=True), strict=True):
            missed *= (1 - bit_matches**width) ** repeats
    return 1 - missed


def _codes(units: Floats, bits: int, rng: np.random.Generator) -> Ints:
    """Return each marker's side of random planes, as planes x markers, eight to a byte."""
    planes = rng.standard_normal((bits, units.shape[1]), np.float32)
    blocks = (planes @ units[start : start + 2048].T >= 0 for start in range(0, len(units), 2048))
    return np.hstack([np.packbits(block, axis=1, bitorder="little") for block in blocks])


def _rounds(
    codes: Ints, n: int, inverted: np.ndarray, rounds: int, rng: np.random.Generator
) -> Iterator[tuple[int, Ints | None]]:
    """Yield each round's number of bits and its matches. The bits follow the number of matches."""
    width = max(10, (n // 2).bit_length())
    keys, chain, out = (np.empty(size, np.int64) for size in (n, n, _MAX_MATCHES * n))
    heads = np.empty(2 << n.bit_length(), np.int64)
    for _ in range(rounds):
        drawn = rng.integers(len(codes), size=width)
        flip = sum(1 << bit for bit in np.flatnonzero(inverted[drawn]).tolist())
        found = _matches(codes[drawn], flip, keys, heads, chain, out)
        yield width, out[:found].copy() if found < len(out) else None
        if found > n:
            width = min(width + 1, 62)
        elif found < n / 10:
            width = max(width - 1, 2)


@kernel
def _matches(codes: Ints, flip: int, keys: Ints, heads: Ints, chain: Ints, out: Ints) -> int:
    """List the pairs whose keys differ in just the bits of ``flip``, until ``out`` is full."""
    n, mask, found = len(keys), len(heads) - 1, 0
    for slot in range(len(heads)):
        heads[slot] = -1
    for j in range(n):
        key = np.int64(0)
        for bit in range(len(codes)):
            key |= (np.int64(codes[bit, j >> 3]) >> (j & 7) & 1) << bit
        i = heads[(key ^ flip) & mask]
        while i >= 0:
            if keys[i] == key ^ flip:
                out[found] = i * n + j
                found += 1
                if found == len(out):
                    return found
            i = chain[i]
        keys[j], chain[j], heads[key & mask] = key, heads[key & mask], j
    return found
