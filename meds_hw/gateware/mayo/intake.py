"""Cuts the command, or a hash's output, into vectors, rows and single elements."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.mayo.shape import FIELD, PIECE, MayoShape
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class Cut(enum.Enum, shape=2):
    """What the records of a job are, which also says where they go."""

    VECTORS = 0
    """Each starts on a byte, and goes to the store in whole words, from `address` on."""
    OIL = 1
    """The rows of O, for the table of scalars."""
    PLAIN = 2
    """Pieces for `o`."""


class Intake(wiring.Component):
    """For each `job`, takes `records` of `length` elements from the words of `i`.

    A record is cut into `pieces`, which are padded with zeros. A job goes on where the last one
    ended, unless it is `aligned`: then it starts at the next word. `i.ready` is high only while a
    piece needs a word. `job.ready` returns once the last piece has left.
    """

    job: Any
    i: Any
    o: Any
    store: Any
    table: Any

    def __init__(self, shape: MayoShape) -> None:
        self._shape, g, sets = shape, shape.geometry, shape.config.sets
        job = {
            "cut": Cut,
            "aligned": 1,
            "records": range(max(max(p.v, p.k * p.o, p.p3_entries) for p in sets) + 1),
            "length": range(max(2 * g.elements, 4 * PIECE) + 1),
            "pieces": range(max(2 * g.stripes, 4, shape.pages) + 1),
            "address": range(shape.store_depth),
        }

        def write(shape: Any, depth: int) -> wiring.Signature:
            return wiring.Signature({"en": Out(1), "addr": Out(range(depth)), "data": Out(shape)})

        super().__init__(
            {
                "job": In(stream.Signature(data.StructLayout(job))),
                "i": In(stream.Signature(64)),
                "o": Out(stream.Signature(64)),
                "store": Out(write(g.word_bits, shape.store_depth)),
                "table": Out(write(g.scalars, shape.pages * shape.page)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, job = Module(), Signal.like(self.job.payload)
        request = self._request(m, job)
        piece, has_piece, ends_record = self.o.payload, Signal(), Signal()

        held = Signal(64)
        window = Cat(held, self.i.payload)
        shifted = window[FIELD.width :]
        for low in (2, 0):  # `spent` counts the held elements that are used up, less one.
            options = [shifted[FIELD.width * (k << low) :] for k in range(4)]
            shifted = select(request.spent[low : low + 2], options)
        kept = Cat(bit.replicate(FIELD.width) for bit in request.kept)
        free = ~self.o.valid | self.o.ready
        m.d.comb += [
            self.i.ready.eq(request.valid & request.needs_word & free),
            self._served.eq(free & (self.i.valid | ~request.needs_word)),
            self.o.valid.eq(has_piece & (job.cut == Cut.PLAIN)),
        ]
        with m.If(free):
            m.d.sync += [has_piece.eq(request.valid & self._served), piece.eq(shifted & kept)]
            m.d.sync += ends_record.eq(request.ends_record)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += held.eq(self.i.payload)

        busy = Signal()
        self._to_store(m, job, piece, has_piece & (job.cut == Cut.VECTORS))
        self._to_table(m, piece, has_piece & (job.cut == Cut.OIL), ends_record)
        m.d.comb += self.job.ready.eq(~busy)
        m.d.sync += busy.eq(self._cutting | request.valid | has_piece | self._assembling)
        with m.If(~busy):
            m.d.sync += [busy.eq(self.job.valid), self._cutting.eq(self.job.valid)]
            m.d.sync += job.eq(self.job.payload)
        expose(self, current=job, request=request, busy=busy, held=held)
        return m

    def _request(self, m: Module, job: Any) -> Any:
        """The next piece's place in the words, which stays until it is `_served`."""
        fields = {"valid": 1, "needs_word": 1, "spent": range(PIECE), "kept": PIECE}
        request = Signal(data.StructLayout(fields | {"ends_record": 1}))
        self._cutting, self._served = Signal(name="cutting"), Signal(name="served")
        self._assembling = Signal(name="assembling")
        unread = Signal(range(PIECE))  # of the held word's elements
        left, pieces = Signal.like(job.length), Signal.like(job.pieces)

        size = Mux(job.cut == Cut.OIL, self._shape.geometry.banks, PIECE)
        kept = Mux(left < size, left, size)[: PIECE.bit_length()]
        count, ends_record = Signal.like(kept), Signal()
        counted, keeps = Signal(), Signal.like(kept)
        with m.If(~request.valid | self._served):
            m.d.sync += [
                counted.eq(self._cutting),
                keeps.eq(kept),
                count.eq(kept + (kept[0] & (job.cut == Cut.VECTORS))),
                ends_record.eq(pieces == 1),
                request.valid.eq(counted),
                request.needs_word.eq(count > unread),
                request.spent.eq(~unread),
                request.kept.eq(Cat(keeps > index for index in range(PIECE))),
                request.ends_record.eq(ends_record),
            ]
            with m.If(counted):
                m.d.sync += unread.eq(unread - count)
            with m.If(self._cutting):
                m.d.sync += [left.eq(left - kept), pieces.eq(pieces - 1)]
                with m.If(pieces == 1):
                    m.d.sync += [left.eq(job.length), pieces.eq(job.pieces)]
                    m.d.sync += [
                        job.records.eq(job.records - 1),
                        self._cutting.eq(job.records != 1),
                    ]
        self._counted = counted
        with m.If(self.job.ready):
            m.d.sync += [left.eq(self.job.payload.length), pieces.eq(self.job.payload.pieces)]
            with m.If(self.job.valid & self.job.payload.aligned):
                m.d.sync += unread.eq(0)
        return request

    def _to_store(self, m: Module, job: Any, piece: Signal, arrives: Any) -> None:
        """A word's pieces are shifted in from its top."""
        stripes, store = self._shape.geometry.stripes, self.store
        piece, arrives = delayed(m, piece), delayed(m, arrives)
        gathered = Signal(range(stripes))
        m.d.comb += [self._assembling.eq(arrives | self._counted), store.addr.eq(job.address)]
        m.d.sync += store.en.eq(arrives & (gathered == stripes - 1))
        with m.If(arrives):
            m.d.sync += store.data.eq(Cat(store.data[64:], piece))
            m.d.sync += gathered.eq(Mux(gathered == stripes - 1, 0, gathered + 1))
        with m.If(store.en):
            m.d.sync += job.address.eq(job.address + 1)

    def _to_table(self, m: Module, piece: Signal, arrives: Any, ends_row: Any) -> None:
        shape, table = self._shape, self.table
        row, group = Signal(range(shape.page)), Signal(range(shape.pages + 1))
        m.d.comb += [table.en.eq(arrives), table.data.eq(piece)]
        m.d.comb += table.addr.eq(Cat(row, shape.oil_page + group))
        with m.If(arrives):
            m.d.sync += [row.eq(row + ends_row), group.eq(Mux(ends_row, 0, group + 1))]
