"""The store of the base code and the public codes."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime, share_scrub


def code_port(field: Field, depth: int) -> wiring.Signature:
    """A read port of `Codes`, as the reader sees it."""
    return wiring.Signature({"addr": Out(range(depth)), "data": In(field.tile)})


class Codes(wiring.Component):
    """Holds codes as `depth` tiles, and gives two tiles per clock.

    A code takes n³/4 addresses. At `base + (k·n + r)·n/2 + j` stands the tile whose entry [a][b]
    is entry [r, 2j + b] of slice 2k + a. On `read` and on `spare`, `data` follows `addr` by
    `latency` cycles. `spare` is garbage during a load. The codes live as long as the key.

    A `load` writes one code from `base` up. `i` brings only the entries that are not fixed: for a
    base code all but the identity in the first n columns, and for a `public` one what a public key
    stores. The block fills in the rest, and writes a pair per clock unless it waits for `i`.
    `i.ready` is high only when a pair is wanted, and `load.ready` only when no load is under way.
    """

    n: Signal
    prime: Signal
    scrub: Any
    load: Any
    i: Any
    read: Any
    spare: Any

    def __init__(self, field: Field, max_n: int, depth: int) -> None:
        self._field, self._max_n, self._depth = field, max_n, depth
        # One for the even slices and one for the odd.
        self._rams = [
            Ram(field.pair, depth, block=True, spare=True, lifetime=Lifetime.KEY) for _ in range(2)
        ]
        self.latency = self._rams[0].latency
        load = data.StructLayout({"base": range(depth), "public": 1})
        super().__init__(
            {
                "n": In(range(max_n + 1)),
                "prime": In(field.index),
                "scrub": In(SCRUB),
                "load": In(stream.Signature(load)),
                "i": In(stream.Signature(field.pair)),
                "read": In(code_port(field, depth)),
                "spare": In(code_port(field, depth)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.even, m.submodules.odd = self._rams
        share_scrub(m, self.scrub, *self._rams)
        last_index = delayed(m, (self.n - 1)[: (self._max_n - 1).bit_length()])

        loading, public = Signal(), Signal()
        wanted = Signal()  # This row comes from `i`.
        address, slice_start = Signal(range(self._depth)), Signal(range(self._depth))
        diagonal = Signal.like(last_index, reset_less=False)  # A fixed row's one: slice + row.

        step = Signal()
        m.d.comb += [
            self.load.ready.eq(~loading),
            self.i.ready.eq(wanted),
            step.eq(loading & (~wanted | self.i.valid)),
        ]
        column = Counter(m, step, last_index[1:], name="column")
        row = Counter(m, column.carry, last_index, name="row")
        slice_ = Counter(m, row.carry, last_index, name="slice")
        odd = slice_.value[0]

        with m.If(step):
            m.d.sync += address.eq(address + 1)
        with m.If(column.carry):
            before_last = row.value == Cat(0, last_index[1:])
            fixed = public & (slice_.value[1:] == 0) & ~(odd & before_last)
            m.d.sync += [wanted.eq(~fixed & ~row.last), diagonal.eq(diagonal + 1)]
        with m.If(row.carry):
            m.d.sync += diagonal.eq(slice_.value + 1)
            with m.If(~odd):  # The odd slice shares its addresses.
                m.d.sync += address.eq(slice_start)
        with m.If(~odd & (row.value == 0) & (column.value == 0)):
            m.d.sync += slice_start.eq(address)
        with m.If(slice_.carry):
            m.d.sync += loading.eq(0)
        with m.If(self.load.valid & self.load.ready):
            m.d.sync += [
                loading.eq(1),
                public.eq(self.load.payload.public),
                address.eq(self.load.payload.base),
                diagonal.eq(0),
            ]

        pair = Signal(self._field.pair)
        for b in range(2):
            m.d.comb += pair[b].eq(Mux(wanted, self.i.payload[b], diagonal == Cat(b, column.value)))
        for a, ram in enumerate(self._rams):
            m.d.comb += [
                # While `i` stalls, garbage goes where the pair will go, which keeps `valid` away
                # from the memories' many enables.
                ram.write.en.eq(loading & (odd == a)),
                ram.write.addr.eq(address),
                ram.write.data.eq(pair),
                ram.read.addr.eq(self.read.addr),
                ram.spare.addr.eq(self.spare.addr),
                self.read.data[a].eq(ram.read.data),
                self.spare.data[a].eq(ram.spare.data),
            ]
        expose(self, rams=self._rams, counters=(slice_, row, column), public=public)
        expose(self, last_index=last_index, slice_start=slice_start, diagonal=diagonal)
        return m
