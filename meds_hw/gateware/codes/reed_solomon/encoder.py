"""A Reed–Solomon encoder that divides with a few multipliers."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.codes.ports import CodingBlock
from meds_hw.gateware.codes.reed_solomon.code import ReedSolomonCode, common_field
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.binary import multiples, products
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import share_scrub
from meds_hw.gateware.streams import link

MAX_ROWS = 15
"""The most cycles for a pass over the remainder. There are as many multipliers as that takes."""


class ReedSolomonEncoder(CodingBlock):
    """Takes the k symbols of a message on `i`, and gives the n of its word on `o`.

    The code is `codes[select]`. `select` is steady from 4 cycles before a message until its word
    has left. The word begins at most 16·k + 3 cycles after the message's last symbol, and comes at
    a symbol per clock. Any stall is harmless, and no timing depends on the symbols.
    """

    def __init__(self, codes: Sequence[ReedSolomonCode]) -> None:
        self._codes, self._field = tuple(codes), common_field(codes)
        parities = 2 * max(code.t for code in codes)
        self._lanes = -(-parities // MAX_ROWS)
        self._rows = -(-parities // self._lanes)
        super().__init__(len(codes), self._field.width, self._field.width)

    def elaborate(self, platform: Any) -> Module:
        m, width = Module(), self._field.width
        of_code, code = Constants(m, self._codes, self.select), delayed(m, self.select)
        depth = max(2, *(each.k for each in self._codes))
        m.submodules.message = message = Ram(width, depth, block=False)
        m.submodules.outbox = outbox = SkidBuffer(width)
        share_scrub(m, self.scrub, message)
        link(m, outbox.o, self.o)

        index, next_index = Signal(range(depth)), Signal(range(depth))
        at_end = index == of_code(lambda each: each.k - 1)
        m.d.sync += index.eq(next_index)
        m.d.comb += [next_index.eq(index), message.read.addr.eq(next_index)]
        m.d.comb += [message.write.addr.eq(index), message.write.data.eq(self.i.payload)]

        dividing, gives_parity = Signal(), Signal()
        slot = Counter(m, dividing, self._rows, name="slot")
        given = Counter(m, gives_parity, of_code(lambda each: 2 * each.t - 1), name="given")
        lane = Counter(m, gives_parity, self._lanes - 1, name="lane")
        passing = Signal()  # whether `slot` is not 0
        m.d.sync += passing.eq(dividing & ~slot.last)
        remainder = self._divide(m, code, message.read.data, slot.value, passing, lane.carry)

        with m.FSM() as fsm:
            with m.State("take"):
                m.d.comb += [self.i.ready.eq(1), message.write.en.eq(self.i.valid)]
                m.d.sync += [remainder.as_value().eq(0), lane.value.eq(0)]
                with m.If(self.i.valid & at_end):
                    m.next = "fetch"
                with m.Elif(self.i.valid):
                    m.d.comb += next_index.eq(index + 1)
            with m.State("fetch"):
                m.next = "divide"
            with m.State("divide"):
                m.d.comb += dividing.eq(1)
                with m.If(slot.last & (index == 0)):
                    m.next = "parity"
                with m.Elif(slot.last):
                    m.d.comb += next_index.eq(index - 1)
            with m.State("parity"):
                m.d.comb += [outbox.i.valid.eq(1), gives_parity.eq(outbox.i.ready)]
                with m.If(given.carry):
                    m.next = "message"
            with m.State("message"):
                m.d.comb += outbox.i.valid.eq(1)
                with m.If(outbox.i.ready):
                    m.d.comb += next_index.eq(Mux(at_end, 0, index + 1))
                    with m.If(at_end):
                        m.next = "take"

        parity = select(lane.value, [remainder[place] for place in range(self._lanes)])
        m.d.comb += outbox.i.payload.eq(Mux(fsm.ongoing("parity"), parity, message.read.data))
        return m

    def _divide(
        self, m: Module, code: Value, symbol: Value, slot: Value, passing: Value, turn: Value
    ) -> Any:
        """The remainder of the message, which comes last symbol first, by the code's polynomial.

        It is a ring of rows. Slot 0 finds the quotient's next term, and each later slot adds that
        multiple of the polynomial to one row. `turn` only brings the next row to the front.
        """
        field, lanes = self._field, self._lanes
        remainder: Any = Signal(data.ArrayLayout(field.width, self._rows * lanes))
        term, carried = Signal(field.width**2), Signal(field.width, reset_less=True)
        m.d.sync += carried.eq(Mux(passing, remainder[lanes - 1], 0))
        with m.If(~passing):
            top = select(code, [remainder[2 * each.t - 1] for each in self._codes])
            m.d.sync += term.eq(multiples(field, top ^ symbol))

        places = lanes << len(slot)
        table = [Const(c, field.width) for each in self._codes for c in _padded(each, places)]
        row = [delayed(m, select(Cat(slot, code), table[lane::lanes])) for lane in range(lanes)]
        raised = Cat(carried, remainder[: lanes - 1])
        with m.If(passing | turn):
            updated = raised ^ Cat(products(m, "products", term, row))
            m.d.sync += remainder.as_value().eq(Cat(remainder[lanes:], updated))
        return remainder


def _padded(code: ReedSolomonCode, places: int) -> list[int]:
    return code.polynomial[:-1] + [0] * (places - 2 * code.t)
