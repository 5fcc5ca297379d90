"""A repetition's tree of seeds, and its leaves' commitments."""

from collections.abc import Mapping

from meds_hw.model import tree
from meds_hw.model.codec import pieces
from meds_hw.model.sdith.hashes import digest, index_bytes
from meds_hw.model.tree import Node
from meds_hw.schemes.sdith.conventions import HashPrefix
from meds_hw.schemes.sdith.sets import SdithSet


def grow(params: SdithSet, salt: bytes, e: int, given: Mapping[Node, bytes]) -> dict[Node, bytes]:
    """The given seeds of repetition e and all below them. Node (level, j) is number 2^level + j."""

    def split(node: Node, seed: bytes) -> list[bytes]:
        level, j = node
        place = index_bytes(e) + index_bytes((1 << level) + j)
        return pieces(digest(params, HashPrefix.TREE, salt, place, seed), params.seed_size)

    return tree.grow(params.leaves, given, split)


def path_nodes(params: SdithSet, hidden: int) -> list[Node]:
    """The siblings of the nodes on the way to the hidden leaf, from the top down."""
    return sorted(tree.path_nodes([i == hidden for i in range(params.leaves)]))


def leaf_seeds(params: SdithSet, seeds: Mapping[Node, bytes]) -> dict[int, bytes]:
    """Those that a tree has, by the leaf's index."""
    return {i: seeds[params.depth, i] for i in range(params.leaves) if (params.depth, i) in seeds}


def commitments(
    params: SdithSet, salt: bytes, e: int, leaves: Mapping[int, bytes], aux: bytes
) -> dict[int, bytes]:
    """Only the last leaf's covers `aux`."""

    def commitment(i: int) -> bytes:
        opening = leaves[i] + aux if i == params.leaves - 1 else leaves[i]
        return digest(params, HashPrefix.COMMITMENT, salt, index_bytes(e), index_bytes(i), opening)

    return {i: commitment(i) for i in leaves}
