"""The tests, corrections and patterns by their definitions, with no pruning and no bitsets."""

from fractions import Fraction
from functools import cache
from itertools import combinations, count, permutations
from math import comb, erfc, sqrt

import numpy as np


@cache
def fisher(n, n1, x, a):
    ways = [comb(n1, k) * comb(n - n1, x - k) for k in range(x + 1)]
    return Fraction(sum(w for w in ways if w <= ways[a]), comb(n, x))


def cmh(strata, a):
    """``strata`` has each one's samples, cases and support."""
    variance = sum(n1 / n * (1 - n1 / n) * x * (1 - x / n) for n, n1, x in strata)
    excess = a - sum(n1 / n * x for n, n1, x in strata)
    return erfc(sqrt(excess**2 / variance / 2)) if variance else 1.0


def p_values(has, y, strata=None):
    """Return a pattern's p-value, and its least over all numbers of cases."""
    groups = [np.ones(len(y), bool)] if strata is None else [strata == s for s in set(strata)]
    margins = [(int(g.sum()), int(y[g].sum()), int(has[g].sum())) for g in groups]
    fewest = sum(max(0, x - n + n1) for n, n1, x in margins)
    most = sum(min(x, n1) for _, n1, x in margins)
    p = {
        a: fisher(*margins[0], a) if strata is None else cmh(margins, a)
        for a in range(fewest, most + 1)
    }
    return p[int((has & y).sum())], min(p.values())


def significant(patterns, y, correction, alpha, strata=None, shuffles=None):
    """Return the threshold, and the p-value of each significant one of ``{name: occurrence}``."""
    alpha = Fraction(str(alpha))
    tests = {name: p_values(has, y, strata) for name, has in patterns.items()}
    tested = list(patterns)
    if correction == "westfall-young":
        minima = sorted(
            min(p_values(has, shuffle, strata)[0] for has in patterns.values())
            for shuffle in shuffles
        )
        threshold = minima[int(alpha * (len(minima) + 1)) - 1]
        return threshold, {k: p for k, (p, _) in tests.items() if p < threshold * (1 - 1e-12)}
    if correction == "tarone":
        factor = next(k for k in count(1) if sum(t[1] <= alpha / k for t in tests.values()) <= k)
    else:
        fewer = int(min(y.sum(), (~y).sum()))
        for step in count():
            if correction == "lamp":
                taken = min(step + 1, fewer)
                level = Fraction(comb(fewer, taken), comb(len(y), taken))
                tested = [name for name, has in patterns.items() if has.sum() > step]
            else:
                level = 10 ** (-0.06 * step)
                tested = [name for name in patterns if tests[name][1] <= level]
            if len(tested) * level <= alpha:
                break
        factor = max(len(tested), 1)
    return alpha / factor, {k: tests[k][0] for k in tested if tests[k][0] <= alpha / factor}


def itemsets(table, closed, max_size=None):
    table = table.loc[:, table.nunique() > 1]
    columns = {name: table[name].to_numpy(bool) for name in table}
    found = {}
    for size in range(1, (max_size or len(columns)) + 1):
        for items in combinations(sorted(columns), size):
            has = np.all([columns[item] for item in items], axis=0)
            implied = sum(column[has].all() for column in columns.values())
            if has.any() and (not closed or implied == size):
                found[" & ".join(items)] = has
    return found


def intervals(X, runs, max_length=None):
    return {
        (i, j): X[:, i : j + 1].any(axis=1)
        for i in range(X.shape[1])
        for j in range(i, min(i + (max_length or X.shape[1]), X.shape[1]))
        if runs[i] == runs[j]
    }


@cache
def canonical(labels, edges):
    """Return the least spelling of a graph over all numberings of its nodes."""
    return min(
        (
            tuple(labels[new.index(v)] for v in range(len(labels))),
            tuple(sorted((*sorted((new[u], new[v])), label) for u, v, label in edges)),
        )
        for new in permutations(range(len(labels)))
    )


def subgraphs(graphs, max_nodes):
    """``graphs`` are pairs of node labels and edges (u, v, label)."""
    found = {}
    for number, (labels, edges) in enumerate(graphs):
        level = {frozenset([edge]) for edge in edges}
        while level:
            larger = set()
            for chosen in level:
                nodes = sorted({v for edge in chosen for v in edge[:2]})
                if len(nodes) > max_nodes:
                    continue
                own = tuple(sorted((nodes.index(u), nodes.index(v), x) for u, v, x in chosen))
                name = canonical(tuple(labels[v] for v in nodes), own)
                found.setdefault(name, np.zeros(len(graphs), bool))[number] = True
                larger |= {chosen | {e} for e in set(edges) - chosen if set(e[:2]) & set(nodes)}
            level = larger
    return found
