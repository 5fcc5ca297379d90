"""A matrix multiplier to use on its own."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.pairs import as_pairs
from meds_hw.gateware.linalg.product.stage import RightProduct, RingLoader, Rows
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class MatrixMultiplier(wiring.Component):
    """`o` gives A·B modulo the prime, for each n×n matrix A from `a` and B from `b`.

    Matrices travel row by row as pairs of entries below the prime. The two inputs are independent
    and buffered, and any stall on any stream is harmless. Without stalls a product ends every
    n(n + 1)/2 cycles, whatever the data. It takes `max_n` + 1 DSPs.

    `n` is even, from 4 to `max_n`, which it is unless driven. `n` and `prime` may change while
    nothing is inside, at the latest with the next pair on offer. `scrub` can stay unconnected.
    """

    n: Signal
    prime: Signal
    scrub: Any
    a: Any
    b: Any
    o: Any

    def __init__(self, field: Field, max_n: int) -> None:
        # A pair per clock is all that the streams carry.
        geometry, no_tag = ProductGeometry(field, max_n, 2, Side.RIGHT), data.StructLayout({})
        self.loader, self.stage = RingLoader(geometry, no_tag), RightProduct(geometry, no_tag)
        pairs = stream.Signature(field.pair)
        super().__init__(
            {
                "n": In(range(max_n + 1), init=max_n),
                "prime": In(field.index),
                "scrub": In(SCRUB),
                "a": In(pairs),
                "b": In(pairs),
                "o": Out(pairs),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.loader = loader = self.loader
        m.submodules.stage = stage = self.stage
        share_scrub(m, self.scrub, stage)
        wiring.connect(m, loader.ring, stage.ring)

        settled = self.n == delayed(m, self.n)  # The counters' limits follow `n` by a cycle.
        for port, inner in [(self.a, loader.i), (self.b, stage.matrix)]:
            m.d.comb += [
                inner.valid.eq(port.valid & settled),
                inner.payload.eq(port.payload),
                port.ready.eq(inner.ready & settled),
            ]
        m.d.comb += [
            loader.n.eq(self.n),
            loader.note.valid.eq(1),
            loader.note.payload.rows.eq(Rows.ALL),
            loader.note.payload.release.eq(1),
            stage.n.eq(self.n),
            stage.prime.eq(self.prime),
            stage.o.ready.eq(as_pairs(m, stage.o.valid, stage.o.payload, self.o)),
        ]
        return m
