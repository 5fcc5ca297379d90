"""The two passes that multiply from the left: by T across slices, by A within each."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.product.array import ProductArray
from meds_hw.gateware.linalg.product.geometry import ProductGeometry
from meds_hw.gateware.linalg.product.stage import Rows, matrix_note, ring_signature
from meds_hw.gateware.meds.transform.jobs import ROUTE, CodePart, job_layout
from meds_hw.gateware.meds.transform.tensor import TensorBuffer
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


def code_signature(geometry: ProductGeometry, code_depth: int) -> wiring.Signature:
    return wiring.Signature({"addr": Out(range(code_depth)), "data": In(geometry.field.tile)})


class _Pass(wiring.Component):
    """A `ProductArray` with the ports that every pass has."""

    n: Signal
    prime: Signal
    scrub: Any
    busy: Signal
    matrix: Any

    def __init__(self, geometry: ProductGeometry, tag: dict, latency: int, ports: dict) -> None:
        self._geometry = geometry
        self.array = ProductArray(geometry, data.StructLayout(tag), latency)
        common = {
            "n": In(range(geometry.max_n + 1)),
            "prime": In(geometry.field.index),
            "scrub": In(SCRUB),
            "busy": Out(1),
            "matrix": In(stream.Signature(geometry.field.pair)),
        }
        super().__init__(common | ports)

    def _add_array(self, m: Module) -> tuple[Any, Any]:
        """Give whether a strip starts in this cycle, and n − 1."""
        m.submodules.array = array = self.array
        share_scrub(m, self.scrub, array)
        wiring.connect(m, wiring.flipped(self.matrix), array.matrix)
        m.d.comb += [array.n.eq(self.n), array.prime.eq(self.prime), self.busy.eq(array.busy)]
        return array.strip.valid & array.strip.ready, self._geometry.last_index(m, self.n)


class PassT(_Pass):
    """For each `job` and its matrix T, writes the slices Σⱼ T[i,j]·Pⱼ to the tensor buffer.

    `room`, `commit`, `fill` and `kind` belong to the buffer's `Slots`. One job can wait inside.
    """

    job: Any
    code: Any
    write: Any
    room: Signal
    commit: Signal
    fill: Signal
    kind: Any

    def __init__(
        self, buffer: TensorBuffer, geometry: ProductGeometry, depth: int, latency: int
    ) -> None:
        tag = {"row": range(geometry.max_n), "column": range(geometry.lanes)}
        ports = {
            "job": In(stream.Signature(job_layout(depth))),
            "code": Out(code_signature(geometry, depth)),
            "write": Out(buffer.write.shape()),
            "room": In(1),
            "commit": Out(1),
            "fill": Out(1),
            "kind": Out(CodePart),
        }
        super().__init__(geometry, tag | {"last": 1, "kind": CodePart}, latency, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        started, last_index = self._add_array(m)
        array, offer = self.array, self.array.strip

        # The current job's base moves on to the first tile of each strip.
        waiting, job = Signal.like(self.job.payload), Signal.like(self.job.payload)
        active, vacant = Signal(), Signal(init=1)
        m.d.comb += self.job.ready.eq(vacant)
        with m.If(vacant):
            m.d.sync += [vacant.eq(~self.job.valid), waiting.eq(self.job.payload)]
        with m.Elif(~active):
            m.d.sync += vacant.eq(1)
        with m.If(~active):
            m.d.sync += [active.eq(~vacant), job.eq(waiting)]
        with m.Elif(started):
            m.d.sync += [active.eq(~self.commit), job.base.eq(job.base + 1)]

        column = Counter(m, started, last_index[1:], name="column")
        row = Counter(m, column.carry, last_index, name="row")
        tag = offer.payload.tag
        m.d.comb += [
            offer.valid.eq(active & self.room),
            offer.payload.release.eq(tag.last),
            tag.row.eq(row.value),
            tag.column.eq(column.value),
            tag.last.eq(column.last & row.last),
            tag.kind.eq(job.kind),
            self.commit.eq(row.carry),
        ]

        halves = range(self._geometry.lanes + 1)
        stride = delayed(m, select(self.n[1:], [2 * half * half for half in halves]))
        more = array.fetch.valid & ~array.fetch.last
        m.d.sync += self.code.addr.eq(Mux(more, self.code.addr + stride, job.base))

        result = array.o
        m.d.comb += [
            array.operand.eq(self.code.data),
            self.write.en.eq(result.valid),
            self.write.group.eq(result.index),
            self.write.row.eq(result.tag.row),
            self.write.column.eq(result.tag.column),
            self.write.block.eq(result.block),
            self.fill.eq(result.valid & result.last & result.tag.last),
            self.kind.eq(result.tag.kind),
        ]
        expose(self, current=job, active=active, waiting=waiting, vacant=vacant)
        expose(self, row=row, column=column)
        return m


class PassA(_Pass):
    """For each tensor that is `filled` and its matrix A, writes A·slice to pass B's `ring`.

    It leaves out the slices that the job's `CodePart` lacks, and tells pass B the rows it has.

    `release` comes as the last slice starts. That slice has its room in the ring and cannot stall,
    and pass T cannot write to a column before it has been read here.
    """

    filled: Any
    slot: Signal
    release: Signal
    read: Any
    tile: Any
    ring: Any

    def __init__(self, buffer: TensorBuffer, geometry: ProductGeometry) -> None:
        tag = {"slot": 1, "slice": range(geometry.max_n), "column": range(geometry.lanes)}
        ports = {
            "filled": In(stream.Signature(CodePart)),
            "slot": In(1),
            "release": Out(1),
            "read": Out(buffer.read.shape()),
            "tile": In(geometry.field.tile),
            "ring": Out(ring_signature(geometry, ROUTE)),
        }
        tag |= {"last": 1, "note": matrix_note(ROUTE)}
        super().__init__(geometry, tag, buffer.latency, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        started, last_index = self._add_array(m)
        array, offer, kind = self.array, self.array.strip, self.filled.payload
        column = Counter(m, started, last_index[1:], name="column")

        index = Signal.like(last_index)
        active, last, rows = Signal(), Signal(), Signal(Rows)
        public, first_two = kind == CodePart.PUBLIC, kind == CodePart.FIRST_TWO
        usual_rows = Mux(first_two, Rows.ALL, Rows.BUT_FIRST)
        before_last = delayed(m, (self.n - 2)[: len(index)])
        with m.If(~active):
            m.d.sync += [
                active.eq(self.filled.valid),
                index.eq(public),
                last.eq(0),
                rows.eq(Mux(public, Rows.LAST, usual_rows)),
            ]
        with m.Elif(column.carry):
            m.d.sync += [
                active.eq(~last),
                index.eq(index + 1),
                last.eq(first_two | (index == before_last)),
                rows.eq(usual_rows),
            ]

        tag = offer.payload.tag
        m.d.comb += [
            offer.valid.eq(active & self.ring.room),
            offer.payload.release.eq(column.last & last),
            tag.slot.eq(self.slot),
            tag.slice.eq(index),
            tag.column.eq(column.value),
            tag.last.eq(column.last),
            tag.note.rows.eq(rows),
            tag.note.release.eq(last),
            tag.note.last.eq(last),
            tag.note.tag.to_store.eq(first_two),
            self.ring.commit.eq(column.carry),
            self.release.eq(started & last & (column.value == 0)),
            self.filled.ready.eq(column.carry & last),
        ]

        fetch, result, write = array.fetch, array.o, self.ring.write
        m.d.comb += [
            self.read.slot.eq(fetch.tag.slot),
            self.read.slice.eq(fetch.tag.slice),
            self.read.column.eq(fetch.tag.column),
            self.read.index.eq(fetch.index),
            array.operand.eq(self.tile),
            write.enabled.eq(result.valid.replicate(len(write.enabled))),
            write.strip.eq(result.index),
            write.column.eq(result.tag.column),
            write.block.eq(result.block),
            write.fill.eq(result.valid & result.last & result.tag.last),
            write.note.eq(result.tag.note),
        ]
        expose(self, active=active, last=last, column=column)
        return m
