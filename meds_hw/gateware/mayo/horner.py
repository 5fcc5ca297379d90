"""The register in which m-vectors are multiplied by powers of z, and summed."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.layers import separate_copies
from meds_hw.gateware.mayo.folds import JUMPS
from meds_hw.gateware.mayo.shape import FIELD
from meds_hw.gateware.select import select
from meds_hw.schemes.mayo.sets import TAIL_ELEMENTS, MayoSet

HORNER_STEP = data.StructLayout({"jump": range(len(JUMPS)), "restarts": 1, "adds": 2})

_BITS_PER_COPY = 96
"""How many bits of the sum share one copy of the step."""
_BITS_PER_TEST = 36
"""So many bits are tested for zero in two levels of LUTs."""


class Horner(wiring.Component):
    """`sum` ← z^`JUMPS[jump]` · `sum`, or zero if the step `restarts`, plus what it `adds`.

    Bit h of `adds` adds `word` to word h of the sum. A `step` comes a cycle before its `word`. The
    elements from m up are garbage, and never reach those below. `is_zero` tells of those below, two
    cycles later. Without `jumps`, it only adds.
    """

    select: Signal
    step: Any
    word: Signal
    sum: Signal
    is_zero: Signal

    def __init__(self, sets: Sequence[MayoSet], word_bits: int, *, jumps: bool = True) -> None:
        self._sets, self._jumps = sets, JUMPS if jumps else JUMPS[:1]
        super().__init__(
            {
                "select": In(range(len(sets))),
                "step": In(HORNER_STEP),
                "word": In(word_bits),
                "sum": Out(FIELD.width * max(each.m for each in sets)),
                "is_zero": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, total, word_bits = Module(), self.sum, len(self.word)
        index = delayed(m, self.select)
        bounds = sorted({*range(0, len(total), _BITS_PER_COPY), word_bits, len(total)})
        bounds = [bound for bound in bounds if bound <= len(total)]
        steps = separate_copies(m, "step", self.step.as_value(), len(bounds))
        *steps, for_feedback = map(HORNER_STEP, steps)

        shifted = [total.shift_left(FIELD.width * jump) for jump in self._jumps]
        feedbacks = [
            select(index, [_feedback(params, total, jump) for params in self._sets])
            for jump in self._jumps
        ]
        feedback = Signal.like(total)
        m.d.comb += feedback.eq(select(for_feedback.jump, feedbacks))
        for (low, high), step in zip(pairwise(bounds), steps, strict=True):
            half, start = divmod(low, word_bits)
            jumped = select(step.jump, [each[low:high] for each in shifted]) ^ feedback[low:high]
            addend = Mux(step.adds[half], self.word[start:][: high - low], 0)
            m.d.sync += total[low:high].eq(Mux(step.restarts, 0, jumped) ^ addend)

        ends = [FIELD.width * params.m for params in self._sets]
        cuts = sorted({*range(0, len(total), _BITS_PER_TEST), *ends})
        nonzero = delayed(m, Cat(total[low:high].any() for low, high in pairwise(cuts)))
        m.d.sync += self.is_zero.eq(
            select(index, [nonzero[: cuts.index(end)] == 0 for end in ends])
        )
        return m


def _feedback(params: MayoSet, total: Value, jump: int) -> Value:
    """What the elements that z^jump moves past the top add to the lowest ones."""
    width, lowest = FIELD.width, max(params.m - jump, 0)
    images = [
        _reduced(params, 1 << bit, element + jump)
        for element in range(lowest, params.m)
        for bit in range(width)
    ]
    top = total[width * lowest : width * params.m]
    masks = [
        sum((image >> row & 1) << column for column, image in enumerate(images))
        for row in range(width * min(params.m, jump + TAIL_ELEMENTS - 1))
    ]
    return Cat((top & mask).xor() for mask in masks) if jump else Const(0)


def _reduced(params: MayoSet, coefficient: int, power: int) -> int:
    """coefficient · z^power as an m-vector, packed."""
    elements = [0] * power + [coefficient]
    while len(elements) > params.m:
        top = elements.pop()
        for offset, factor in enumerate(params.tail):
            elements[len(elements) - params.m + offset] ^= FIELD.multiply(top, factor)
    return sum(element << FIELD.width * index for index, element in enumerate(elements))
