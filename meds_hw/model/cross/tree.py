"""The one shape down which the seeds grow and up which the commitments are hashed.

Nodes are numbered from 0 at the root, level by level and left to right, with no gaps. A set without
trees has a shape too: the root, its four quarters, and their rounds.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from meds_hw.model.codec import pieces
from meds_hw.model.cross.hashes import digest, xof
from meds_hw.model.tree import height, leaves_below, path_nodes
from meds_hw.schemes.cross.conventions import QUARTERS
from meds_hw.schemes.cross.sets import CrossSet

ROOT = 0


class Shape(NamedTuple):
    rounds: list[range]
    """Those below each node."""
    children: dict[int, range]
    """Those of each inner node, by rising number."""
    leaves: list[int]
    """The node of each round."""


@cache
def shape(t: int, trees: bool = True) -> Shape:
    def division(node: int, below: range) -> list[range]:
        if trees:
            left = (1 << height(len(below))) // 2
            return [below[:left], below[left:]] if left else []
        if node == ROOT:
            sizes = (len(below[j::QUARTERS]) for j in range(QUARTERS))
            return [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        return [range(i, i + 1) for i in below] if node <= QUARTERS else []

    rounds, children, leaves = [range(t)], {}, [ROOT] * t
    for node, below in enumerate(rounds):  # The list grows as it is walked.
        if parts := division(node, below):
            children[node] = range(len(rounds), len(rounds) + len(parts))
            rounds += parts
        else:
            leaves[below[0]] = node
    return Shape(rounds, children, leaves)


def shape_of(params: CrossSet) -> Shape:
    return shape(params.t, params.trees)


def cover(hidden: Sequence[bool]) -> list[int]:
    """The highest nodes of a tree whose rounds are all hidden, by rising number."""
    t = len(hidden)
    spans = {leaves_below(t, node) for node in path_nodes([not each for each in hidden])}
    return [node for node, below in enumerate(shape(t).rounds) if below in spans]


def published_nodes(params: CrossSet, hidden: Sequence[bool]) -> tuple[list[int], list[int]]:
    """The nodes whose seeds make the path, and those whose digests make the proof, in order."""
    if params.trees:
        nodes = cover(hidden)
        return nodes, nodes[::-1]
    nodes = [leaf for leaf, each in zip(shape_of(params).leaves, hidden, strict=True) if each]
    return nodes, nodes


def grow_seeds(params: CrossSet, salt: bytes, given: Mapping[int, bytes]) -> dict[int, bytes]:
    """The given nodes' seeds, and those of every node below them."""
    seeds, size = dict(given), params.seed_size
    for node, children in shape_of(params).children.items():
        if node in seeds:
            stream = xof(params, seeds[node] + salt, node, len(children) * size)
            seeds.update(zip(children, pieces(stream, size), strict=True))
    return seeds


def hash_upwards(params: CrossSet, given: Mapping[int, bytes]) -> dict[int, bytes]:
    """The given nodes' digests, and those of every node above. Each round needs one on its way."""
    digests = dict(given)
    for node, children in reversed(shape_of(params).children.items()):
        if children[0] in digests:
            digests[node] = digest(params, b"".join(digests[child] for child in children))
    return digests
