"""The queues around a vector array, which let a product run without a stall."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.slices import GROUP, group_layout, groups
from meds_hw.gateware.linalg.vector.geometry import MatrixShape, StoredMatrix
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

_TURNAROUND = 6
"""Cycles from a result's last group, by way of its queue, to the first step of a new product."""

_MOST_IN_FLIGHT = 3
"""Only products of a few rows would gain from more."""


def product_signature(matrix: StoredMatrix) -> wiring.Signature:
    """The streams of one matrix, as the array has them: `o` is `i` times it, plus any `addend`."""
    port = stream.Signature(group_layout(matrix.width))
    addend = {"addend": In(port)} if matrix.adds else {}
    return wiring.Signature({"i": In(port), "o": Out(port)} | addend)


def queue_depth(payloads: int) -> int:
    """That of the smallest `Fifo` with at least so many slots."""
    return max(1 << (payloads - 1).bit_length(), 2)


class ProductQueues(wiring.Component):
    """Queues the vectors of one matrix, for an array whose results take `latency` cycles.

    `startable` says that a product's inputs are all here, and that its result has room. It follows
    a pulse on `start` by two cycles. `x` and `addend` are the oldest groups, and `take_x` and
    `take_addend` move on from them. `give` queues `result`.
    """

    select: Signal
    scrub: Any
    streams: Any
    startable: Signal
    start: Signal
    x: Any
    take_x: Signal
    addend: Any
    take_addend: Signal
    result: Any
    give: Signal

    def __init__(self, matrix: StoredMatrix, latency: int) -> None:
        self._matrix, self._latency = matrix, latency
        entries = data.ArrayLayout(matrix.width, GROUP)
        super().__init__(
            {
                "select": In(range(len(matrix.shapes))),
                "scrub": In(SCRUB),
                "streams": Out(product_signature(matrix)),
                "startable": Out(1),
                "x": Out(entries),
                "addend": Out(entries),
                "result": In(group_layout(matrix.width)),
            }
            | dict.fromkeys(["start", "take_x", "take_addend", "give"], In(1))
        )

    def _in_flight(self, shape: MatrixShape) -> int:
        """How many products are under way at full speed, until their results have left."""
        cycles = self._latency + groups(shape.columns) + _TURNAROUND
        return min(1 + -(-cycles // shape.steps), _MOST_IN_FLIGHT)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        matrix, streams = self._matrix, self.streams
        depth = queue_depth(
            matrix.most(lambda shape: self._in_flight(shape) * groups(shape.columns))
        )

        m.submodules.results = results = Fifo(self.result.shape(), depth)
        share_scrub(m, self.scrub, results)
        wiring.connect(m, results.o, wiring.flipped(streams.o))
        m.d.comb += [results.i.valid.eq(self.give), results.i.payload.eq(self.result)]
        left = Signal()
        m.d.sync += left.eq(results.o.valid & results.o.ready & results.o.payload.last)
        limit = Constants(m, matrix.shapes, self.select).lookup(matrix.each(self._in_flight))
        pending = _tally(m, self.start, left, matrix.most(self._in_flight), "pending")

        # The next vector comes in while the last is used up, so less than two need room.
        slots = queue_depth(3 * groups(matrix.most(lambda shape: shape.rows)) // 2)
        waiting = [self._gather(m, "x", streams.i, slots, self.x, self.take_x)]
        if matrix.adds:
            waiting.append(
                self._gather(m, "addend", streams.addend, depth, self.addend, self.take_addend)
            )
        m.d.sync += self.startable.eq(
            Cat(count != 0 for count in waiting).all() & (pending != limit)
        )
        expose(self, results=results, pending=pending, limit=limit, waiting=waiting)
        return m

    def _gather(self, m: Module, name: str, port: Any, depth: int, head: Any, take: Value) -> Value:
        """Queue `port`. Gives the number of whole vectors whose product has not started."""
        m.submodules[f"{name}_queue"] = fifo = Fifo(head.shape(), depth)
        share_scrub(m, self.scrub, fifo)
        m.d.comb += [
            fifo.i.valid.eq(port.valid),
            fifo.i.payload.eq(port.payload.entries),
            port.ready.eq(fifo.i.ready),
            head.eq(fifo.o.payload),
            fifo.o.ready.eq(take),
        ]
        arrived = Signal(name=f"{name}_arrived")
        m.d.sync += arrived.eq(port.valid & port.ready & port.payload.last)
        expose(self, **{f"{name}_queue": fifo})
        return _tally(m, arrived, self.start, depth + 1, f"{name}_waiting")


def _tally(m: Module, up: Value, down: Value, most: int, name: str) -> Signal:
    count = Signal(range(most + 1), name=name)
    m.d.sync += count.eq(count + up - down)
    return count
