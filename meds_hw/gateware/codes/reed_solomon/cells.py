"""The row of cells in which a Reed–Solomon decoder does nearly all of its work."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codes.reed_solomon.code import ReedSolomonCode, common_field
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.binary import BinaryInverter, multiples, products, scaled
from meds_hw.gateware.layers import lut_layer, xor_layers
from meds_hw.gateware.program.constants import Constants

ORDER = data.StructLayout(
    {
        "clear": 1,  # Zero the values, whatever else happens to them.
        "forget": 1,  # Start over. With `clear`, a few cycles leave nothing of the last word.
        "seed": 1,  # Put the weights into the cleared values, one cell too high.
        "weigh": 1,  # Move them down, to the addends.
        "scale": 1,  # Multiply value i by α^−i, and add addend i times `symbol` / γ.
        "begin": 1,  # Prepare for Berlekamp–Massey. No order may come in the next cycle.
        "step": 1,  # Do one of its steps. No other step may come in the next cycle.
    }
)
"""What the cells do in one cycle."""


class Cells(wiring.Component):
    """2t + 1 cells of a value, an addend and one multiplier. An `order` acts a cycle later.

    With weights for addends, `scale` is Horner's rule, and leaves syndrome i in value i. A word
    comes lowest term first, so these are the syndromes of the word read backwards, at α^−i.

    In Berlekamp–Massey the values hold the discrepancies to come, the next in cell 0, and above
    them the locator Λ, which gains the cell that each step frees. The addends hold the same of the
    polynomial B that corrects Λ. After 2t steps the values are Λ, and the addends are B. γ is the
    discrepancy at which Λ last replaced B, and 1 before that.

    With a `symbol` of 0, `scale` is Chien's search: `even` and `odd` are the sums of the even and
    the odd cells, two cycles after the order and as it found them.
    """

    select: Signal
    order: Any
    symbol: Signal
    even: Signal
    odd: Signal

    def __init__(self, codes: Sequence[ReedSolomonCode]) -> None:
        self._codes, self._field = tuple(codes), common_field(codes)
        self._count = 2 * max(code.t for code in codes) + 1
        width = self._field.width
        ports = {"select": In(range(len(codes))), "order": In(ORDER), "symbol": In(width)}
        super().__init__(ports | {"even": Out(width), "odd": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m, field, order = Module(), self._field, self.order
        of_code, cells = Constants(m, self._codes, self.select), range(self._count)
        values = [Signal(field.width, name=f"value{i}", reset_less=True) for i in cells]
        addends = [Signal(field.width, name=f"addend{i}", reset_less=True) for i in cells]
        quotient, swap = self._divide(m, values[0])
        shifting = order.begin | order.step
        shifts, clears = delayed(m, shifting), delayed(m, order.clear)
        updates = delayed(m, shifting | order.scale | order.seed)
        replaces = delayed(m, swap | order.begin | order.weigh | order.forget)

        # Each code has its top cell. Those above it get no weight, and so stay zero.
        tops, seeds, starts = [2 * code.t for code in self._codes], {}, {}
        for top in sorted(set(tops)):
            seeds[top] = delayed(m, order.seed & of_code.lookup(tuple(int(x >= top) for x in tops)))
            starts[top] = order.begin & of_code.lookup(tuple(int(x == top) for x in tops))
        beyond = Mux(delayed(m, seeds[cells[-1]]), self._weight(cells[-1]), 0)
        above: list[Value] = [*values[1:], beyond]
        # Λ starts as 1, just above the syndromes.
        for top, start in starts.items():
            above[top] = above[top] | delayed(m, start)
        # The cell that passes from the discrepancies to B must enter it as zero.
        boundary = Signal(self._count)
        with m.If(shifting):
            m.d.sync += boundary.eq(boundary[1:] | Cat(starts.get(i + 1, 0) for i in cells))

        updated = []
        for i, product in enumerate(products(m, "products", quotient, addends)):
            seed = seeds[min(top for top in seeds if top >= i - 1)]
            kept = Mux(shifts, above[i], scaled(field, values[i], self._codes[0].power(-i)))
            updated.append(product ^ kept ^ Mux(seed, self._weight(i - 1) if i > 1 else 0, 0))

        for i, value in enumerate(lut_layer(m, "updated", updated)):
            with m.If(clears):
                m.d.sync += values[i].eq(0)
            with m.Elif(updates):
                m.d.sync += values[i].eq(value)
            with m.If(boundary[i]):
                m.d.sync += addends[i].eq(0)
            with m.Elif(replaces):
                m.d.sync += addends[i].eq(above[i])

        m.d.comb += self.even.eq(delayed(m, xor_layers(m, "even", values[::2])))
        m.d.comb += self.odd.eq(delayed(m, xor_layers(m, "odd", values[1::2])))
        return m

    def _weight(self, cell: int) -> Const:
        """What makes the search begin at the longest message's first symbol."""
        longest = max(code.k for code in self._codes)
        return Const(self._codes[0].power(cell * (longest - 1)), self._field.width)

    def _divide(self, m: Module, discrepancy: Value) -> tuple[Value, Value]:
        """The `multiples` of the addends' factor a cycle later, and whether Λ replaces B."""
        field, order = self._field, self.order
        m.submodules.inverter = inverter = BinaryInverter(field)
        m.d.comb += inverter.i.eq(discrepancy)

        slack = Signal(range(-self._count, self._count))  # the steps so far, less twice Λ's length
        swap = order.step & discrepancy.any() & (slack >= 0)
        with m.If(order.forget):
            m.d.sync += slack.eq(0)
        with m.Elif(order.step):
            m.d.sync += slack.eq(Mux(swap, ~slack, slack + 1))

        reciprocal = Signal(field.width**2, reset_less=True)  # 1 / γ
        swapped = delayed(m, swap)
        with m.If(order.forget):
            m.d.sync += reciprocal.eq(multiples(field, Const(1, field.width)))
        with m.Elif(swapped):
            m.d.sync += reciprocal.eq(multiples(field, inverter.o))

        dividend = Mux(order.step, discrepancy, self.symbol)
        (quotient,) = products(m, "quotient", reciprocal, [dividend])
        return delayed(m, multiples(field, quotient)), swap
