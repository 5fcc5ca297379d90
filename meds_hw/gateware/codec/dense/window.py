"""Reading across the border of two words."""

from collections.abc import Sequence

from amaranth import Module, Value

from meds_hw.gateware.codec.dense.layouts import LANES
from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.select import select


def window(
    m: Module, previous: Sequence[Value], current: Sequence[Value], held: Value, count: int
) -> list[Value]:
    """The last `held` of the eight units `previous`, and then those of `current`: `count` in all.

    `held` is below `max(count, 8)`. Units past the end of `current` are garbage. This takes two
    levels of LUTs, and the second has inputs to spare unless `count` is 9.
    """
    units = [*previous, *current]
    fine_bits, choices = (2, 3) if count > LANES else (1, 4)
    stride = 1 << fine_bits
    places = range(LANES - stride + 1, LANES + count)
    options = [
        [units[min(max(place - stride * by, 0), len(units) - 1)] for by in range(choices)]
        for place in places
    ]
    near = lut_layer(m, "window", [select(held[fine_bits:], each) for each in options])
    return [select(held[:fine_bits], near[at : at + stride][::-1]) for at in range(count)]
