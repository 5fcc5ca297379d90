"""From the lanes' sums to the product's beats."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.layers import separate_copies
from meds_hw.gateware.poly.cyclic.geometry import BEAT_BITS, CyclicGeometry
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

_STEERED_BITS = 32


class ChunkAccumulator(wiring.Component):
    """Adds up a chunk's passes. The words of the last are queued, and leave on `o` as beats.

    `term` comes a cycle before the `sums` that it describes, and never for the same word twice in
    a row. The queue holds two chunks, and `delivered` pulses when one has left it.
    """

    select: Signal
    term: Any
    sums: Any
    o: Any
    delivered: Signal
    scrub: Any

    def __init__(self, geometry: CyclicGeometry, sums: int) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "select": In(geometry.select),
                "term": In(geometry.term),
                "sums": In(geometry.width).array(sums),
                "o": Out(stream.Signature(BEAT_BITS)),
                "delivered": Out(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self._geometry
        finished = data.StructLayout({"data": g.width, "label": g.label})
        m.submodules.partial = partial = Ram(g.width, max(g.chunk_words, 2), block=False)
        m.submodules.queue = queue = Fifo(finished, 2 << ceil_log2(g.chunk_words))
        share_scrub(m, self.scrub, partial, queue)

        term = delayed(m, self.term)
        # The word's bits lie all over the die, too far apart for one register to steer them.
        firsts = separate_copies(m, "first", self.term.first_pass, g.width // _STEERED_BITS)
        so_far = Cat(
            Mux(first, 0, partial.read.data.word_select(k, _STEERED_BITS))
            for k, first in enumerate(firsts)
        )
        total = reduce(xor, self.sums, so_far)
        # `partial` does the same to what it is given, so both memories can share these LUTs.
        total = Mux(self.scrub.active, 0, total)
        m.d.comb += [
            partial.read.addr.eq(self.term.index),
            partial.write.en.eq(term.valid),
            partial.write.addr.eq(term.index),
            partial.write.data.eq(total),
            queue.i.valid.eq(term.valid & term.last_pass),
            queue.i.payload.data.eq(total),
            queue.i.payload.label.eq(term.label),
        ]
        expose(self, summed=term, queue=queue)
        self._split(m, queue.o)
        return m

    def _split(self, m: Module, words: Any) -> None:
        """Give `words` on `o`, a beat at a time, with zeros from bit n up."""
        g, word = self._geometry, words.payload
        m.submodules.outlet = outlet = SkidBuffer(BEAT_BITS)
        wiring.connect(m, outlet.o, wiring.flipped(self.o))

        index = Signal(g.beat_bits)
        last = index == word.label.last_beat
        beat = select(index, [word.data.word_select(k, BEAT_BITS) for k in range(g.word_beats)])
        below_n = Constants(m, g.lengths, self.select)(lambda n: (1 << n % BEAT_BITS) - 1)
        m.d.comb += [
            outlet.i.valid.eq(words.valid),
            outlet.i.payload.eq(Mux(last & word.label.cut, beat & below_n, beat)),
            words.ready.eq(outlet.i.ready & last),
        ]
        with m.If(words.valid & outlet.i.ready):
            m.d.sync += index.eq(Mux(last, 0, index + 1))
        m.d.sync += self.delivered.eq(words.valid & words.ready & word.label.ends_chunk)
        expose(self, outlet=outlet, index=index)
