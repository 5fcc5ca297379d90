"""From the positions of a sparse vector to its words."""

from functools import partial
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.widths import WORD
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.interleaved import InterleavedRam
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, SCRUB_DEPTH, share_scrub

_PLACE_BITS = (WORD - 1).bit_length()
"""A position's low bits, which give its place within a word."""


class Scatter(wiring.Component):
    """A vector of `max_bits` bits in block RAM, which is set bit by bit and read word by word.

    Each `position` sets that bit. It is always ready, and takes at most one every two cycles,
    whichever words they fall in. None may come during a job, or in the cycle that starts one.

    A `job` gives that many words on `o`, at least one, from the lowest up and one per clock unless
    `o` stalls. It leaves those words zero, and the others as they are. `job.ready` is high once the
    last word has been taken. No cycle depends on a position's value.

    If `interleaved`, it is in an `InterleavedRam`.
    """

    position: Any
    job: Any
    o: Any
    scrub: Any

    def __init__(self, max_bits: int, *, interleaved: bool = False) -> None:
        if not 1 <= max_bits <= SCRUB_DEPTH * WORD:
            raise ValueError(f"a vector has 1 to {SCRUB_DEPTH * WORD} bits, not {max_bits}")
        self.words = -(-max_bits // WORD)
        self._ram = (InterleavedRam if interleaved else partial(Ram, block=True))(WORD, self.words)
        super().__init__(
            {
                "position": In(stream.Signature(range(max_bits))),
                "job": In(stream.Signature(range(self.words + 1))),
                "o": Out(stream.Signature(WORD)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.fifo = fifo = Fifo(WORD, 8, lag=ram.latency)
        share_scrub(m, self.scrub, ram, fifo)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))

        address, count = Signal.like(self.job.payload), Signal.like(self.job.payload)
        busy, reading = Signal(), Signal()
        settling = Signal(ram.latency - 1)  # until the last position's word has been written
        under_way = Signal(ram.latency)
        fetch = reading & fifo.room
        starts = self.job.valid & ~busy
        m.d.sync += [
            settling.eq(Cat(starts, settling)),
            reading.eq(settling[-1] | reading & ~(fetch & (address + 1 == count))),
            under_way.eq(Cat(fetch, under_way)),
            busy.eq(Cat(starts, settling, reading, under_way, ~fifo.empty).any()),
        ]
        m.d.comb += [
            self.position.ready.eq(1),
            self.job.ready.eq(~busy),
            ram.read.addr.eq(Mux(busy, address, self.position.payload[_PLACE_BITS:])),
            fifo.i.valid.eq(under_way[-1]),
            fifo.i.payload.eq(ram.read.data),
        ]
        with m.If(~busy):
            m.d.sync += [address.eq(0), count.eq(self.job.payload)]
        with m.Elif(fetch):
            m.d.sync += address.eq(address + 1)

        self._write_back(m, ram, fetch)
        expose(self, ram=ram, fifo=fifo, fetch=fetch)
        return m

    def _write_back(self, m: Module, ram: Any, fetch: Value) -> None:
        """Write each word that is read: with its position's bit, or as zero for a job."""
        lead = ram.latency - 1
        under_way = Signal(ram.latency)
        m.d.sync += under_way.eq(under_way << 1 | self.position.valid | fetch)
        address = delayed(m, ram.read.addr, lead)
        is_position = delayed(m, self.position.valid, lead)
        place = delayed(m, self.position.payload[:_PLACE_BITS], lead)

        # The word was read too soon to show the position before, so that one is set again.
        # Each is kept as one of 8 bytes and one of 8 bits, so that a bit of the word takes one LUT.
        newest, before = Signal(16), Signal(16)
        setting, same_word = Signal(), Signal()
        with m.If(under_way[-2]):
            m.d.sync += [
                newest.eq(Cat(part == k for part in (place[:3], place[3:]) for k in range(8))),
                before.eq(newest),
                same_word.eq(setting & (address == ram.write.addr)),
                setting.eq(is_position),
                ram.write.addr.eq(address),
            ]

        def mask(choice: Value) -> Value:
            return Cat(byte & bit for byte in choice[8:] for bit in choice[:8])

        word = ram.read.data | mask(newest) | Mux(same_word, mask(before), 0)
        m.d.comb += [ram.write.en.eq(under_way[-1]), ram.write.data.eq(Mux(setting, word, 0))]
        expose(self, newest=newest, setting=setting)
