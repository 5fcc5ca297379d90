"""Makes one byte string of several."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.joiner import piece_layout
from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import lowest_bit, select_one_hot


class Gatherer(wiring.Component):
    """For each `job`, passes on one string from each source that it chooses, in their order.

    Strings come in a `Joiner`'s pieces, up to one marked `last`. Bit k of the job's `sources`, of
    which at least one is set, stands for the k-th name. Only the final piece of a job that `ends`
    is `last` on `o`.

    It takes a piece per clock, and a cycle for each job. A source's `ready` is high only while its
    string is wanted.
    """

    job: Any
    o: Any

    def __init__(self, sources: Sequence[str], max_bytes: int) -> None:
        if not sources:
            raise ValueError("a gatherer needs at least one source")
        pieces = stream.Signature(piece_layout(max_bytes))
        job = stream.Signature(data.StructLayout({"sources": len(sources), "ends": 1}))
        inputs = {f"from_{name}": In(pieces) for name in sources}
        super().__init__({"job": In(job), **inputs, "o": Out(pieces)})
        self.sources = {name: getattr(self, f"from_{name}") for name in sources}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(self.o.payload.shape())
        wiring.connect(m, buffer.o, wiring.flipped(self.o))
        sources = list(self.sources.values())
        current, later = Signal(len(sources)), Signal(len(sources))
        busy, ends = Signal(), Signal()

        piece = Signal.like(self.o.payload)
        m.d.comb += [
            self.job.ready.eq(~busy),
            *(source.ready.eq(current[k] & buffer.i.ready) for k, source in enumerate(sources)),
            piece.eq(select_one_hot(current, [source.payload.as_value() for source in sources])),
            buffer.i.valid.eq(busy & select_one_hot(current, [each.valid for each in sources])),
            buffer.i.payload.data.eq(piece.data),
            buffer.i.payload.size.eq(piece.size),
            buffer.i.payload.last.eq(piece.last & ends & ~later.any()),
        ]

        def go_on_with(left: Any) -> None:
            first = lowest_bit(left)
            m.d.sync += [current.eq(first), later.eq(left & ~first), busy.eq(left.any())]

        at_end = select_one_hot(current, [each.valid & each.payload.last for each in sources])
        with m.If(~busy):
            with m.If(self.job.valid):
                go_on_with(self.job.payload.sources)
                m.d.sync += ends.eq(self.job.payload.ends)
        with m.Elif(at_end & buffer.i.ready):
            go_on_with(later)
        expose(self, buffer=buffer, current=current, later=later, ends=ends)
        return m
