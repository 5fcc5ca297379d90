"""Sums of products of bytes, in GF(256) and in GF(251)."""

from collections.abc import Collection
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.binary import GaloisField, multiples, products
from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.schemes.sdith.conventions import BINARY_MODULUS, BINARY_ORDER, PRIME_ORDER

BINARY_FIELD = GaloisField(BINARY_MODULUS)
LARGEST_BYTE = 255


class ByteArray(wiring.Component):
    """In every cycle, adds `rows[i]` times `columns[j]` to its sum (i, j), in each of its fields.

    To read the sums out, hold `rows` at zero and raise `drains` with `row` = 0, 1 and so on. Each
    row appears `latency` cycles later: in `binary` for GF(256), and in `integers`, not yet reduced,
    for GF(251). Both are zero at other times. `clears`, beside the last row that is wanted, starts
    all sums anew. A sum may have up to `terms` products of any bytes.
    """

    rows: Any
    columns: Any
    drains: Signal
    row: Signal
    clears: Signal
    binary: Any
    integers: Any
    latency = 3

    def __init__(self, orders: Collection[int], rows: int, columns: int, terms: int) -> None:
        self._orders = orders
        self.largest = terms * LARGEST_BYTE**2
        super().__init__(
            {
                "rows": In(data.ArrayLayout(8, rows)),
                "columns": In(data.ArrayLayout(8, columns)),
                "drains": In(1),
                "row": In(range(rows)),
                "clears": In(1),
                "binary": Out(data.ArrayLayout(8, columns)),
                "integers": Out(data.ArrayLayout(self.largest.bit_length(), columns)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rows = [delayed(m, each) for each in self.rows]
        columns = [delayed(m, each) for each in self.columns]
        drains, clears = delayed(m, self.drains, 2), Signal(init=1)
        m.d.sync += clears.eq(delayed(m, self.clears))
        if BINARY_ORDER in self._orders:
            m.submodules.binary = self._binary(rows, columns, drains, clears)
        if PRIME_ORDER in self._orders:
            m.submodules.prime = self._prime(rows, columns, drains, clears)
        return m

    def _binary(self, rows: list[Any], columns: list[Any], drains: Any, clears: Any) -> Module:
        """The rows leave by moving up, for which the LUTs that add have inputs to spare."""
        m = Module()
        columns = [delayed(m, each) for each in columns]
        sums = [[Signal(8, reset_less=True, name="total") for _ in columns] for _ in rows]
        for i, (row, own, below) in enumerate(zip(rows, sums, [*sums[1:], sums[-1]], strict=True)):
            terms = products(m, f"row{i}", delayed(m, multiples(BINARY_FIELD, row)), columns)
            cells = zip(terms, own, below, strict=True)
            added = lut_layer(m, f"added{i}", [term ^ Mux(drains, b, a) for term, a, b in cells])
            m.d.sync += [a.eq(Mux(clears, 0, b)) for a, b in zip(own, added, strict=True)]
        expose(self, binary_sums=sums)
        for output, total in zip(self.binary, sums[0], strict=True):
            m.d.comb += output.eq(delayed(m, Mux(drains, total, 0)))
        return m

    def _prime(self, rows: list[Any], columns: list[Any], drains: Any, clears: Any) -> Module:
        """Each sum is one DSP."""
        m = Module()
        wanted = delayed(m, self.row, 2)
        grid = [[Signal(len(each), reset_less=True) for _ in rows] for each in self.integers]
        expose(self, prime_sums=grid)
        for column, sums, output in zip(columns, grid, self.integers, strict=True):
            for row, total in zip(rows, sums, strict=True):
                m.d.sync += total.eq(Mux(clears, 0, (total + delayed(m, row * column))[:-1]))
            m.d.comb += output.eq(delayed(m, Mux(drains, select(wanted, sums), 0)))
        return m
