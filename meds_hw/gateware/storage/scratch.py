"""A small memory in LUTs that is written and read as streams, with no latency."""

from collections.abc import Mapping
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime, erases


class Scratch(wiring.Component):
    """`i` writes from `target` on, and `o` reads from `origin` on. Neither ever makes one wait.

    Both places start at 0, and a `seek`, which is always ready, sets them. A word can be read from
    two cycles after it went in. `lasting` gives ranges of addresses a lifetime, as `Store`'s does.
    """

    seek: Any
    i: Any
    o: Any
    scrub: Any

    def __init__(
        self, width: int, depth: int, lasting: Mapping[Lifetime, range] | None = None
    ) -> None:
        self._width, self._depth, self.lasting = width, depth, lasting or {}
        places = data.StructLayout({"origin": range(depth), "target": range(depth)})
        words = stream.Signature(width)
        super().__init__(
            {
                "seek": In(stream.Signature(places)),
                "i": In(words),
                "o": Out(words),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        place = Signal.like(self.seek.payload)
        m.submodules.cells = cells = memory.Memory(
            shape=self._width,
            depth=1 << len(place.origin),
            init=[],
            attrs={"ram_style": "distributed"},
        )
        write, read = cells.write_port(), cells.read_port(domain="comb")
        scrubbed = self.scrub.address[: len(place.target)]
        erasing, active = erases(self.scrub, scrubbed, self.lasting), self.scrub.active
        m.d.comb += [
            write.en.eq(delayed(m, Mux(active, erasing, self.i.valid))),
            write.addr.eq(delayed(m, Mux(active, scrubbed, place.target))),
            write.data.eq(delayed(m, Mux(active, 0, self.i.payload))),
            read.addr.eq(place.origin),
            self.o.payload.eq(read.data),
            self.o.valid.eq(1),
            self.i.ready.eq(1),
            self.seek.ready.eq(1),
        ]
        with m.If(self.seek.valid):
            m.d.sync += place.eq(self.seek.payload)
        with m.Else():
            m.d.sync += place.target.eq(place.target + self.i.valid)
            m.d.sync += place.origin.eq(place.origin + self.o.ready)
        expose(self, cells=cells, place=place)
        return m
