"""A Reed–Solomon decoder that takes the same time for every word."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from meds_hw.gateware.codes.ports import CodingBlock
from meds_hw.gateware.codes.reed_solomon.cells import Cells
from meds_hw.gateware.codes.reed_solomon.code import ReedSolomonCode, common_field
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.binary import BinaryInverter, BinaryMultiplier, check_invertible, scaled
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import share_scrub
from meds_hw.gateware.streams import link

_TO_SUMS = 3
"""The cycles from a state to the cells' sums: one for the order, and two in the cells."""
_TO_ERROR = _TO_SUMS + 1 + BinaryInverter.latency + BinaryMultiplier.latency
"""And on to the error: a cycle to choose the divisor, and the division."""


class ReedSolomonDecoder(CodingBlock):
    """Takes the n symbols of a word on `i`, and gives the k of its message on `o`.

    The message is right if at most t symbols were wrong. With more it is any k symbols, and nothing
    says so. No timing depends on the symbols, and any stall is harmless.

    The code is `codes[select]`. `select` is steady from 4 cycles before a word until its message
    has left. A word's first symbol waits 3 cycles, and then one passes per clock. The message
    begins 4·t + K + 13 cycles after the last, where K is the largest k, and comes at a symbol per
    clock. The next word waits until it has left.

    Berlekamp–Massey gives the locator Λ and the polynomial B that last corrected it. One search
    over the message finds Λ's roots x, and a second one evaluates B. By Horiguchi's formula, the
    error at a root is x^2t·γ / (B(x) · Λ's odd terms at x), where γ is the discrepancy that goes
    with B. So there is no error evaluator to compute.
    """

    def __init__(self, codes: Sequence[ReedSolomonCode]) -> None:
        self._codes, self._field = tuple(codes), common_field(codes)
        check_invertible(self._field)
        self._longest = max(code.k for code in codes)
        super().__init__(len(codes), self._field.width, self._field.width)

    def elaborate(self, platform: Any) -> Module:
        m, width = Module(), self._field.width
        m.submodules.cells = cells = Cells(self._codes)
        m.submodules.outbox = outbox = Fifo(width, max(2, 1 << (self._longest - 1).bit_length()))
        share_scrub(m, self.scrub, outbox)
        link(m, outbox.o, self.o)
        m.d.comb += cells.select.eq(self.select)

        fsm = self._sequence(m, cells, outbox.empty)
        error = self._find_errors(m, cells, fsm.ongoing("locate"))

        # The padding moves any code's message to the far end of this line.
        received = Signal(self._longest * width)
        arrives = delayed(m, self.i.valid & self.i.ready | fsm.ongoing("pad"))
        leaves = _later(m, fsm.ongoing("mend"), _TO_ERROR)
        with m.If(arrives | leaves):
            m.d.sync += received.eq(Cat(received[width:], cells.symbol))
        m.d.sync += [outbox.i.valid.eq(leaves), outbox.i.payload.eq(received[:width] ^ error)]
        expose(self, outbox=outbox)
        return m

    def _sequence(self, m: Module, cells: Cells, all_given: Value) -> Any:
        """Give the cells their orders. Nothing here looks at a symbol."""
        of_code = Constants(m, self._codes, self.select)
        order: Any = Signal.like(cells.order)
        symbol = Signal.like(cells.symbol)
        m.d.comb += [cells.order.eq(delayed(m, order)), cells.symbol.eq(delayed(m, symbol))]

        most = max(_TO_ERROR, *(max(code.k + 4 * code.t, self._longest) for code in self._codes))
        left = Signal(range(most + 1))  # the state's cycles after this one
        last = left == 0

        def enter(state: str, cycles: Any) -> None:
            m.next = state
            m.d.sync += left.eq(of_code(lambda code: max(cycles(code) - 1, 0)))

        def then(state: str, cycles: Any = lambda code: 1) -> None:
            m.d.sync += left.eq(left - 1)
            with m.If(last):
                enter(state, cycles)

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += [order.clear.eq(1), order.forget.eq(1)]
                with m.If(self.i.valid & all_given):
                    m.next = "seed"
            with m.State("seed"):
                m.d.comb += order.seed.eq(1)
                m.next = "weigh"
            with m.State("weigh"):
                m.d.comb += [order.weigh.eq(1), order.clear.eq(1)]
                enter("take", lambda code: code.n)
            with m.State("take"):
                m.d.comb += [self.i.ready.eq(1), symbol.eq(self.i.payload)]
                with m.If(self.i.valid):
                    m.d.comb += order.scale.eq(1)
                    then("pad", lambda code: self._longest - code.k)
                    with m.If(last & of_code(lambda code: int(code.k == self._longest))):
                        m.next = "begin"
            with m.State("pad"):  # with zeros, to the length of the longest message
                m.d.comb += order.scale.eq(1)
                then("begin")
            with m.State("begin"):
                m.d.comb += order.begin.eq(1)
                enter("solve", lambda code: 4 * code.t)
            with m.State("solve"):
                m.d.comb += order.step.eq(~left[0])  # in every other cycle
                then("locate", lambda code: code.k)
            with m.State("locate"):
                m.d.comb += [order.scale.eq(1), order.clear.eq(last)]
                then("copy")
            with m.State("copy"):  # of B into the cleared values, over the last discrepancy
                m.d.comb += [order.scale.eq(1), symbol.eq(1)]
                enter("mend", lambda code: code.k)
            with m.State("mend"):
                m.d.comb += order.scale.eq(1)
                then("drain", lambda code: _TO_ERROR)
            with m.State("drain"):
                then("idle")
        return fsm

    def _find_errors(self, m: Module, cells: Cells, locating: Value) -> Value:
        """The error of each symbol, in the second search. Each search divides once."""
        field, code = self._field, delayed(m, self.select)
        m.submodules.inverter = inverter = BinaryInverter(field)
        m.submodules.multiplier = multiplier = BinaryMultiplier(field)
        locating = delayed(m, locating, _TO_SUMS)
        divisor = delayed(m, cells.odd ^ Mux(locating, 0, cells.even))
        is_root = delayed(m, cells.even == cells.odd, 1 + inverter.latency)
        locating = delayed(m, locating, 1 + inverter.latency)

        power = Signal(field.width)  # x^2t
        powers = [scaled(field, power, each.power(-2 * each.t)) for each in self._codes]
        m.d.sync += power.eq(Mux(locating, select(code, powers), 1))

        # The second search comes to a symbol k + 1 cycles after the first.
        waits = [each.k + 1 - multiplier.latency for each in self._codes]
        line = [multiplier.o]
        for _ in range(max(waits)):
            line.append(_later(m, line[-1]))
        halfway = select(code, [line[wait] for wait in waits])
        m.d.comb += [
            inverter.i.eq(divisor),
            multiplier.a.eq(inverter.o),
            multiplier.b.eq(Mux(locating, Mux(is_root, power, 0), halfway)),
        ]
        return multiplier.o


def _later(m: Module, value: Value, cycles: int = 1) -> Any:
    """As `delayed`, but a reset empties it at once."""
    for _ in range(cycles):
        register = Signal(len(value), name="later")
        m.d.sync += register.eq(value)
        value = register
    return value
