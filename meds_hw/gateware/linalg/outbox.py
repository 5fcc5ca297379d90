"""A double buffer that turns matrices, written in any order, into a stream."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter, Tokens, toggle
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Outbox(wiring.Component):
    """Holds two n×n matrices, and gives each on `o`, at a pair per clock, once it is complete.

    While `room` is high, `claim` reserves a half for the next matrix: half 0 first, then by turns.
    `write` puts a pair there, and `commit` comes with or after the matrix's last one.
    """

    n: Signal
    scrub: Any
    room: Signal
    claim: Signal
    write: Any
    commit: Signal
    o: Any

    def __init__(self, field: Field, max_n: int) -> None:
        self._field = field
        write = {"en": 1, "half": 1, "row": range(max_n), "column": range(max_n // 2)}
        super().__init__(
            {
                "n": In(range(max_n + 1)),
                "scrub": In(SCRUB),
                "room": Out(1),
                "claim": In(1),
                "write": In(data.StructLayout(write | {"pair": field.pair})),
                "commit": In(1),
                "o": Out(stream.Signature(field.pair)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        write, pair = self.write, self._field.pair
        address = Cat(write.column, write.row, write.half)
        m.submodules.store = store = Ram(pair, 1 << len(address), block=True)
        m.submodules.queue = queue = Fifo(pair, 8, lag=store.latency)
        share_scrub(m, self.scrub, store, queue)
        last_index = delayed(m, (self.n - 1)[: len(write.row)])

        fetch = Signal()
        column = Counter(m, fetch, last_index[1:], name="column")
        row = Counter(m, column.carry, last_index, name="row")
        free, full = Tokens(m, 2, name="free"), Tokens(m, 0, name="full")
        m.d.comb += [
            self.room.eq(free.any),
            free.take.eq(self.claim),
            full.put.eq(self.commit),
            full.take.eq(row.carry),
            free.put.eq(row.carry),
            store.write.en.eq(write.en),
            store.write.addr.eq(address),
            store.write.data.eq(write.pair),
            store.read.addr.eq(Cat(column.value, row.value, toggle(m, row.carry, name="half"))),
        ]

        m.d.comb += [
            fetch.eq(full.any & queue.room),
            queue.i.valid.eq(delayed(m, fetch, store.latency)),
            queue.i.payload.eq(store.read.data),
        ]
        wiring.connect(m, queue.o, wiring.flipped(self.o))
        expose(self, store=store, queue=queue, fetch=fetch, free=free, full=full)
        return m
