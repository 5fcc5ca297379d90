"""A binary tree of seeds, filled from the left, with all its leaves on the last level.

Node (level, j) has the children (level + 1, 2j) and (level + 1, 2j + 1). A node with no leaf below
it does not exist.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

Node = tuple[int, int]
ROOT: Node = (0, 0)


def height(leaves: int) -> int:
    """The level of the leaves."""
    return (leaves - 1).bit_length()


def leaves_below(leaves: int, node: Node) -> range:
    level, j = node
    span = 1 << height(leaves) - level
    return range(j * span, min((j + 1) * span, leaves))


def grow(
    leaves: int, seeds: Mapping[Node, bytes], split: Callable[[Node, bytes], Sequence[bytes]]
) -> dict[Node, bytes]:
    """The given nodes' seeds, and those of every node below. `split` gives a node's children."""
    tree = dict(seeds)
    for level in range(height(leaves)):
        for j in range(1 << level):
            if (node := (level, j)) in tree and leaves_below(leaves, node):
                tree[level + 1, 2 * j], tree[level + 1, 2 * j + 1] = split(node, tree[node])
    return tree


def path_nodes(hidden: Sequence[int], node: Node = ROOT) -> Iterator[Node]:
    """The highest nodes with no hidden leaf below, left to right. `hidden` has a flag per leaf."""
    level, j = node
    below = leaves_below(len(hidden), node)
    if not any(hidden[i] for i in below):
        if below:
            yield node
    elif level < height(len(hidden)):
        yield from path_nodes(hidden, (level + 1, 2 * j))
        yield from path_nodes(hidden, (level + 1, 2 * j + 1))
