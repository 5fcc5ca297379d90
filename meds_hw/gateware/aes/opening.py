"""The first two rounds of AES, for blocks that differ only in their last two bytes."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.aes.steps import (
    BLOCK,
    SBOX,
    bytes_of,
    column_of,
    mixed,
    shifted,
    substituted,
)
from meds_hw.gateware.codec.widths import WORD
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.select import select

NUMBER_BITS = 16
_LOW, _HIGH = 15, 14
"""The places of the two bytes of a block's number."""

_REACHED = [*column_of(shifted(_LOW)), *column_of(shifted(_HIGH))]
"""The places that depend on the number after the first round."""


class Preparation(enum.Enum, shape=2):
    """What `Opening` takes into its constants."""

    IV = 0
    KEY = 1
    FIRST_ROUND = 2
    SECOND_ROUND = 3


class Opening(wiring.Component):
    """`o` has the blocks from `number` on after two rounds, `latency` cycles later.

    The number reaches two S-boxes of the first round and eight of the second. All the others add
    up to constants, which are worked out on a whole round that the owner lends. While `active` is
    low, `o` is the input for that round, a cycle after the constants change.

    The owner writes the halves of `iv`, each with its bit of `write`. It then gives each further
    `Preparation` for one cycle, with both bits: with the cipher's `key`, and twice with the lent
    round's `result`. Numbers may come from the cycle after `FIRST_ROUND`, with `active`, if
    `SECOND_ROUND` follows within four.
    """

    latency = 5

    preparation: Any
    write: Signal
    iv: Signal
    key: Signal
    result: Signal
    active: Signal
    number: Signal
    o: Any

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        super().__init__(
            {
                "preparation": In(Preparation),
                "write": In(BLOCK // WORD),
                "iv": In(WORD),
                "key": In(BLOCK),
                "result": In(BLOCK),
                "active": In(1),
                "number": In(NUMBER_BITS),
                "o": Out(data.ArrayLayout(BLOCK, blocks)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        keyed, first, second = self._constants(m)
        active = delayed(m, self.active, self.latency - 2)

        def second_boxes(name: str, place: int, byte: Value) -> dict[int, Value]:
            """The outputs of the second round's S-boxes that a byte of the number reaches."""
            byte = delayed(m, byte ^ keyed[place])
            column = bytes_of(mixed({place: delayed(m, substituted(m, name, byte))}))
            boxes = {}
            for at in column_of(shifted(place)):
                box = substituted(m, f"{name}_{at}", delayed(m, column[at] ^ first[at]))
                boxes[at] = delayed(m, Mux(active, box, 0))
            return boxes

        low, high = bytes_of(self.number)
        shared = second_boxes("high", _HIGH, high)
        for lane in range(self._blocks):
            own = second_boxes(f"low{lane}", _LOW, low | lane)
            (block,) = lut_layer(m, f"mix{lane}", [mixed(own | shared) ^ second])
            m.d.comb += self.o[lane].eq(delayed(m, block))
        return m

    def _constants(self, m: Module) -> tuple[dict[int, Signal], dict[int, Signal], Signal]:
        """What the number's terms are added to: before the first round, and after each."""
        state = Signal(BLOCK)

        def set_aside(block: Value, places: list[int], when: Preparation) -> tuple[Any, Value]:
            """Registers for some bytes, and the block with bytes there whose S-box is zero."""
            kept = {place: Signal(8, name=f"{when.name.lower()}{place}") for place in places}
            with m.If(self.preparation == when):
                m.d.sync += [byte.eq(bytes_of(block)[place]) for place, byte in kept.items()]
            blank = Const(SBOX.index(0), 8)
            return kept, Cat(blank if at in kept else b for at, b in enumerate(bytes_of(block)))

        keyed, after_key = set_aside(state ^ self.key, [_LOW, _HIGH], Preparation.KEY)
        first, after_first = set_aside(self.result, _REACHED, Preparation.FIRST_ROUND)
        options = [self.iv.replicate(len(self.write)), after_key, after_first, self.result]
        (chosen,) = lut_layer(m, "chosen", [select(self.preparation.as_value(), options)])
        for half, write in enumerate(self.write):
            with m.If(write):
                m.d.sync += state.word_select(half, WORD).eq(chosen.word_select(half, WORD))
        return keyed, first, state
