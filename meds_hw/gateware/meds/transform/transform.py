"""The three passes, joined."""

from dataclasses import replace
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.pack import elements_layout
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.pairs import as_pairs
from meds_hw.gateware.linalg.product.slots import Slots
from meds_hw.gateware.linalg.product.stage import RightProduct, RingLoader, Rows
from meds_hw.gateware.meds.transform.jobs import PRODUCT, ROUTE, CodePart, job_layout
from meds_hw.gateware.meds.transform.passes import PassA, PassT, code_signature
from meds_hw.gateware.meds.transform.tensor import TensorBuffer
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

_PRIME_STAGGER = 4
"""A pass delays `prime` once for each of its reducers, of which it has at most this many."""

_MOST_JOBS = 31
"""More jobs and products than all the buffers have room for."""


class Transform(wiring.Component):
    """Turns a code with slices Pⱼ into the one with slices A·(Σⱼ T[i,j]·Pⱼ)·B.

        code → pass T → tensor buffer → pass A → ring of slices → pass B → rows → `o`

    Each `job` uses up one matrix from each of `t`, `a` and `b`, and gives the `CodePart` that is
    its `kind`, row by row, with `align` on the last beat. Each matrix stream has room for two; once
    it is ready for a first pair it takes the rest at a pair per clock. A pass starts when its own
    matrix and data are there. The passes overlap, so that a job ends every (n³ + 2n)/`parallelism`
    cycles. Any stream may stall, and no timing depends on the data.

    `code.data` is the tile at `code.addr`, `code_latency` cycles later. `busy` has a bit for each
    of the passes T, A and B. `idle` says that every job and product taken has been delivered.

    With `products`, there are the kinds other than `COMMITMENT`, and a `product` gives `left` times
    the current `b` matrix, on `o` or on `stored`. A product may be offered only once all earlier
    jobs have been delivered, and a job only once all earlier products have.
    """

    n: Signal
    prime: Signal
    scrub: Any
    busy: Signal
    idle: Signal
    code: Any
    job: Any
    t: Any
    a: Any
    b: Any
    o: Any
    product: Any
    left: Any
    stored: Any

    def __init__(
        self,
        field: Field,
        max_n: int,
        code_depth: int,
        code_latency: int,
        parallelism: int,
        products: bool,
    ) -> None:
        left = ProductGeometry(field, max_n, parallelism, Side.LEFT)
        right = replace(left, side=Side.RIGHT)
        self.tensor, self.slots = TensorBuffer(left), Slots(2, CodePart)
        self.pass_t = PassT(self.tensor, left, code_depth, code_latency)
        self.pass_a = PassA(self.tensor, left)
        self.pass_b = RightProduct(right, ROUTE)
        self.loader = RingLoader(right, ROUTE) if products else None
        self.outstanding = Signal(range(_MOST_JOBS + 1))

        pairs = stream.Signature(field.pair)
        ports = {
            "n": In(range(max_n + 1)),
            "prime": In(field.index),
            "scrub": In(SCRUB),
            "busy": Out(3),
            "idle": Out(1, init=1),
            "code": Out(code_signature(left, code_depth)),
            "job": In(stream.Signature(job_layout(code_depth))),
            "t": In(pairs),
            "a": In(pairs),
            "b": In(pairs),
            "o": Out(stream.Signature(elements_layout(field))),
        }
        if products:
            ports |= {"product": In(stream.Signature(PRODUCT)), "left": In(pairs)}
            ports |= {"stored": Out(pairs)}
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.pass_t = pass_t = self.pass_t
        m.submodules.tensor = tensor = self.tensor
        m.submodules.slots = slots = self.slots
        m.submodules.pass_a = pass_a = self.pass_a
        m.submodules.pass_b = pass_b = self.pass_b
        share_scrub(m, self.scrub, pass_t, tensor, slots, pass_a, pass_b)
        n, prime = self.n, self.prime
        for index, (stage, matrix) in enumerate(
            [(pass_t, self.t), (pass_a, self.a), (pass_b, self.b)]
        ):
            # Each pass lies far from the others, and gets registers that it shares with none.
            n, prime = delayed(m, n, 2), delayed(m, prime, _PRIME_STAGGER)
            wiring.connect(m, wiring.flipped(matrix), stage.matrix)
            m.d.comb += [stage.n.eq(n), stage.prime.eq(prime), self.busy[index].eq(stage.busy)]

        wiring.connect(m, wiring.flipped(self.code), pass_t.code)
        wiring.connect(m, slots.filled, pass_a.filled)
        m.d.comb += [
            pass_t.job.valid.eq(self.job.valid),
            pass_t.job.payload.base.eq(self.job.payload.base),
            self.job.ready.eq(pass_t.job.ready),
            pass_t.room.eq(slots.room),
            slots.commit.eq(pass_t.commit),
            slots.fill.eq(pass_t.fill),
            slots.note.eq(pass_t.kind),
            tensor.write.eq(pass_t.write),
            tensor.write.slot.eq(slots.write_slot),
            tensor.read.eq(pass_a.read),
            pass_a.tile.eq(tensor.tile),
            pass_a.slot.eq(slots.read_slot),
            slots.release.eq(pass_a.release),
        ]

        results, beat = pass_b.o, pass_b.o.payload
        m.d.comb += [
            self.o.payload.pairs.eq(beat.pairs),
            self.o.payload.both.eq(beat.both),
            self.o.payload.align.eq(beat.last),
        ]
        taken = self.job.valid & self.job.ready
        if self.loader:
            self._add_products(m, self.loader, n)
            taken |= self.product.valid & self.product.ready
        else:
            wiring.connect(m, pass_a.ring, pass_b.ring)
            m.d.comb += [self.o.valid.eq(results.valid), results.ready.eq(self.o.ready)]

        delivered = Signal()
        m.d.sync += delivered.eq(results.valid & results.ready & beat.last)
        outstanding = self.outstanding
        with m.If(taken & ~delivered):
            m.d.sync += [outstanding.eq(outstanding + 1), self.idle.eq(0)]
        with m.If(delivered & ~taken):
            m.d.sync += [outstanding.eq(outstanding - 1), self.idle.eq(outstanding == 1)]
        return m

    def _add_products(self, m: Module, loader: RingLoader, n: Any) -> None:
        m.submodules.loader = loader
        product, note = self.product.payload, loader.note.payload
        wiring.connect(m, wiring.flipped(self.left), loader.i)
        m.d.comb += [
            self.pass_t.job.payload.kind.eq(self.job.payload.kind),
            loader.n.eq(n),
            loader.note.valid.eq(self.product.valid),
            self.product.ready.eq(loader.note.ready),
            note.rows.eq(Mux(product.vector, Rows.FIRST, Rows.ALL)),
            note.release.eq(~product.keep),
            note.last.eq(1),
            note.tag.to_store.eq(product.to_store),
        ]

        ring, sliced, loaded = self.pass_b.ring, self.pass_a.ring, loader.ring
        loading = loaded.write.enabled.any()
        m.d.comb += [
            sliced.room.eq(ring.room),
            loaded.room.eq(ring.room),
            ring.commit.eq(sliced.commit | loaded.commit),
            ring.write.eq(Mux(loading, Value.cast(loaded.write), Value.cast(sliced.write))),
        ]

        results = self.pass_b.o
        to_store = results.payload.tag.to_store
        stored = as_pairs(m, results.valid & to_store, results.payload, self.stored)
        m.d.comb += [
            self.o.valid.eq(results.valid & ~to_store),
            results.ready.eq(Mux(to_store, stored, self.o.ready)),
        ]
