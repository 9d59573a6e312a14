"""The agreement of two sets of overlapping communities."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from moiety.core.arrays import Array, Floats, row_blocks
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.names import Names, name_array
from moiety.core.numbering import number_names
from moiety.core.per_node import is_sets, named_values, number_labels
from moiety.core.summary import Summary

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class CoverComparison(Summary):
    """How far two covers agree. Each measure is worked out on first use, and equal covers score 1."""

    _a: csr_array
    """A row for each node, and a column for each community."""
    _b: csr_array

    _measures = ("nmi", "omega")

    @cached_property
    def nmi(self) -> float:
        """Overlapping mutual information over the greater entropy (McDaid, Greene and Hurley, 2011)."""
        entropies = [_entropies(cover.sum(0), cover.shape[0]).sum() for cover in (self._a, self._b)]
        if max(entropies) == 0:
            return float((self._a.nnz > 0) == (self._b.nnz > 0))
        unexplained = _unexplained(self._a, self._b) + _unexplained(self._b, self._a)
        return max(float((sum(entropies) - unexplained) / 2 / max(entropies)), 0.0)

    @cached_property
    def omega(self) -> float:
        """The share of pairs of nodes that are together equally often, adjusted for chance like `ari`."""
        table = _pairs_by_counts(self._a, self._b)
        n_pairs, in_a, in_b = sum(table.values()), Counter[int](), Counter[int]()
        for (times_a, times_b), count in table.items():
            in_a[times_a] += count
            in_b[times_b] += count
        agreeing = sum(count for (times_a, times_b), count in table.items() if times_a == times_b)
        chance = sum(count * in_b[times] for times, count in in_a.items())
        return 1.0 if agreeing == n_pairs else (agreeing * n_pairs - chance) / (n_pairs**2 - chance)


def compare_covers(a: Any, b: Any) -> CoverComparison:
    """The nodes are those of a partition, if one is given, and else all that either cover knows."""
    from scipy.sparse import csr_array

    listed = [_memberships(a, "a"), _memberships(b, "b")]
    whole = [
        own for (own, _, _), given in zip(listed, (a, b), strict=True) if own and not isinstance(given, Cover)
    ]
    known = [members if own is None else own.values for own, members, _ in listed]
    names = whole[0] if whole else number_names(name_array(np.concatenate(known)))[1]
    if not whole and len(names) == sum(len(set(own.tolist())) for own in known) and all(map(len, known)):
        raise InputError(
            f"the covers share no node: one has {names[0]!r}, and the other {names[len(names) - 1]!r}"
        )
    matrices = []
    for _, members, communities in listed:
        shape = len(names), int(communities.max(initial=-1)) + 1
        matrix = csr_array((np.ones(len(members), bool), (names.index(members), communities)), shape)
        matrices.append(matrix.astype(np.int64))
    return CoverComparison(*matrices)


def _memberships(argument: Any, keyword: str) -> tuple[Names | None, Array, Array]:
    """Return all the nodes, if they are known, and each membership's name and community."""
    if isinstance(argument, Cover):
        return argument._names, argument.names[argument._nodes], argument._communities
    if is_sets(argument) or (isinstance(argument, list) and not argument):
        members = name_array([name for group in argument for name in group])
        return None, members, np.repeat(np.arange(len(argument)), [len(group) for group in argument])
    own, values = named_values(argument, keyword)
    names = own or Names(len(values))
    return names, names.values, number_labels(values, names, keyword)[0]


def _information(counts: Array, n: int) -> Floats:
    shares = counts / max(n, 1)
    return np.asarray(-shares * np.log(shares, out=np.zeros(shares.shape), where=shares > 0))


def _entropies(sizes: Array, n: int) -> Floats:
    return _information(sizes, n) + _information(n - sizes, n)


def _unexplained(cover: csr_array, other: csr_array) -> float:
    """Add up each community's entropy given the other cover's best match for it."""
    n, sizes, other_sizes = cover.shape[0], cover.sum(0), other.sum(0)
    by_community = cover.T.tocsr()
    least = _entropies(sizes, n)

    def lower(mine: Array, theirs: Array, both: Array) -> None:
        mine_alone, theirs_alone = sizes[mine] - both, other_sizes[theirs] - both
        agree = _information(both, n) + _information(n - both - mine_alone - theirs_alone, n)
        differ = _information(mine_alone, n) + _information(theirs_alone, n)
        # A community's complement predicts it as well, but is no match.
        conditional = np.where(agree >= differ, agree + differ - _entropies(other_sizes[theirs], n), np.inf)
        np.minimum.at(least, mine, conditional)

    for rows in row_blocks(by_community @ other.sum(1)):
        overlaps = (by_community[rows] @ other).tocoo()
        lower(rows[overlaps.row], overlaps.col, overlaps.data)
    # Disjoint communities can pass that test only if they hold half the nodes between them.
    for large in np.flatnonzero(4 * sizes >= n):
        lower(
            np.full(len(other_sizes), large),
            np.arange(len(other_sizes)),
            (by_community[[large]] @ other).toarray()[0],
        )
    for large in np.flatnonzero(4 * other_sizes >= n):
        lower(
            np.arange(len(sizes)),
            np.full(len(sizes), large),
            (by_community @ other[:, [large]]).toarray()[:, 0],
        )
    return float(least.sum())


def _pairs_by_counts(a: csr_array, b: csr_array) -> Counter[tuple[int, int]]:
    """Count the ordered pairs of nodes by how many communities they share in each cover."""
    from scipy.sparse import hstack

    n, base = a.shape[0], int(np.diff(a.indptr).max(initial=0)) + 1
    both = hstack([a, b], format="csr")
    # Nodes with the same memberships are counted together. Two 64-bit random sums tell them apart.
    marks = np.random.default_rng(0).integers(-(2**63), 2**63, (both.shape[1], 2))
    _, examples, sizes = np.unique(both @ marks, return_index=True, return_counts=True, axis=0)
    kinds, coded = both[examples], hstack([a, base * b], format="csr")[examples].T.tocsr()
    table: Counter[tuple[int, int]] = Counter()
    for rows in row_blocks(kinds @ kinds.sum(0)):
        shared = (kinds[rows] @ coded).tocoo()
        firsts = rows[shared.row]
        codes, places = np.unique(shared.data, return_inverse=True)
        totals = np.zeros(len(codes), np.int64)
        np.add.at(totals, places, sizes[firsts] * (sizes[shared.col] - (firsts == shared.col)))
        table.update(
            {
                divmod(code, base)[::-1]: total
                for code, total in zip(codes.tolist(), totals.tolist(), strict=True)
            }
        )
    table[0, 0] = n * (n - 1) - table.total()
    return table
