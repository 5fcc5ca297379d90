"""The room that a set must leave for its longest cover, and for the candidates that it drops."""

from math import lgamma, log


def ceil_log2(value: int) -> int:
    return (value - 1).bit_length()


def longest_cover(t: int, w: int) -> int:
    """The most nodes that it takes to cover w hidden rounds in the tree of t.

    Each inner node above an opened round adds one to the cover, and each opened round takes one
    away. Give every inner node to the first round below it, which is also its deepest. The most
    inner nodes then lie above the rounds that were given the most.
    """
    given = sorted(ceil_log2(min(i & -i or t, t - i)) for i in range(t))
    return 1 + sum(given[w:]) - (t - w)


def window_is_safe(size: int, modulus: int, count: int, security: int) -> bool:
    """Whether `size` random bytes lack `count` values with a chance of at most 2^−`security`."""
    bits = ceil_log2(modulus)
    candidates, odds = 8 * size // bits, ((1 << bits) - modulus) / modulus
    kept, dropped = count - 1, candidates - count + 1
    if dropped < 1 or (ratio := odds * kept / (dropped + 1)) >= 1:
        return False
    # The chance of being just one short. Each further one is at most `ratio` times as likely.
    ways = lgamma(candidates + 1) - lgamma(kept + 1) - lgamma(dropped + 1)
    one_short = ways + dropped * log(odds) - candidates * log(1 + odds)
    return one_short - log(1 - ratio) < -security * log(2)


def least_window(modulus: int, count: int, security: int) -> int:
    """The fewest bytes that are safe."""
    size = count * ceil_log2(modulus) // 8
    while not window_is_safe(size, modulus, count, security):
        size += 1
    return size
