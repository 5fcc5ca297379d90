"""The sums with powers of z that MAYO needs, and the schedule that works them out cycle by cycle.

Each is Horner's rule on the labels in falling order: multiply by a power of z, and add a word.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

from amaranth.lib import enum

from meds_hw.gateware.linalg.banks.geometry import FEED_LATENCY, LATCH_LATENCY, WORD_LATENCY
from meds_hw.gateware.mayo import needs
from meds_hw.gateware.mayo.shape import MayoShape, Region
from meds_hw.gateware.program.commands import CommandTest
from meds_hw.schemes.mayo.sets import MayoSet

JUMPS = (0, 1, 3, 8)
"""The powers of z that take one cycle. Labels lie 5 or 6 apart on average."""

_WRITE_LATENCY = WORD_LATENCY + 2 - FEED_LATENCY
"""From the slot that completes a sum to the step that takes it, through a register, as its feed."""


class Move(enum.Enum, shape=2):
    """What a slot does with a word."""

    NONE = 0
    ADD = 1
    """From the latch of `bank` to the sum."""
    WRITE = 2
    """From the sum to `bank` and `address`."""
    SAVE = 3
    """From the sum to the store's next place."""


class Term(NamedTuple):
    label: int
    bank: int
    address: int


class Sum(NamedTuple):
    terms: list[Term]
    target: tuple[int, int] | None = None
    """Its bank and address. A sum without one goes to the store."""


class Folding(NamedTuple):
    sums: list[Sum]
    needed: CommandTest
    repeats: int = 1
    """In each repeat, the terms lie a column further on, and the targets one of A's columns."""


def foldings(shape: MayoShape, params: MayoSet) -> dict[str, Folding]:
    g, at, (o, k) = shape.geometry, shape.places(params), (params.o, params.k)

    def term(label: int, region: Region, row: int, column: int) -> Term:
        return Term(label, row % g.banks, region.address(row // g.banks, column))

    def column_of_a(index: int) -> tuple[int, int]:
        return index % g.banks, at.system.address(g, index)

    p3 = [
        Sum([term(0, at.oil_pairs, *pair) for pair in sorted({(a, b), (b, a)})])
        for a, b in combinations_with_replacement(range(o), 2)
    ]
    pairs = [term(params.label(i, j), at.pairs, i, j) for i, j in product(range(k), repeat=2)]
    y = Sum([*pairs, term(0, at.signing_sums, 0, 0)], column_of_a(k * o))
    columns = [
        Sum([term(params.label(i, j), at.mixed, j, 0) for j in range(k)], column_of_a(i * o))
        for i in range(k)
    ]
    return {
        "P3": Folding(p3, needs.makes_key),
        "F + t": Folding([y], needs.evaluates),
        "A": Folding(columns, needs.signs, repeats=o),
    }


def schedule(sums: Sequence[Sum], words: int) -> list[dict[str, Any]]:
    """A slot for each cycle. It has a step of the array, and what the sum does with that step's x.

    A step has one address, to latch or to write, and one x. So a result's write keeps other work
    out of its slot, and out of the slot that would read what it had latched.
    """
    slots: dict[int, dict[str, Any]] = defaultdict(dict)
    writes: set[int] = set()
    time, latched = LATCH_LATENCY, None
    for each in sums:
        for index, (jump, term, half) in enumerate(_horner(each.terms, words)):
            if term:
                latches = term.address + half != latched
                while time in writes or (latches and time - LATCH_LATENCY in writes):
                    time += 1
                if latches:
                    latched = term.address + half
                    slots[time - LATCH_LATENCY] |= {"latches": 1, "address": latched}
                slots[time] |= {"move": Move.ADD, "bank": term.bank, "half": half}
            slots[time] |= {"jump": JUMPS.index(jump), "restarts": index == 0}
            time += 1
        for half in range(words):
            writes.add(when := time - 1 + _WRITE_LATENCY + half)
            slots[when] |= {"move": Move.WRITE if each.target else Move.SAVE, "half": half}
            if each.target:
                slots[when] |= {"bank": each.target[0], "address": each.target[1] + half}
        time += words - 1  # The sum must stay until its last word is taken.
    return [slots[time] for time in range(max(slots) + 1)]


def _horner(terms: Sequence[Term], words: int) -> Iterator[tuple[int, Term | None, int]]:
    """For each cycle: the power of z to multiply by, and then the term and its word to add."""
    falling = sorted(terms, reverse=True)
    label = falling[0].label
    for term in falling:
        *alone, with_term = _jumps(label - term.label) or [0]
        yield from ((jump, None, 0) for jump in alone)
        yield from ((0 if half else with_term, term, half) for half in range(words))
        label = term.label
    yield from ((jump, None, 0) for jump in _jumps(label))


def _jumps(power: int) -> list[int]:
    jumps = []
    while power:
        jumps.append(max(jump for jump in JUMPS if jump <= power))
        power -= jumps[-1]
    return jumps
