"""The seed tree. Node (level, j) has the children (level + 1, 2j) and (level + 1, 2j + 1)."""

from collections.abc import Iterator, Mapping, Sequence

from meds_hw.model.sampling import u32, xof
from meds_hw.schemes.meds.sets import ParameterSet

Node = tuple[int, int]
ROOT: Node = (0, 0)


def _leaves_below(params: ParameterSet, node: Node) -> range:
    """Only leaves 0 … t−1 exist, and a node with none of them below it does not exist."""
    level, j = node
    span = 1 << params.tree_height - level
    return range(j * span, min((j + 1) * span, params.t))


def grow(params: ParameterSet, salt: bytes, seeds: Mapping[Node, bytes]) -> dict[Node, bytes]:
    """The given nodes' seeds, and those of every node below them."""
    size = params.tree_seed_bytes
    tree = dict(seeds)
    for level in range(params.tree_height):
        for j in range(1 << level):
            if (level, j) in tree and _leaves_below(params, (level, j)):
                children = xof(salt + tree[level, j] + u32((1 << level) - 1 + j), size, size)
                tree[level + 1, 2 * j], tree[level + 1, 2 * j + 1] = children
    return tree


def path_nodes(params: ParameterSet, h: Sequence[int], node: Node = ROOT) -> Iterator[Node]:
    """The highest nodes that have no challenged leaf below them, left to right."""
    level, j = node
    leaves = _leaves_below(params, node)
    if not any(h[i] for i in leaves):
        if leaves:
            yield node
    elif level < params.tree_height:
        yield from path_nodes(params, h, (level + 1, 2 * j))
        yield from path_nodes(params, h, (level + 1, 2 * j + 1))
